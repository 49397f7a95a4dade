"""Each kind of vector: how long it takes, and how well it predicts edges that it has not seen.

With --peers, pyRDF2Vec and PecanPy get the same graph and settings. They need an older NumPy, so they run in another
environment.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy import sparse

from ontorim.ontologies.bundles import open_bundled
from ontorim.ontologies.graph import Graph, Links
from ontorim.ontologies.vectors.scaling import unit
from ontorim.ontologies.vectors.settings import METHODS, WalkSettings
from ontorim.ontologies.vectors.structural import structural_vectors
from ontorim.ontologies.vectors.walks import learn_vectors

HELD_OUT = 2_000
PEERS = {"rdf2vec": "pyRDF2Vec", "node2vec": "PecanPy"}


def hold_out(graph: Graph, seed: int) -> tuple[Graph, Links]:
    """Random pairs of linked concepts lose their edges, but each concept keeps one to another."""
    origins, targets = (ends.astype(np.int64) for ends in graph.edges)
    pairs = np.minimum(origins, targets) << 32 | np.maximum(origins, targets)
    distinct, firsts = np.unique(pairs, return_index=True)
    degrees = np.bincount(np.concatenate([distinct >> 32, distinct & 0xFFFFFFFF]))
    chosen = []
    for edge in np.random.default_rng(seed).permutation(firsts):
        ends = [origins[edge], targets[edge]]
        if len(chosen) < HELD_OUT and max(ends) < len(graph.ids) and ends[0] != ends[1] and degrees[ends].min() > 1:
            degrees[ends] -= 1
            chosen.append(edge)
    return graph.with_edges(~np.isin(pairs, pairs[chosen])), (origins[chosen], targets[chosen])


def edge_prediction(vectors: np.ndarray, graph: Graph, held_out: Links) -> str:
    """The rank of an edge's target by cosine to its origin, among all concepts that the origin is not linked to."""
    vectors = unit(vectors.astype(np.float32))
    known = sparse.csr_matrix((np.ones(len(graph.relations)), graph.edges), shape=(len(graph),) * 2)
    known = (known + known.T + sparse.identity(len(graph))).tocsr()[:, : len(vectors)]
    ranks = []
    for origin, target in zip(*held_out, strict=True):
        scores = vectors @ vectors[origin]
        scores[known[origin].indices] = -2
        ranks.append(1 + (scores > scores[target]).sum() + ((scores == scores[target]).sum() - 1) / 2)
    area, hits = 1 - (np.mean(ranks) - 1) / len(vectors), np.mean(np.array(ranks) <= 10)
    return f"AUC {area:.3f}, hits at 10 {100 * hits:.1f}%"


def by_peer(python: str, graph: Graph, settings: WalkSettings) -> tuple[np.ndarray, float]:
    """Its time is from a loaded graph to vectors."""
    with tempfile.TemporaryDirectory() as folder:
        triples = [np.stack([*graph.edges, graph.relations], 1)]
        if settings.method == "rdf2vec":
            triples.append(np.stack([*graph.types, np.full(len(graph.types[0]), -1)], 1))
        np.savetxt(Path(folder, "edges.tsv"), np.concatenate(triples), "%d", "\t")
        task = json.dumps({**asdict(settings), "concepts": len(graph.ids)})
        subprocess.run([python, Path(__file__).with_name("vector_peers.py"), folder, task], check=True)
        result = np.load(Path(folder, "result.npz"))
        return result["vectors"], float(result["seconds"])


def timed(work: Callable[..., np.ndarray], *arguments: object) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["go", "mondo"])
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has pyrdf2vec and pecanpy")
    options = parser.parse_args()
    for name in options.sources:
        store = open_bundled(name)
        graph, held_out = hold_out(Graph.of(store.arrays, store.header), seed=0)
        results = {"structural": timed(structural_vectors, graph)}
        for method in METHODS:
            settings = WalkSettings.of(method, name)
            results[method] = timed(learn_vectors, graph, settings)
            if options.peers:
                results[PEERS[method]] = by_peer(options.peers, graph, settings)
        for method, (vectors, seconds) in results.items():
            print(f"{name} {method}: {seconds:.1f} s, {edge_prediction(vectors, graph, held_out)}", flush=True)


if __name__ == "__main__":
    main()

"""Runs pyRDF2Vec or PecanPy for vectors.py, in their own environment."""

import json
import sys
import time
from pathlib import Path

import numpy as np


def rdf2vec(edges: Path, task: dict) -> tuple[dict, float]:
    """With gensim's default five passes, each over a fifth as many walks as Ontorim draws for its one."""
    from pyrdf2vec import RDF2VecTransformer
    from pyrdf2vec.embedders import Word2Vec
    from pyrdf2vec.graphs import KG, Vertex
    from pyrdf2vec.walkers import RandomWalker

    graph, entities = KG(skip_verify=True), {}
    for origin, target, relation in map(str.split, edges.read_text().splitlines()):
        ends = Vertex(origin), Vertex(target)
        graph.add_walk(ends[0], Vertex(f"r{relation}", predicate=True, vprev=ends[0], vnext=ends[1]), ends[1])
        entities[origin] = None
    start = time.perf_counter()
    settings = {"window": task["window"], "negative": task["negatives"], "workers": task["workers"]}
    embedder = Word2Vec(vector_size=task["size"], sg=1, **settings)
    walker = RandomWalker(task["steps"], task["walks"] // 5, n_jobs=task["workers"], md5_bytes=None)
    RDF2VecTransformer(embedder, [walker]).fit_transform(graph, list(entities))
    found = embedder._model.wv
    return {key: found[key] for key in found.index_to_key if key.isdecimal()}, time.perf_counter() - start


def node2vec(edges: Path, task: dict) -> tuple[dict, float]:
    """In the mode that PecanPy recommends for an unweighted graph with p = q = 1."""
    from pecanpy.pecanpy import FirstOrderUnweighted

    graph = FirstOrderUnweighted(workers=task["workers"])
    graph.read_edg(str(edges), weighted=False, directed=False)
    start = time.perf_counter()
    vectors = graph.embed(task["size"], task["walks"], task["steps"], task["window"])
    return dict(zip(graph.nodes, vectors, strict=True)), time.perf_counter() - start


if __name__ == "__main__":
    folder, task = Path(sys.argv[1]), json.loads(sys.argv[2])
    found, seconds = {"rdf2vec": rdf2vec, "node2vec": node2vec}[task["method"]](folder / "edges.tsv", task)
    mean = np.mean(list(found.values()), 0)  # centred, as Ontorim's are
    vectors = np.array([found.get(str(row), mean) - mean for row in range(task["concepts"])])
    np.savez(folder / "result.npz", vectors=vectors, seconds=seconds)

"""RDF2Vec (Ristoski and Paulheim, 2016) and node2vec (Grover and Leskovec, 2016): skip-gram over random walks.

Each walk is learned from as it is drawn, so none is stored. Threads update the vectors without locks, as in word2vec.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from ..arrays import distinct
from ..graph import Graph
from .scaling import quantised
from .settings import WalkSettings

_NOISE_TABLE = 2**22
_STARTS_A_TASK = 2_000


def learn_vectors(
    graph: Graph, settings: WalkSettings, advance: Callable[[int, int], object] | None = None
) -> np.ndarray:
    """A unit vector for each concept, in 8 bits. `advance` hears how many walks are done, and of how many."""
    first_edge, targets, relation_tokens = _adjacency(graph, directed=settings.method == "rdf2vec")
    starts = np.flatnonzero(np.diff(first_edge)).astype(np.int32)
    if not len(starts):
        raise ValueError("the source has no edges or types to walk along")
    generator = np.random.default_rng(settings.seed)
    walker = (first_edge, targets, relation_tokens, settings.steps, 1 / settings.p, 1 / settings.q)

    counts = np.zeros(len(graph) + len(graph.relation_names) + 1, np.int64)
    _count_tokens(counts, starts, walker, settings.seed)
    shares = np.cumsum(counts**0.75)
    # In a small graph every token is frequent.
    rarity = max(settings.subsampling, 5 / len(counts)) * counts.sum() / np.maximum(counts, 1)
    chances = (np.minimum(np.sqrt(rarity) + rarity, 1) * 2**30).astype(np.int32)
    table_size = max(_NOISE_TABLE, 4 * len(counts))
    noise = shares.searchsorted((np.arange(table_size) + 0.5) * (shares[-1] / table_size)).astype(np.int32)

    inputs = generator.random((len(counts), settings.size), np.float32)
    inputs -= 0.5
    inputs *= 2 / settings.size
    outputs = np.zeros_like(inputs)
    total = len(starts) * settings.walks

    def learn(done: int, some: np.ndarray) -> int:
        rate = settings.learning_rate * (1 - 0.996 * done / total)
        sampler = (noise, chances, settings.window, settings.negatives)
        _learn(inputs, outputs, some, walker, sampler, rate, settings.seed + done)
        return done + len(some)

    pool = ThreadPoolExecutor(settings.workers)
    try:
        for before in range(0, total, len(starts)):
            firsts, order = range(0, len(starts), _STARTS_A_TASK), generator.permutation(starts)
            tasks = [order[first : first + _STARTS_A_TASK] for first in firsts]
            for done in pool.map(learn, [before + first for first in firsts], tasks):
                if advance:
                    advance(done, total)
    finally:
        pool.shutdown(cancel_futures=True)

    # Skip-gram's vectors share a large common part, which says nothing about any concept.
    vectors, is_learned = inputs[: len(graph.ids)], (counts[: len(graph.ids)] > 0)[:, None]
    np.subtract(vectors, vectors.mean(0, np.float64, where=is_learned).astype(np.float32), vectors, where=is_learned)
    return np.concatenate([quantised(part) for part in np.array_split(vectors, 1 + len(vectors) // 100_000)])


def _adjacency(graph: Graph, *, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each node's edges begin, their sorted targets, and for RDF2Vec their relations, numbered after the nodes.

    node2vec ignores direction, and also types, unless there is nothing else: they would join everything in two steps.
    """
    links = [graph.edges, graph.types] if directed or not len(graph.relations) else [graph.edges]
    origins, targets = (np.concatenate([pair[end] for pair in links]).astype(np.int64) for end in (0, 1))
    if directed:
        type_relation = np.full(len(graph.types[0]), len(graph.relation_names))
        order = np.lexsort((targets, origins))
        origins, targets = origins[order], targets[order]
        relations = np.concatenate([graph.relations, type_relation])[order] + len(graph)
    else:
        pairs = distinct(np.concatenate([origins << 32 | targets, targets << 32 | origins]))
        origins, targets, relations = pairs >> 32, pairs & 0xFFFFFFFF, np.zeros(0)
    return origins.searchsorted(np.arange(len(graph) + 1)), targets.astype(np.int32), relations.astype(np.int32)


@njit(inline="always")
def _below(state: np.ndarray, limit: int) -> int:
    """A random number from 0 up to the limit, from a linear congruential generator's high bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int((state[0] >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@njit(cache=True, nogil=True)
def draw_walk(tokens: np.ndarray, start: int, walker: tuple, state: np.ndarray) -> int:
    """Fills `tokens`, and returns how many. node2vec's bias is applied by rejection, which needs no tables."""
    first_edge, targets, relations, steps, returning, leaving = walker
    tokens[0], length, node, previous = start, 1, start, -1
    is_biased, heaviest = returning != 1 or leaving != 1, max(returning, leaving, 1.0)
    for _ in range(steps):
        degree = first_edge[node + 1] - first_edge[node]
        if degree == 0:
            break
        while True:
            edge = first_edge[node] + _below(state, degree)
            if not is_biased or previous < 0 or degree == 1:
                break
            nearby = targets[first_edge[previous] : first_edge[previous + 1]]
            is_near = nearby[min(np.searchsorted(nearby, targets[edge]), len(nearby) - 1)] == targets[edge]
            weight = returning if targets[edge] == previous else 1.0 if is_near else leaving
            if _below(state, 2**30) < 2**30 * weight / heaviest:
                break
        if len(relations):
            tokens[length] = relations[edge]
            length += 1
        previous, node = node, targets[edge]
        tokens[length] = node
        length += 1
    return length


@njit(cache=True, nogil=True)
def _count_tokens(counts: np.ndarray, starts: np.ndarray, walker: tuple, seed: int) -> None:
    tokens, state = np.empty(2 * walker[3] + 1, np.int32), np.full(1, seed, np.uint64)
    for start in starts:
        for position in range(draw_walk(tokens, start, walker, state)):
            counts[tokens[position]] += 1


@njit(cache=True, nogil=True, fastmath=True)
def _learn(
    inputs: np.ndarray,
    outputs: np.ndarray,
    starts: np.ndarray,
    walker: tuple,
    sampler: tuple,
    rate: float,
    seed: int,
) -> None:
    """Skip-gram with negative sampling. The tokens of a window share their negatives, which then stay in the cache."""
    size, (noise, chances, window, negatives) = inputs.shape[1], sampler
    tokens = np.empty(2 * walker[3] + 1, np.int32)
    state = np.full(1, np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15), np.uint64)
    sigmoid = (1 / (1 + np.exp(-np.linspace(-8, 8, 1025)))).astype(np.float32)
    predicted, errors = np.empty(negatives + 1, np.int32), np.empty(negatives + 1, np.float32)
    change = np.empty(size, np.float32)
    for start in starts:
        length = 0
        for position in range(draw_walk(tokens, start, walker, state)):
            tokens[length] = tokens[position]
            length += _below(state, 2**30) < chances[tokens[position]]
        for centre in range(length):
            predicted[0], count = tokens[centre], 1
            for _ in range(negatives):
                predicted[count] = noise[_below(state, len(noise))]
                count += predicted[count] != predicted[0]
            reach = 1 + _below(state, window)
            for position in range(max(centre - reach, 0), min(centre + reach + 1, length)):
                if position == centre:
                    continue
                token = tokens[position]
                for k in range(count):
                    other, score = predicted[k], np.float32(0)
                    for i in range(size):
                        score += inputs[token, i] * outputs[other, i]
                    errors[k] = rate * ((k == 0) - sigmoid[int(min(max(float(score) * 64 + 512.5, 0), 1024))])
                change[:] = 0
                for k in range(count):
                    other, error = predicted[k], errors[k]
                    for i in range(size):
                        change[i] += error * outputs[other, i]
                        outputs[other, i] += error * inputs[token, i]
                for i in range(size):
                    inputs[token, i] += change[i]

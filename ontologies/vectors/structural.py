"""Structural concept vectors: random projections of a concept's place in the graph (the FastRP family).

Every node has a fixed random vector, drawn from a hash of its id. A concept mixes its own with those of its ancestors,
semantic types and neighbours, so it barely moves when a new release changes the graph elsewhere.
"""

import hashlib
from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..graph import Graph, averaging
from .scaling import quantised, unit

METHOD = "structural-1"
WIDTH = 64
_DEPTH = 16  # ancestors further up than this are ignored, which also ends cycles
_DEPTH_DECAY = 0.85  # general ancestors count most: they are what a tagger can learn from few examples
_OWN, _ANCESTORS, _TYPES, _NEIGHBOURS = 0.3, 1.0, 0.7, 0.3
_CHUNK = 20_000

Values = Callable[[np.ndarray], np.ndarray]
"""The vectors of some nodes. Those of all nodes at once would not fit in memory."""


def structural_vectors(graph: Graph) -> np.ndarray:
    """A unit vector for each concept, in 8 bits."""
    digests = (hashlib.blake2b(name.encode(), digest_size=WIDTH // 8).digest() for name in graph.node_names())
    bits = np.fromiter(digests, f"S{WIDTH // 8}", len(graph)).view(np.uint8).reshape(len(graph), WIDTH // 8)

    def own(nodes: np.ndarray) -> np.ndarray:
        return (np.unpackbits(bits[nodes], axis=1) - np.float32(0.5)) * np.float32(2 / WIDTH**0.5)

    links = graph.neighbours()
    neighbours = _mean(averaging((np.concatenate(links), np.concatenate(links[::-1])), len(graph)), own)
    del links

    up = averaging(graph.parents(), len(graph))
    depth = np.zeros(len(graph), np.float32)
    for _ in range(_DEPTH):
        depth = up @ (depth + 1)
    ancestors = _inherit(up, lambda nodes: own(nodes) * (_DEPTH_DECAY ** depth[nodes])[:, None])

    typing = averaging(graph.types, len(graph))
    untyped = sparse.diags((np.diff(typing.indptr) == 0).astype(np.float32))
    types = _inherit((untyped @ up).tocsr(), _mean(typing, own))

    def mixed(nodes: np.ndarray) -> np.ndarray:
        parts = (_ANCESTORS, ancestors), (_TYPES, types), (_NEIGHBOURS, neighbours)
        return quantised(sum((weight * unit(part(nodes)) for weight, part in parts), _OWN * own(nodes)))

    return _in_chunks(mixed, np.arange(len(graph.ids), dtype=np.int32), np.int8)


def _mean(matrix: sparse.csr_matrix, values: Values) -> Values:
    def of(nodes: np.ndarray) -> np.ndarray:
        rows = matrix[nodes]
        linked, numbers = np.unique(rows.indices, return_inverse=True)
        return sparse.csr_matrix((rows.data, numbers, rows.indptr), (len(nodes), len(linked))) @ values(linked)

    return of


def _inherit(up: sparse.csr_matrix, values: Values) -> Values:
    """Each node's value plus the mean of its parents' results. Leaves, the most nodes by far, need one step only."""
    inner = np.flatnonzero(np.bincount(up.indices, minlength=up.shape[0]))
    to_inner = up[:, inner]
    among_inner, inner_values = to_inner[inner], _in_chunks(values, inner, np.float32)
    totals = inner_values
    for _ in range(_DEPTH - 1):
        totals = among_inner @ totals
        totals += inner_values
    return lambda nodes: values(nodes) + to_inner[nodes] @ totals


def _in_chunks(values: Values, nodes: np.ndarray, dtype: type) -> np.ndarray:
    result: np.ndarray = np.empty((len(nodes), WIDTH), dtype)
    for start in range(0, len(nodes), _CHUNK):
        result[start : start + _CHUNK] = values(nodes[start : start + _CHUNK])
    return result

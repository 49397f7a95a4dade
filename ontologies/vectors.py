"""Structural concept vectors: random projections of a concept's place in the graph (the FastRP family).

Every node has a fixed random vector, drawn from a hash of its id. A concept mixes its own with those of its ancestors,
semantic types and neighbours, so it barely moves when a new release changes the graph elsewhere.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy import sparse

METHOD = "structural-1"
WIDTH = 64
_DEPTH = 16  # ancestors further up than this are ignored, which also ends cycles
_DEPTH_DECAY = 0.85  # general ancestors count most: they are what a tagger can learn from few examples
_OWN, _ANCESTORS, _TYPES, _NEIGHBOURS = 0.3, 1.0, 0.7, 0.3

Links = tuple[np.ndarray, np.ndarray]
"""The node numbers at which links start, and at which they end."""


def structural_vectors(nodes: Sequence[str], *, parents: Links, types: Links, neighbours: Links) -> np.ndarray:
    """A unit vector for each node, in 8 bits."""
    digests = b"".join(hashlib.blake2b(node.encode(), digest_size=WIDTH // 8).digest() for node in nodes)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(nodes), WIDTH)
    own = _unit(bits.astype(np.float32) - 0.5)
    up = _averaging(parents, len(nodes))

    depth = np.zeros(len(nodes), np.float32)
    for _ in range(_DEPTH):
        depth = up @ (depth + 1)
    weighted = own * (_DEPTH_DECAY**depth)[:, None]
    ancestors = _inherit(up, weighted)

    own_types = _averaging(types, len(nodes)) @ own
    untyped = sparse.diags((~own_types.any(axis=1)).astype(np.float32))
    inherited_types = _inherit((untyped @ up).tocsr(), own_types)

    both_ways = np.concatenate(neighbours), np.concatenate(neighbours[::-1])
    mixed = _OWN * own + _ANCESTORS * _unit(ancestors) + _TYPES * _unit(inherited_types)
    mixed += _NEIGHBOURS * _unit(_averaging(both_ways, len(nodes)) @ own)
    return np.rint(_unit(mixed) * 127).astype(np.int8)


def _averaging(links: Links, size: int) -> sparse.csr_matrix:
    """The matrix that gives each node the mean of the nodes that it links to."""
    weights = 1 / np.bincount(links[0], minlength=size)[links[0]]
    return sparse.csr_matrix((weights.astype(np.float32), links), shape=(size, size))


def _inherit(up: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    """Each node's value plus the mean of its parents' results. Leaves, the most nodes by far, need one step only."""
    inner = np.unique(up.indices)
    among_inner, inner_values = up[inner][:, inner], values[inner]
    totals = inner_values
    for _ in range(_DEPTH - 1):
        totals = inner_values + among_inner @ totals
    return values + up[:, inner] @ totals


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)

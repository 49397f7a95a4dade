"""A source as numbered nodes and edges."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .arrays import Arrays, Header, Strings
from .concept import NEGATIVE_RELATIONS, PARENT_RELATIONS

Links = tuple[np.ndarray, np.ndarray]
"""The nodes at which links start, and at which they end."""


@dataclass(frozen=True)
class Graph:
    """The nodes are the concepts, then the edge targets that the source does not define, then the types."""

    ids: Strings
    outside: Strings
    type_names: Strings
    edges: Links
    relations: np.ndarray
    relation_names: list[str]
    types: Links

    @classmethod
    def of(cls, columns: Arrays, header: Header) -> "Graph":
        ids, outside, type_names = (Strings(columns[name]) for name in ("ids", "outside", "type_names"))
        edges = columns["edges.concept"], columns["edges"]
        types = columns["types.concept"], columns["types"] + np.int32(len(ids) + len(outside))
        graph = cls(ids, outside, type_names, edges, columns["edges.relation"], header["relations"], types)
        is_negative = graph.has_relation(NEGATIVE_RELATIONS)
        return graph.with_edges(~is_negative) if is_negative.any() else graph

    def __len__(self) -> int:
        return len(self.ids) + len(self.outside) + len(self.type_names)

    def node_names(self) -> Iterator[str]:
        yield from self.ids
        yield from self.outside
        yield from (f"type {name}" for name in self.type_names)

    def has_relation(self, names: Collection[str]) -> np.ndarray:
        """For each edge."""
        return np.array([name in names for name in self.relation_names], bool)[self.relations]

    def with_edges(self, kept: np.ndarray) -> "Graph":
        return replace(self, edges=(self.edges[0][kept], self.edges[1][kept]), relations=self.relations[kept])

    def parents(self) -> Links:
        return self.with_edges(self.has_relation(PARENT_RELATIONS)).edges

    def neighbours(self) -> Links:
        """The edges that lead to no parent."""
        return self.with_edges(~self.has_relation(PARENT_RELATIONS)).edges


def averaging(links: Links, size: int) -> sparse.csr_matrix:
    """The matrix that gives each node the mean of the nodes that it links to."""
    weights = (1 / np.maximum(np.bincount(links[0], minlength=size), 1)).astype(np.float32)
    return sparse.csr_matrix((weights[links[0]], links), shape=(size, size))

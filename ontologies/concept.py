"""What a reader yields and a store gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

SCOPES = ("name", "exact", "unscoped", "narrow", "related", "broad")
"""How closely a label names its concept, best first. `unscoped` is a synonym whose source does not say."""

PARENT_RELATIONS = frozenset({"is_a", "instance_of", "mapped_to", "in_category"})
NEGATIVE_RELATIONS = frozenset(
    {"antonym", "distinct_from", "not_capable_of", "not_desires", "not_has_property", "not_is_a", "not_used_for"}
)
"""Edges that deny a likeness, and so do not shape vectors."""

MERGED_INTO = "merged_into"
"""The compiler folds a concept with this edge into its target: its names become synonyms, and its id a former id."""


class Label(NamedTuple):
    text: str
    scope: str = "name"
    language: str = "en"  # empty when unknown: the label then matches in any language
    origin: str = ""  # the source that lent the label, if it is not the concept's own
    cased: bool = False  # a symbol: matches only in its own letter case


class Edge(NamedTuple):
    relation: str
    target: str


@dataclass(slots=True)
class Concept:
    id: str
    labels: list[Label] = field(default_factory=list)
    definition: str = ""
    edges: list[Edge] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    former_ids: list[str] = field(default_factory=list)
    obsolete: bool = False

    @property
    def name(self) -> str:
        return self.labels[0].text if self.labels else self.id


class Addition(Concept):
    """More about a concept, by its current or a former id. It is left out unless some `Concept` declares that id."""

    __slots__ = ()


Link = tuple[str, str, str]
"""Origin, relation and target: an edge that is kept only if both ends are declared. Far cheaper than an `Addition`."""

Record = Concept | Link
"""Records of the same id make one concept, wherever they stand."""


@dataclass
class Provenance:
    """Where a source came from, and what its reader had to skip."""

    release: str = ""
    general: bool = False  # everyday language, as opposed to a biomedical vocabulary
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)
    stray_labels: int = 0  # translations and other labels of concepts that the source does not have
    restriction: str = ""  # how it was cut down, in words
    prefixes: dict[str, str] = field(default_factory=dict)  # of the namespaces that its IRIs had
    type_aliases: dict[str, list[str]] = field(default_factory=dict)  # a type's codes, groups and broader types

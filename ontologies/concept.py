"""What a reader yields and a store gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

SCOPES = ("name", "exact", "unscoped", "narrow", "related", "broad")
"""How closely a label names its concept, best first. `unscoped` is a synonym whose source does not say."""

PARENT_RELATIONS = frozenset({"is_a", "instance_of", "mapped_to"})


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


@dataclass
class Provenance:
    """Where a source came from, and what its reader had to skip."""

    release: str = ""
    general: bool = False  # everyday language, as opposed to a biomedical vocabulary
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)

    def skip_line(self, number: int, cause: str) -> None:
        self.skipped_lines += 1
        if len(self.problems) < 10:
            self.problems.append(f"line {number}: {cause}")

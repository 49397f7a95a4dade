"""What a training document says, whether it came from a corpus file or from a spaCy `Example`."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from ..extensions import Place

Range = tuple[int, int]


class GoldRelation(NamedTuple):
    label: str
    heads: Collection[Place]  # several, if the corpus calls them equivalent
    tails: Collection[Place]
    roles: tuple[str, str] = ("Arg1", "Arg2")


@dataclass
class Gold:
    mentions: Collection[tuple[str, tuple[Range, ...]]] = ()  # each label and its fragments
    unknown: Collection[Range] = ()  # where it does not say whether there is a mention
    units: dict[Range | None, set[str]] = field(default_factory=dict)  # the labels of sentences, or of the document
    relations: Collection[GoldRelation] = ()
    annotated: Collection[str] | None = None  # the labels that its corpus annotates; by default all

    def labels_of(self, unit: Range | None) -> set[str]:
        """A sentence has its document's labels, if only the document is labelled."""
        return self.units.get(unit) or self.units.get(None) or set()

    def annotates(self, label: str) -> bool:
        return self.annotated is None or label in self.annotated

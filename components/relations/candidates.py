"""The pairs of entities that may be related, and the words and roles that the network reads for each."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..extensions import ENTITIES, Place, place_of
from ..networks.pairs import PARTS
from ..tasks.features import Reading
from ..tasks.samples import Sample

WIDEST_GAP = 100  # words between two entities
_CONTEXT = 15  # words on either side of a pair
_DISTANCES = np.array([-31, -15, -7, -4, -2, -1, 0, 1, 2, 3, 5, 8, 16, 32])
# The rows of the roles' table: the part, the distance from either entity, an echo, then three for each entity label.
_FROM_FIRST, _FROM_SECOND = PARTS, PARTS + len(_DISTANCES) + 1
_ECHO = _FROM_SECOND + len(_DISTANCES) + 1
_NO_ENTITY = _ECHO + 4


def role_count(entity_labels: int) -> int:
    return _NO_ENTITY + 1 + 3 * entity_labels


class Argument(NamedTuple):
    start: int  # in words
    end: int
    place: Place
    sentence: int

    @property
    def label(self) -> str:
        return self.place[2]


Pair = tuple[Argument, Argument]
"""In the order of the text."""


def arguments_in(reading: Reading) -> list[Argument]:
    """The entities that were given, or else the `Doc`'s own."""
    doc = reading.doc
    places = {place_of(span) for span in doc.spans.get(ENTITIES, doc.ents)}
    ranges = ((*reading.word_range(place[:2]), place) for place in places)
    return sorted(
        Argument(start, end, place, bisect_right(reading.sentence_starts, start) - 1)
        for start, end, place in ranges
        if start < end
    )


class Candidates:
    def __init__(self, reading: Reading, entity_labels: Sequence[str]) -> None:
        self._reading, self._numbers = reading, {label: number for number, label in enumerate(entity_labels)}
        self._arguments = [each for each in arguments_in(reading) if each.label in self._numbers]
        self._starts = [each.start for each in self._arguments]
        self._bounds = [*reading.sentence_starts, len(reading.words)]
        # For each word, the innermost entity that holds it: its role, and a number for its name.
        self._entity, self._name = np.full(len(reading.words), _NO_ENTITY), np.zeros(len(reading.words), np.int64)
        self._is_inner = np.zeros(len(reading.words), bool)
        names: dict[str, int] = {}
        self._name_of = {each: names.setdefault(self._text(each), len(names) + 1) for each in self._arguments}
        for each in sorted(self._arguments, key=lambda each: each.start - each.end):
            self._entity[each.start : each.end] = self._role(each, 0)
            self._name[each.start : each.end] = self._name_of[each]
            self._is_inner[each.start : each.end] = True
        self._is_inner[[each.end - 1 for each in self._arguments]] = False

    def pairs(self, start: int, end: int, reach: int, kinds: Container[tuple[str, str]]) -> Iterator[Pair]:
        """Those of these `kinds`, at most `reach` sentences apart, whose second entity begins among these words."""
        for number in range(bisect_left(self._starts, start), bisect_left(self._starts, end)):
            second = self._arguments[number]
            earliest = max(self._bounds[max(second.sentence - reach, 0)], second.start - WIDEST_GAP)
            for first in self._arguments[bisect_left(self._starts, earliest) : number]:
                if (first.label, second.label) in kinds:
                    yield first, second

    def sample(self, pair: Pair) -> Sample:
        first, second = pair
        start = max(self._bounds[first.sentence], first.start - _CONTEXT)
        end = min(self._bounds[second.sentence + 1], max(first.end, second.end) + _CONTEXT)
        positions = np.arange(start, end)
        in_first, in_second = ((each.start <= positions) & (positions < each.end) for each in pair)
        # Another entity is read as its last word, which brings the two nearer.
        kept = ~self._is_inner[positions] | in_first | in_second
        positions, in_first, in_second = positions[kept], in_first[kept], in_second[kept]
        from_first, from_second = (_distances(inside) for inside in (in_first, in_second))
        echoes = [
            np.where(inside, self._name_of[first] == self._name_of[second], self._name[positions] == self._name_of[one])
            for one, inside in ((first, in_first), (second, in_second))
        ]
        columns = [
            np.select([in_second, in_first, from_first < 0, from_second < 0], [3, 1, 0, 2], 4),
            _FROM_FIRST + _DISTANCES.searchsorted(from_first, "right"),
            _FROM_SECOND + _DISTANCES.searchsorted(from_second, "right"),
            _ECHO + echoes[0] + 2 * echoes[1],
            np.where(in_first, self._role(first, 1), self._entity[positions]),
            np.where(in_second, self._role(second, 2), _NO_ENTITY),
        ]
        words = [self._reading.words[position] for position in positions.tolist()]
        for inside, mark in ((in_first, "@"), (in_second, "#")):
            opening, closing = np.flatnonzero(inside)[[0, -1]]
            words[opening] = f"{mark} {words[opening]}"
            words[closing] = f"{words[closing]} {mark}"
        return Sample(positions, [len(positions)], words, np.stack(columns, 1).astype(np.int16), pair)

    def _role(self, argument: Argument, kind: int) -> int:
        return _NO_ENTITY + 1 + 3 * self._numbers[argument.label] + kind

    def _text(self, argument: Argument) -> str:
        return "".join(self._reading.words[argument.start : argument.end]).lower()


def _distances(inside: np.ndarray) -> np.ndarray:
    steps = np.arange(len(inside))
    return steps - steps.clip(inside.argmax(), len(inside) - 1 - inside[::-1].argmax())

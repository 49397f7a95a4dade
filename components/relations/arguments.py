"""The entities that relations may join, and the lists and brackets that they stand in."""

from bisect import bisect_right
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from ..extensions import ENTITIES, Place, place_of
from ..tasks.features import Reading

_LIST_GLUE = frozenset([*",;/()-", "and", "or", "and/or", "y", "e", "o", "u"])
_LONGEST_GLUE = 4  # words


class Argument(NamedTuple):
    start: int  # in words
    end: int
    place: Place
    sentence: int

    @property
    def label(self) -> str:
        return self.place[2]


def arguments_in(reading: Reading) -> list[Argument]:
    """The entities that were given, or else the `Doc`'s own. One that runs past its sentence is read up to there."""
    arguments, bounds = [], [*reading.sentence_starts, len(reading.words)]
    for place in {place_of(span) for span in reading.doc.spans.get(ENTITIES, reading.doc.ents)}:
        start, end = reading.word_range(place[:2])
        if start < end:
            following = bisect_right(bounds, start)
            arguments.append(Argument(start, min(end, bounds[following]), place, following - 1))
    return sorted(arguments)


def lists_of(arguments: Sequence[Argument], words: Sequence[str], alike: Container[tuple[str, str]]) -> np.ndarray:
    """[words, 2]: where the list that a word is in starts and ends, or zeros. An entity by itself is a list of one."""
    extents = np.zeros((len(words), 2), np.int64)
    start, last = 0, None
    for each in sorted(arguments, key=lambda each: (each.start, -each.end)):
        if last and each.end <= last.end:
            continue
        if last and not (
            (last.label, each.label) in alike
            and last.sentence == each.sentence
            and each.start - last.end <= _LONGEST_GLUE
            and _LIST_GLUE.issuperset(map(str.lower, words[last.end : each.start]))
        ):
            extents[start : last.end], last = (start, last.end), None
        start, last = start if last else each.start, each
    if last:
        extents[start : last.end] = start, last.end
    return extents


def brackets_of(reading: Reading) -> np.ndarray:
    """For each word, a number for the outermost round brackets around it in its sentence, or zero."""
    numbers, sentence_starts = np.zeros(len(reading.words), np.int64), set(reading.sentence_starts)
    opened: list[int] = []
    for position, word in enumerate(reading.words):
        if position in sentence_starts:
            opened.clear()
        if word == "(":
            opened.append(position)
        elif word == ")" and opened:
            numbers[opened.pop() : position + 1] = position
    return numbers

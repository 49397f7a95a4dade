"""A sample names the words that the network reads together. A batch is made from samples only when it is needed."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import torch

from ..networks.batch import Batch, WordTable

_Item = TypeVar("_Item", bound=Sized)


@dataclass
class Sample:
    positions: np.ndarray  # of its words, in their document or in a table
    lengths: list[int]  # of its sequences
    words: list[str]  # as an encoder that is trained reads them
    roles: np.ndarray | None = None
    about: Any = None  # whatever its task needs to use the result

    @classmethod
    def of_sentences(cls, words: list[str], bounds: Sequence[int]) -> "Sample":
        return cls(np.arange(bounds[0], bounds[-1]), np.diff(bounds).tolist(), words[bounds[0] : bounds[-1]])

    def __len__(self) -> int:
        return len(self.positions)

    def shifted(self, offset: int) -> "Sample":
        return replace(self, positions=self.positions + offset)

    def sequences(self) -> list[list[str]]:
        return [self.words[start:end] for start, end in pairwise(np.cumsum([0, *self.lengths]).tolist())]


Lesson = tuple[Sample, np.ndarray]
"""A sample and the rows of its target."""


def in_table(by_document: Iterable[Sequence[Lesson]], starts: Iterable[int]) -> list[Lesson]:
    """Each document's lessons, moved to where its words begin in a table."""
    return [
        (sample.shifted(start), target)
        for own, start in zip(by_document, starts, strict=True)
        for sample, target in own
    ]


def collate(table: WordTable, samples: Sequence[Sample]) -> Batch:
    roles = [sample.roles for sample in samples if sample.roles is not None]
    return Batch(
        table.take(torch.from_numpy(np.concatenate([sample.positions for sample in samples]))),
        torch.tensor([length for sample in samples for length in sample.lengths]),
        torch.tensor(list(map(len, samples))),
        torch.from_numpy(np.concatenate(roles)).long() if roles else None,
    )


def in_groups(items: Iterable[_Item], tokens: int, most_items: int = 1_000) -> Iterator[list[_Item]]:
    """A group ends with the item that brings it to so many tokens."""
    group: list[_Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += len(item)
        if size >= tokens or len(group) >= most_items:
            yield group
            group, size = [], 0
    if group:
        yield group

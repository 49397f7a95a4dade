"""Precision, recall and F1 of exact matches."""

from collections import defaultdict
from collections.abc import Hashable, Set
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 1_000


@dataclass
class Score:
    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, predicted: Set[Hashable], gold: Set[Hashable]) -> None:
        self.correct += len(predicted & gold)
        self.predicted += len(predicted)
        self.gold += len(gold)

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.gold, 1)

    def as_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, "gold": self.gold}


class LabelledScore:
    """The micro average, and a score for each label, over pairs of a label and a place."""

    def __init__(self) -> None:
        self.overall = Score()
        self.by_label: dict[str, Score] = defaultdict(Score)
        self._documents: list[dict[str, Score]] = []

    def add(self, predicted: Set[tuple[str, Hashable]], gold: Set[tuple[str, Hashable]]) -> None:
        """One document."""
        self.overall.add(predicted, gold)
        own: dict[str, Score] = defaultdict(Score)
        self._documents.append(own)
        for label in {label for label, _ in predicted | gold}:
            for score in (self.by_label[label], own[label]):
                score.add(*({item for item in items if item[0] == label} for items in (predicted, gold)))

    def intervals(self) -> dict[str | None, tuple[float, float]]:
        """The middle 95% of F1 over resamples of the documents: for each label, and under None for all of them."""
        if len(self._documents) < 2:
            return {}
        columns = {label: column for column, label in enumerate(self.by_label)}
        counts = np.zeros((len(self._documents), len(columns) + 1, 2), np.float32)
        for row, scores in zip(counts, self._documents, strict=True):
            for label, score in scores.items():
                row[[columns[label], -1]] += 2 * score.correct, score.predicted + score.gold
        generator, size = np.random.default_rng(0), len(counts)
        uses = (np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
        totals = np.array([np.tensordot(each.astype(np.float32), counts, 1) for each in uses], np.float64)
        # A resample without a label says nothing about it.
        f1 = np.where(totals[..., 1] > 0, totals[..., 0] / np.maximum(totals[..., 1], 1), np.nan)
        bounds = np.nanpercentile(f1, [2.5, 97.5], axis=0).T.tolist() if columns else [[0.0, 0.0]]
        return {label: (low, high) for label, (low, high) in zip([*columns, None], bounds, strict=True)}

    def as_dict(self) -> dict[str, object]:
        intervals = self.intervals()

        def described(label: str | None, score: Score) -> dict[str, object]:
            return {**score.as_dict(), "f1_interval": list(intervals[label]) if intervals else None}

        labels = {label: described(label, score) for label, score in sorted(self.by_label.items())}
        return {**described(None, self.overall), "labels": labels}

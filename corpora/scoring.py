"""Precision, recall and F1 of exact matches, and the official figures of classification tasks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1_000

Array = NDArray[np.float64]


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
        correct, predicted, gold = np.moveaxis(_resampled_sums(self._counts()), -1, 0)
        # A resample without a label says nothing about it.
        f1 = np.where(predicted + gold > 0, _ratio(2 * correct, predicted + gold), np.nan)
        bounds = np.nanpercentile(f1, [2.5, 97.5], axis=0).T.tolist() if self.by_label else [[0.0, 0.0]]
        return {label: (low, high) for label, (low, high) in zip([*self.by_label, None], bounds, strict=True)}

    def summary(self) -> dict[str, float]:
        return {name: float(value) for name, value in self._figures(lambda rows: rows.sum(0)).items()}

    def resampled_summary(self) -> dict[str, Array]:
        """Two scores of the same documents have the same resamples, so their differences are paired."""
        return self._figures(_resampled_sums)

    def as_dict(self) -> dict[str, object]:
        intervals = self.intervals()

        def described(label: str | None, score: Score) -> dict[str, object]:
            return {**score.as_dict(), "f1_interval": list(intervals[label]) if intervals else None}

        labels = {label: described(label, score) for label, score in sorted(self.by_label.items())}
        return {**described(None, self.overall), "labels": labels}

    def _figures(self, total: Callable[[Array], Array]) -> dict[str, Array]:
        """`total` sums over documents, and may put an axis of resamples first."""
        correct, predicted, gold = np.moveaxis(total(self._counts()), -1, 0)
        f1 = _ratio(2 * correct, predicted + gold)
        return {"micro_f1": f1[..., -1], "macro_f1": _ratio(f1[..., :-1].sum(-1), (gold[..., :-1] > 0).sum(-1))}

    def _counts(self) -> Array:
        """Correct, predicted and gold, with shape (documents, labels + 1, 3). The last column is all labels."""
        columns = {label: column for column, label in enumerate(self.by_label)}
        counts = np.zeros((len(self._documents), len(columns) + 1, 3))
        for row, scores in zip(counts, self._documents, strict=True):
            for label, score in scores.items():
                row[[columns[label], -1]] += score.correct, score.predicted, score.gold
        return counts


class ClassScore(LabelledScore):
    """Scores the labels of units: documents, whose place is None, or sentences, whose place is their range.

    `document_f1` and `instance_f1` are harmonic means of a mean precision and a mean recall. The first, BLUE's figure
    for HoC, pools a document's labels and is defined only over documents with a gold label. The second, LitCovid's, is
    over all units, and one that rightly has no label scores 1.
    """

    def __init__(self) -> None:
        super().__init__()
        self._sums: list[list[float]] = []  # of each document, in the order that `_figures` unpacks

    def add(
        self,
        predicted: Set[tuple[str, Hashable]],
        gold: Set[tuple[str, Hashable]],
        units: Iterable[Hashable] = (None,),
    ) -> None:
        """One document. `units` are all the places that were classified."""
        super().add(predicted, gold)
        labels: dict[Hashable, tuple[set[str], set[str]]] = {unit: (set(), set()) for unit in units}
        for side, items in enumerate((predicted, gold)):
            for label, place in items:
                labels.setdefault(place, (set(), set()))[side].add(label)
        precision = recall = exact = 0.0
        for found, right in labels.values():
            (unit := Score()).add(found, right)
            precision += unit.precision if found or right else 1
            recall += unit.recall if found or right else 1
            exact += found == right
        (pooled := Score()).add({label for label, _ in predicted}, {label for label, _ in gold})
        self._sums.append([pooled.precision, pooled.recall, bool(gold), precision, recall, exact, len(labels)])

    def summary_intervals(self) -> dict[str, tuple[float, float]]:
        """The middle 95% of each figure over resamples of the documents."""
        if len(self._documents) < 2:
            return {}
        figures = self.resampled_summary()
        bounds = {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in figures.items()}
        return {name: (low, high) for name, (low, high) in bounds.items()}

    def as_dict(self) -> dict[str, object]:
        intervals = {name: list(bounds) for name, bounds in self.summary_intervals().items()}
        return {**super().as_dict(), "summary": self.summary(), "summary_intervals": intervals}

    def _figures(self, total: Callable[[Array], Array]) -> dict[str, Array]:
        sums = total(np.reshape(self._sums, (-1, 7)))
        pooled_precision, pooled_recall, documents, precision, recall, exact, units = np.moveaxis(sums, -1, 0)
        return super()._figures(total) | {
            "document_f1": _ratio(2 * pooled_precision * pooled_recall, (pooled_precision + pooled_recall) * documents),
            "instance_f1": _ratio(2 * precision * recall, (precision + recall) * units),
            "accuracy": _ratio(exact, units),
        }


def matthews(predicted: Sequence[bool], gold: Sequence[bool]) -> float:
    """Matthews' correlation coefficient; 0 if either side has one class only."""
    both = sum(found and right for found, right in zip(predicted, gold, strict=True))
    size, found, right = len(gold), int(sum(predicted)), int(sum(gold))
    spread = found * right * (size - found) * (size - right)
    return float((size * both - found * right) / spread**0.5) if spread else 0.0


def interpolated_auc(scores: Sequence[float], gold: Sequence[bool]) -> float:
    """BioCreative's AUC iP/R: the area under the best precision at each recall or beyond. Ties are ranked together."""
    _, ranks = np.unique(np.negative(scores), return_inverse=True)
    hits = np.bincount(ranks, np.asarray(gold, float))
    precision = hits.cumsum() / np.bincount(ranks).cumsum()
    return float(hits @ np.maximum.accumulate(precision[::-1])[::-1] / max(hits.sum(), 1))


def _resampled_sums(rows: Array) -> Array:
    """The sum of each resample of the rows. The same number of rows always gives the same resamples."""
    generator, size = np.random.default_rng(0), len(rows)
    uses = (np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    return np.array([np.tensordot(each, rows, 1) for each in uses])


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)

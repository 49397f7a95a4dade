"""Precision, recall and F1 of exact matches."""

from collections import defaultdict
from collections.abc import Hashable, Set
from dataclasses import dataclass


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

    def add(self, predicted: Set[tuple[str, Hashable]], gold: Set[tuple[str, Hashable]]) -> None:
        self.overall.add(predicted, gold)
        for label in {label for label, _ in predicted | gold}:
            self.by_label[label].add(*({item for item in items if item[0] == label} for items in (predicted, gold)))

    def as_dict(self) -> dict[str, object]:
        labels = {label: score.as_dict() for label, score in sorted(self.by_label.items())}
        return {**self.overall.as_dict(), "labels": labels}

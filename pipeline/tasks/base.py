"""What training and evaluation ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ontorim.components.tasks.gold import Gold
from ontorim.components.tasks.trainable import Trainable
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore

from .mistakes import Mistake

Items = set[tuple[str, Any]]
"""Labels, each with what it is given to."""


class Task(ABC):
    name: str
    factory: str
    item: str  # what its gold is called in messages
    score_type: type[LabelledScore] = LabelledScore
    unrepresented_because = ""

    @abstractmethod
    def labels_in(self, document: Document) -> set[str]: ...

    @abstractmethod
    def keep(self, document: Document, labels: Collection[str]) -> None:
        """Removes the gold that has other labels."""

    @abstractmethod
    def gold(self, document: Document, doc: Doc) -> Gold: ...

    @abstractmethod
    def compare(self, document: Document, doc: Doc) -> tuple[Items, Items]:
        """What is predicted, and what is right."""

    @abstractmethod
    def mistakes(self, document: Document, predicted: Items, gold: Items) -> Iterator[Mistake]: ...

    def fit_to(self, nlp: Language, documents: Sequence[Document]) -> None:
        """Brings the gold into line with the pipeline and with itself."""
        return

    def unrepresented(self, document: Document, doc: Doc, component: Trainable[Any]) -> int:
        """The gold items that the component could not have found."""
        return 0

    def add_to(
        self, score: LabelledScore, document: Document, doc: Doc, labels: Collection[str] | None
    ) -> tuple[Items, Items]:
        predicted, gold = self.compare(document, doc)
        predicted = {item for item in predicted if labels is None or item[0] in labels}
        self._add(score, document, predicted, gold)
        return predicted, gold

    def labels_of(self, documents: Iterable[Document]) -> set[str]:
        return set().union(*map(self.labels_in, documents))

    def components(self, nlp: Language) -> list[Trainable[Any]]:
        return [each for _, each in nlp.pipeline if isinstance(each, Trainable) and each.task == self.name]

    def _add(self, score: LabelledScore, document: Document, predicted: Items, gold: Items) -> None:
        score.add(predicted, gold)

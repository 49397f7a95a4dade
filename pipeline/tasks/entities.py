"""Entities are right if their span and label are exactly a gold mention's."""

from collections.abc import Collection, Iterator
from typing import Any

from spacy.tokens import Doc

from ontorim.components.tagger.tags import gold_tags
from ontorim.components.tasks.features import Reading
from ontorim.components.tasks.gold import Gold
from ontorim.components.tasks.trainable import Trainable
from ontorim.corpora.record import Document

from .base import Items, Task
from .mistakes import Mistake, find_mistakes


class Entities(Task):
    name, factory, item = "ner", "ontorim_tagger", "annotation"
    unrepresented_because = "mention(s) are nested, discontinuous, misplaced or off token boundaries"

    def labels_in(self, document: Document) -> set[str]:
        return {each.label for each in document.annotations}

    def keep(self, document: Document, labels: Collection[str]) -> None:
        document.annotations = [each for each in document.annotations if each.label in labels]

    def gold(self, document: Document, doc: Doc) -> Gold:
        return Gold({(each.label, document.ranges_of(each)) for each in document.annotations if each.placed})

    def compare(self, document: Document, doc: Doc) -> tuple[Items, Items]:
        """Every gold mention counts, also those that no tagger could find."""
        predicted: Items = {(each.label_, ((each.start_char, each.end_char),)) for each in doc.ents}
        return predicted, {(each.label, document.ranges_of(each)) for each in document.annotations}

    def mistakes(self, document: Document, predicted: Items, gold: Items) -> Iterator[Mistake]:
        return find_mistakes(document, predicted, gold)

    def unrepresented(self, document: Document, doc: Doc, component: Trainable[Any]) -> int:
        gold = self.gold(document, doc)
        misplaced = len(self.compare(document, doc)[1]) - len(gold.mentions)
        return misplaced + gold_tags(Reading(doc, []), gold, sorted(self.labels_in(document)))[1]

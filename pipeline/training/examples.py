"""Gold documents as examples to train on and to tune on."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ontorim.components.tasks.gold import Gold
from ontorim.components.tasks.trainable import Trainable
from ontorim.corpora.record import Document

from ..annotation import give_entities, process
from ..tasks import Task

Corpus = Sequence[Document]
logger = logging.getLogger("ontorim")


class Example(NamedTuple):
    document: Document
    doc: Doc
    gold: Gold


def split_examples(
    nlp: Language, task: Task, corpora: Sequence[Corpus], dev_corpora: Sequence[Corpus], dev_share: float
) -> tuple[list[Example], list[Example]]:
    """Where the corpora have different labels, each example says which its corpus has."""
    is_partial = len({frozenset(task.labels_of(corpus)) for corpus in corpora}) > 1
    train, dev = (
        [
            each
            for corpus in own
            for each in _examples(nlp, task, corpus, task.labels_of(corpus) if is_partial else None)
        ]
        for own in (corpora, dev_corpora)
    )
    if not train:
        raise ValueError("the training documents hold no text")
    if not dev_corpora:
        held: set[str] = set().union(*(held_out(corpus, dev_share) for corpus in corpora))
        dev = [each for each in train if each.document.text in held]
    if not task.labels_of(each.document for each in dev):
        logger.info("There is no dev set with gold, so the last epoch is kept and no threshold is tuned")
        return train, []
    texts = {each.document.text for each in dev}
    rest = [each for each in train if each.document.text not in texts]
    if not dev_corpora:
        logger.info("Holding out %d of the %d documents as a dev set", len(dev), len(train))
        return rest, dev
    if len(rest) < len(train):
        logger.warning(
            "%d training document(s) are in the dev set too, which flatters its score", len(train) - len(rest)
        )
    if unseen := task.labels_of(each.document for each in dev) - task.labels_of(each.document for each in train):
        logger.warning("only the dev set has %s", ", ".join(sorted(unseen)))
    return train, dev


def held_out(corpus: Corpus, share: float) -> list[str]:
    """That share of its texts. Their hashes decide, not their order or the seed."""
    texts = sorted({each.text for each in corpus}, key=lambda text: hashlib.sha256(text.encode()).digest())
    return texts[: int(share * len(texts))]


def _examples(nlp: Language, task: Task, documents: Corpus, annotated: Collection[str] | None) -> list[Example]:
    examples = []
    with nlp.select_pipes(disable=[name for name, each in nlp.pipeline if isinstance(each, Trainable)]):
        for document, doc in process(nlp, (each for each in documents if each.text.strip())):
            if task.name == "relations":
                give_entities(doc, document, task_labels=None)
            examples.append(Example(document, doc, replace(task.gold(document, doc), annotated=annotated)))
    return examples


def rehearsed(tagger: Trainable[Any], examples: list[Example], untaught: set[str]) -> list[Example]:
    """The tagger's own entities stand in for the labels that the new corpus lacks, so that it does not forget them."""
    rehearsed = []
    for example, doc in zip(examples, tagger.pipe(each.doc for each in examples), strict=True):
        gold = example.gold
        taken = {offset for _, ranges in gold.mentions for each in ranges for offset in range(*each)}
        own = {
            (span.label_, ((span.start_char, span.end_char),))
            for span in doc.ents
            if span.label_ in untaught and taken.isdisjoint(range(span.start_char, span.end_char))
        }
        annotated = gold.annotated and {*gold.annotated, *untaught}
        rehearsed.append(example._replace(gold=replace(gold, mentions={*gold.mentions, *own}, annotated=annotated)))
    return rehearsed

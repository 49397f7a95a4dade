"""Scores a pipeline against a gold corpus: from raw text, by exact span and label."""

import logging
import os
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore, Score
from ontorim.corpora.treebanks import Paragraph
from ontorim.ontologies.catalog import source_names

from .annotation import process

logger = logging.getLogger("ontorim")


def read_gold(
    paths: Sequence[str | os.PathLike[str]],
    format: str | None = None,
    encoding: str = "utf-8",
    labels: Collection[str] | None = None,
) -> list[Document]:
    """Keeps the annotations with these `labels`; by default all but the ontology matches of Ontorim's own output."""
    inputs = [
        source
        for path in map(Path, paths)
        for source in find_inputs([path], format or ("brat" if _is_brat(path) else None))
    ]
    documents = list(read_documents(inputs, encoding))
    annotations = [each for document in documents for each in document.annotations]
    present = {each.label for each in annotations}
    if labels is None:
        labels = (
            present - set(source_names()) - {each.label for each in annotations if each.metadata.get("kind") == "match"}
        )
        if left_out := present - labels:
            logger.info("Leaving out the ontology matches: %s", ", ".join(sorted(left_out)))
    for document in documents:
        document.annotations = [each for each in document.annotations if each.label in labels]
    if present.isdisjoint(labels):
        raise ValueError(
            f"{', '.join(map(str, paths))} holds no gold annotation"
            + (f" with those labels; it has {', '.join(sorted(present))}" if present else "; give PubTator or brat")
        )
    return documents


def gold_entities(document: Document) -> set[tuple[str, Hashable]]:
    """Every gold mention, also those that no tagger could find, such as discontinuous ones."""
    return {(each.label, document.ranges_of(each)) for each in document.annotations}


def evaluate(nlp: Language, documents: Iterable[Document], labels: Collection[str] | None = None) -> LabelledScore:
    score = LabelledScore()
    for document, doc in process(nlp, documents):
        entities = [entity for entity in doc.ents if labels is None or entity.label_ in labels]
        score.add({(each.label_, ((each.start_char, each.end_char),)) for each in entities}, gold_entities(document))
    return score


def evaluate_segmenter(segmenter: Callable[[str], Doc], paragraphs: Iterable[Paragraph]) -> tuple[Score, Score]:
    """The scores of the tokens, and of the sentences."""
    tokens, sentences = Score(), Score()
    for paragraph in paragraphs:
        doc, (gold_tokens, gold_sentences) = segmenter(paragraph.text), paragraph.offsets()
        tokens.add({(token.idx, token.idx + len(token)) for token in doc}, set(gold_tokens))
        sentences.add({(sentence.start_char, sentence.end_char) for sentence in doc.sents}, set(gold_sentences))
    return tokens, sentences


def _is_brat(path: Path) -> bool:
    return any(path.rglob("*.ann")) if path.is_dir() else path.with_suffix(".ann").exists()

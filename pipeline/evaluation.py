"""Scores a pipeline against a gold corpus: from raw text, by exact span and label."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ontorim.corpora.brat import standoff_files
from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore, Score
from ontorim.corpora.treebanks import Paragraph
from ontorim.ontologies.catalog import source_names

from .annotation import process
from .mistakes import Entity

logger = logging.getLogger("ontorim")


def read_gold(
    paths: Sequence[str | os.PathLike[str]],
    format: str | None = None,
    encoding: str = "utf-8",
    labels: Collection[str] | None = None,
) -> list[Document]:
    """Keeps the annotations with these `labels`; by default all but ontology matches and event triggers."""
    inputs = [
        source
        for path in map(_mention_table, map(Path, paths))
        for source in find_inputs([path], format or _corpus_format(path))
    ]
    documents = list(read_documents(inputs, encoding))
    annotations = [each for document in documents for each in document.annotations]
    present = {each.label for each in annotations}
    if labels is None:
        others = {each.label for each in annotations if each.metadata.get("kind") in ("match", "trigger")}
        labels = present - set(source_names()) - others
        if left_out := present - labels:
            logger.info("Leaving out the ontology matches and event triggers: %s", ", ".join(sorted(left_out)))
    for document in documents:
        document.annotations = [each for each in document.annotations if each.label in labels]
    if present.isdisjoint(labels):
        raise ValueError(
            f"{', '.join(map(str, paths))} holds no gold annotation"
            + (f" with those labels; it has {', '.join(sorted(present))}" if present else "; give an annotated corpus")
        )
    return documents


def gold_entities(document: Document) -> set[Entity]:
    """Every gold mention, also those that no tagger could find, such as discontinuous ones."""
    return {(each.label, document.ranges_of(each)) for each in document.annotations}


def predictions(
    nlp: Language, documents: Iterable[Document], labels: Collection[str] | None = None
) -> Iterator[tuple[Document, Doc, set[Entity]]]:
    for document, doc in process(nlp, documents):
        entities = [entity for entity in doc.ents if labels is None or entity.label_ in labels]
        yield document, doc, {(each.label_, ((each.start_char, each.end_char),)) for each in entities}


def evaluate(nlp: Language, documents: Iterable[Document], labels: Collection[str] | None = None) -> LabelledScore:
    score = LabelledScore()
    for document, _, predicted in predictions(nlp, documents, labels):
        score.add(predicted, gold_entities(document))
    return score


def evaluate_segmenter(segmenter: Callable[[str], Doc], paragraphs: Iterable[Paragraph]) -> tuple[Score, Score]:
    """The scores of the tokens, and of the sentences."""
    tokens, sentences = Score(), Score()
    for paragraph in paragraphs:
        doc, (gold_tokens, gold_sentences) = segmenter(paragraph.text), paragraph.offsets()
        tokens.add({(token.idx, token.idx + len(token)) for token in doc}, set(gold_tokens))
        sentences.add({(sentence.start_char, sentence.end_char) for sentence in doc.sents}, set(gold_sentences))
    return tokens, sentences


def _mention_table(path: Path) -> Path:
    """A split of LivingNER stands for its first subtask's table; the others repeat those mentions."""
    return min(path.glob("subtask1*/*.tsv"), default=path) if (path / "text-files").is_dir() else path


def _corpus_format(path: Path) -> str | None:
    """In a corpus's folder, a text that its format does not name is not a document without mentions."""
    if not path.is_dir():
        return "brat" if path.suffix == ".txt" and standoff_files(path)[1].exists() else None
    patterns = {"*.ann": "brat", "*.a1": "brat", "*abstrac*s.tsv": "chemprot"}
    return next((format for pattern, format in patterns.items() if any(path.rglob(pattern))), None)

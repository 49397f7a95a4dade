"""Scores a pipeline's entities against a gold corpus: from raw text, by exact span and label."""

import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from spacy.language import Language

from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore

from .annotation import process


def read_gold(
    paths: Sequence[str | os.PathLike[str]], format: str | None = None, encoding: str = "utf-8"
) -> list[Document]:
    """Unless `format` says otherwise, a folder that has `.ann` files is a brat corpus."""
    inputs = [
        source
        for path in map(Path, paths)
        for source in find_inputs([path], format or ("brat" if _is_brat(path) else None))
    ]
    documents = list(read_documents(inputs, encoding))
    if not any(document.annotations for document in documents):
        raise ValueError(
            f"{', '.join(map(str, paths))} holds no gold annotation; give a PubTator file or a brat folder"
        )
    return documents


def gold_entities(document: Document) -> set[tuple[str, Hashable]]:
    """Every gold mention, also those that no tagger could find, such as discontinuous ones."""
    return {(each.label, tuple(each.fragments)) for each in document.annotations}


def evaluate(nlp: Language, documents: Iterable[Document]) -> LabelledScore:
    score = LabelledScore()
    for document, doc in process(nlp, documents):
        score.add({(ent.label_, ((ent.start_char, ent.end_char),)) for ent in doc.ents}, gold_entities(document))
    return score


def _is_brat(path: Path) -> bool:
    return any(path.rglob("*.ann")) if path.is_dir() else path.with_suffix(".ann").exists()

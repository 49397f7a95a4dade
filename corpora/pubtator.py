"""PubTator: `id|t|title`, `id|a|abstract`, then a tab-separated line for each mention and relation."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from .identifiers import to_curies
from .record import Annotation, Document, Passage, Relation, check_length, quotes
from .text import numbered_lines

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.IGNORECASE)
_PASSAGE_TYPES = {"t": "title", "a": "abstract"}


def read_pubtator(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    document = None
    for number, line in numbered_lines(file, encoding):
        if passage := _PASSAGE.fullmatch(line):
            document_id, kind = passage[1].strip(), passage[2].lower()
            if document is None or kind == "t" or document_id != document.id:
                if document:
                    yield _with_placed_mentions(document)
                document = Document(document_id, "")
            _add_passage(document, _PASSAGE_TYPES[kind], passage[3])
        elif line.strip():
            fields = line.rstrip().split("\t")
            if document is None or fields[0].strip() != document.id or len(fields) < 4:
                raise ValueError(f"line {number} is neither a title, an abstract, nor an annotation of the one above")
            _add_annotation(document, fields, number)
    if document:
        yield _with_placed_mentions(document)


def _with_placed_mentions(document: Document) -> Document:
    """The offsets may or may not count white space at the end of the title."""

    def fitting(candidate: Document) -> list[bool]:
        # Some corpora have blanked the quotation marks in their text, but not in their mentions.
        text = candidate.text.replace('"', " ")
        return [quotes(text, each.fragments, (each.quoted or "").replace('"', " ")) for each in candidate.annotations]

    placed = fitting(document)
    if not all(placed):
        trimmed = replace(document, text="", passages=[])
        for passage in document.passages:
            _add_passage(trimmed, passage.metadata["type"], document.text[passage.start : passage.end].rstrip())
        if sum(placed_if_trimmed := fitting(trimmed)) > sum(placed):
            document, placed = trimmed, placed_if_trimmed
    for annotation, fits in zip(document.annotations, placed, strict=True):
        annotation.placed = fits
    return document


def _add_passage(document: Document, kind: str, text: str) -> None:
    document.text += " " if document.passages else ""
    document.passages.append(Passage(len(document.text), len(document.text) + len(text), {"type": kind}))
    document.text += text
    check_length(document.id, len(document.text))


def _add_annotation(document: Document, fields: list[str], number: int) -> None:
    if not fields[1].strip().isdecimal():
        keys = ("type", "entity1", "entity2", "note")
        relation = Relation(fields[1], id=f"R{len(document.relations) + 1}")
        relation.metadata = dict(zip(keys, fields[1:], strict=False))
        document.relations.append(relation)
        return
    if len(fields) < 5 or not fields[2].strip().isdecimal():
        raise ValueError(f"line {number}: a mention needs a start, an end, its text and its type")
    fragments, quoted, label = [(int(fields[1]), int(fields[2]))], fields[3], fields[4].strip()
    metadata = dict(zip(("type", "identifier", "parts"), [label, *fields[5:]], strict=False))
    concepts = to_curies(metadata.get("identifier", ""), label)
    number_in_document = str(len(document.annotations) + 1)
    document.annotations.append(Annotation(label, fragments, concepts, number_in_document, metadata, quoted))

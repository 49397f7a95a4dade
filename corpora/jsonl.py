"""JSON Lines: a document a line, as Ontorim writes it or as a table's row."""

import json
from collections.abc import Iterable, Iterator
from operator import index
from typing import IO, Any

from .label_cells import as_text
from .labels import set_input_labels
from .record import Annotation, Document, Label, Metadata, Passage, Range, Relation, quotes
from .tables import Columns, row_document
from .text import numbered_lines

# Valid in a JSON string, but `str.splitlines` would break the line at them.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
_OWN_KEYS = {"id", "text", "metadata", "passages", "sentences", "annotations", "relations"}


def read_jsonl(file: IO[bytes], name: str, encoding: str, columns: Columns) -> Iterator[Document]:
    """Rows may leave out keys, so a first pass finds them all."""
    header = dict.fromkeys(key for _, row in _rows(file, encoding) if not row.keys() >= _OWN_KEYS for key in row)
    found = columns.among(header) if header else columns
    file.seek(0)
    for count, (number, row) in enumerate(_rows(file, encoding), 1):
        try:
            yield _to_document(row, columns) if row.keys() >= _OWN_KEYS else row_document(row, found, f"{name}-{count}")
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"line {number}: a missing or mistyped field ({error})") from error
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error


def write_jsonl(documents: Iterable[Document], file: IO[bytes]) -> None:
    for document in documents:
        line = {
            "id": document.id,
            "text": document.text,
            "metadata": document.metadata,
            "passages": list(map(_from_passage, document.passages)),
            "sentences": document.sentences,
            "annotations": [_from_annotation(annotation, document) for annotation in document.annotations],
            "relations": [
                {"id": each.id, "label": each.label, "arguments": each.arguments, "metadata": each.metadata}
                for each in document.relations
            ],
            "labels": list(map(_from_label, document.labels)),
            "labelled": document.labelled,
        }
        text = json.dumps(line, ensure_ascii=False)
        file.write((text if text.isascii() else text.translate(_LINE_BREAKS)).encode() + b"\n")


def _rows(file: IO[bytes], encoding: str) -> Iterator[tuple[int, Metadata]]:
    for number, line in numbered_lines(file, encoding):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            json.dumps(row, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: not valid JSON: {error.msg}; JSONL has an object on each line") from error
        except UnicodeEncodeError as error:
            raise ValueError(f"line {number} holds half of a surrogate pair, which is no text") from error
        if not isinstance(row, dict) or not row:
            raise ValueError(f"line {number} is not a JSON object with fields")
        yield number, row


def _to_document(row: Metadata, columns: Columns) -> Document:
    document = Document(
        str(row["id"]), as_text(row["text"]), metadata=dict(row["metadata"]), labelled=row.get("labelled")
    )
    if document.labelled not in (None, "document", "sentence"):
        raise ValueError(f"'labelled' must be null, 'document' or 'sentence', not {document.labelled!r}")
    document.passages = [_to_passage(each, document) for each in row["passages"]]
    document.sentences = [_within(document, *each) for each in row["sentences"]]
    document.annotations = [_to_annotation(each, document) for each in row["annotations"]]
    for each in row["relations"]:
        arguments = [(role, target) for role, target in each["arguments"]]
        document.relations.append(Relation(each["label"], arguments, each.get("id", ""), each.get("metadata", {})))
    for each in row.get("labels", ()):
        span = _within(document, each["start"], each["end"]) if "start" in each else None
        score = None if each.get("score") is None else float(each["score"])
        document.labels.append(Label(each["label"].strip(), span, score))
        if score is None:
            document.labelled = document.labelled or ("sentence" if span else "document")
    if columns.labels and document.metadata.keys() >= set(columns.labels):
        set_input_labels(document, {name: document.metadata[name] for name in columns.labels})
    return document


def _within(document: Document, start: int, end: int) -> Range:
    if not 0 <= index(start) <= index(end) <= len(document.text):
        raise ValueError(f"the offsets {start} to {end} are not within the text")
    return start, end


def _to_passage(passage: Metadata, document: Document) -> Passage:
    sentences = [_to_passage(each, document) for each in passage.get("sentences", ())]
    return Passage(*_within(document, passage["start"], passage["end"]), passage.get("metadata", {}), sentences)


def _from_passage(passage: Passage) -> dict[str, Any]:
    sentences = {"sentences": list(map(_from_passage, passage.sentences))} if passage.sentences else {}
    return {"start": passage.start, "end": passage.end, "metadata": passage.metadata, **sentences}


def _from_label(label: Label) -> dict[str, Any]:
    place = {"start": label.span[0], "end": label.span[1]} if label.span else {}
    return {"label": label.name, **place, **({} if label.score is None else {"score": label.score})}


def _to_annotation(annotation: Metadata, document: Document) -> Annotation:
    ranges = annotation.get("fragments") or [(annotation["start"], annotation["end"])]
    fragments = [(start, end) for start, end in ranges if start is not None]
    concepts, quoted = annotation.get("concepts", ()), annotation["text"]
    document.concept_names.update({each["id"]: each["name"] for each in concepts if each.get("name")})
    return Annotation(
        annotation["label"],
        fragments,
        [each["id"] for each in concepts],
        annotation.get("id", ""),
        annotation.get("metadata", {}),
        quoted,
        placed=quotes(document.text, fragments, quoted),
    )


def _from_annotation(annotation: Annotation, document: Document) -> dict[str, Any]:
    fragments = annotation.fragments if annotation.placed else []
    return {
        "id": annotation.id,
        "label": annotation.label,
        "start": min((start for start, _ in fragments), default=None),
        "end": max((end for _, end in fragments), default=None),
        **({"fragments": fragments} if len(fragments) > 1 else {}),
        "text": document.text_of(annotation),
        "concepts": [{"id": concept, "name": document.concept_names.get(concept)} for concept in annotation.concepts],
        "metadata": annotation.metadata,
    }

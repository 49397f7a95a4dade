"""JSON Lines: a document a line."""

import json
from collections.abc import Iterable
from typing import IO, Any

from .record import Annotation, Document

# Valid in a JSON string, but `str.splitlines` would break the line at them.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def write_jsonl(documents: Iterable[Document], file: IO[bytes]) -> None:
    for document in documents:
        line = {
            "id": document.id,
            "text": document.text,
            "metadata": document.metadata,
            "passages": [
                {"start": part.start, "end": part.end, "metadata": part.metadata} for part in document.passages
            ],
            "sentences": document.sentences,
            "annotations": [_annotation(annotation, document) for annotation in document.annotations],
            "relations": [
                {"id": each.id, "label": each.label, "arguments": each.arguments, "metadata": each.metadata}
                for each in document.relations
            ],
        }
        text = json.dumps(line, ensure_ascii=False)
        file.write((text if text.isascii() else text.translate(_LINE_BREAKS)).encode() + b"\n")


def _annotation(annotation: Annotation, document: Document) -> dict[str, Any]:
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

"""BioC JSON. It reads a collection, and PubTator's variants: a bare document, a list, and `{"PubTator3": [...]}`."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from . import bioc
from .record import Document
from .text import decode


def read_bioc_json(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    try:
        content = json.loads(decode(file.read(), encoding).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON: {error.msg}") from error
    for item in content if isinstance(content, list) else [content]:
        if not isinstance(item, dict) or not item.keys() & {"documents", "PubTator3", "passages"}:
            raise ValueError("not BioC JSON: it has neither 'documents' nor 'passages'")
        is_collection = "documents" in item
        elements = item["documents"] if is_collection else item.get("PubTator3", [item])
        for number, element in enumerate(elements or [], 1):
            try:
                yield bioc.to_document(element, bioc.collection_header(item if is_collection else {}))
            except (KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"document {number} is not BioC: a missing or mistyped field ({error})") from error
            except (ValueError, OverflowError) as error:
                raise ValueError(f"document {number}: {error}") from error


def write_bioc_json(documents: Iterable[Document], file: IO[bytes]) -> None:
    """A document a line, so that a collection is never held in memory."""
    remaining = iter(documents)
    first = next(remaining, None)
    header = bioc.collection_header(first.collection if first else {})
    file.write(json.dumps({**header, "documents": []}, ensure_ascii=False).removesuffix("]}").encode())
    for number, document in enumerate(chain([first], remaining) if first else []):
        file.write((",\n" if number else "\n").encode())
        file.write(json.dumps(bioc.from_document(document), ensure_ascii=False).encode())
    file.write(b"\n]}\n")

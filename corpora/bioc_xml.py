"""BioC XML, read and written a document at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from lxml import etree

from . import bioc
from .bioc import Element
from .record import Document

_LISTS = ("passage", "sentence", "annotation", "relation", "location", "node")
_ILLEGAL_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# What each element holds, in the DTD's order.
_CONTENT = {
    "collection": ("source", "date", "key", "infon"),
    "document": ("id", "infon", "passage", "relation"),
    "passage": ("infon", "offset", "text", "annotation", "sentence", "relation"),
    "sentence": ("infon", "offset", "text", "annotation", "relation"),
    "annotation": ("@id", "infon", "location", "text"),
    "relation": ("@id", "infon", "node"),
    "location": ("@offset", "@length"),
    "node": ("@refid", "@role"),
}


def read_bioc_xml(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    """The file's own declaration gives its encoding. No DTD or external entity is fetched."""
    collection = None
    try:
        parser = etree.iterparse(file, tag="document", remove_comments=True, remove_pis=True, no_network=True)
        for _, node in parser:
            if (root := node.getparent()) is None or root.tag != "collection":
                raise ValueError("not BioC XML: its root is not <collection>")
            collection = collection or bioc.collection_header(_to_element(root))
            try:
                yield bioc.to_document({"passages": [], **_to_element(node)}, collection)
            except KeyError as error:
                raise ValueError(f"the document at line {node.sourceline} lacks an {error}") from error
            except ValueError as error:
                raise ValueError(f"the document at line {node.sourceline}: {error}") from error
            root.remove(node)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not well-formed XML: {error.msg}") from error
    if (tag := parser.root.tag) != "collection":
        raise ValueError(f"not BioC XML: its root is <{tag}>, not <collection>")


def write_bioc_xml(documents: Iterable[Document], file: IO[bytes]) -> None:
    remaining = iter(documents)
    if (first := next(remaining, None)) is None:
        raise ValueError("there is no document to write, and BioC XML needs one")
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
    file.write(_serialised("collection", bioc.collection_header(first.collection)).removesuffix(b"</collection>\n"))
    for document in chain([first], remaining):
        file.write(_serialised("document", bioc.from_document(document)))
    file.write(b"</collection>\n")


def _to_element(node: etree._Element) -> Element:
    element: Element = {str(name): value for name, value in node.items()}
    element["infons"] = {}
    for child in node:
        if child.tag == "infon":
            element["infons"][child.get("key", "")] = child.text or ""
        elif child.tag in _LISTS:
            element.setdefault(f"{child.tag}s", []).append(_to_element(child))
        elif child.tag != "document":
            element[child.tag] = "".join(child.itertext())  # type: ignore[arg-type]
    return element


def _serialised(tag: str, element: Element) -> bytes:
    return etree.tostring(_fill(etree.Element(tag), element), encoding="utf-8", pretty_print=True)


def _fill(node: etree._Element, element: Element) -> etree._Element:
    if sentences := element.get("sentences"):
        # The DTD gives a passage either sentences or annotations of its own.
        sentences = [
            {**sentences[0], "annotations": sentences[0]["annotations"] + element["annotations"]},
            *sentences[1:],
        ]
        element = {**element, "text": None, "annotations": [], "sentences": sentences}
    for part in _CONTENT[node.tag]:
        if part == "infon":
            for key, value in element["infons"].items():
                etree.SubElement(node, "infon", key=_legal(key)).text = _legal(value)
        elif part in _LISTS:
            for child in element.get(f"{part}s", ()):
                _fill(etree.SubElement(node, part), child)
        elif part.startswith("@"):
            if element[part[1:]] != "" or part != "@id":
                node.set(part[1:], _legal(element[part[1:]]))
        elif element[part] is not None:
            etree.SubElement(node, part).text = _legal(element[part])
    return node


def _legal(value: Any) -> str:
    """A character that XML cannot hold becomes a space, which keeps offsets true."""
    return _ILLEGAL_IN_XML.sub(" ", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

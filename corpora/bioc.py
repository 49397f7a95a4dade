"""BioC's data model, as the nested dictionaries of BioC JSON, to and from the document record."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from .identifiers import to_curies
from .label_cells import as_text
from .labels import infons_with_labels, label_annotations, take_annotation_labels, take_infon_labels
from .record import Annotation, Document, Metadata, Passage, Range, Relation, check_length, quotes

Element = dict[str, Any]
_DOCUMENT_KEYS = {"id", "infons", "passages", "annotations", "relations", "bioctype"}


def collection_header(collection: Metadata) -> Element:
    defaults = {"source": "Ontorim", "date": "", "key": ""}
    header = {key: str(collection.get(key) or default) for key, default in defaults.items()}
    return {**header, "infons": collection.get("infons") or {}}


def to_document(element: Element, collection: Metadata) -> Document:
    """Lays the passages out in one text, with line breaks in the gaps between them."""
    # PubTator 3 keeps its citation data beside the infons.
    extras = {key: value for key, value in element.items() if key not in _DOCUMENT_KEYS and value not in (None, [], {})}
    document = Document(str(element.get("id", "")), "", metadata={**extras, **_infons(element)}, collection=collection)
    pieces: list[str] = []
    length = 0

    def lay_out(part: Element, sentences: list[Element]) -> Passage:
        nonlocal length
        text = "" if sentences else part.get("text") or ""
        annotations = [_to_annotation(annotation) for annotation in part.get("annotations") or []]
        start = _place(text, int(part["offset"]), length, annotations)
        check_length(document.id, start + len(text))
        pieces.extend(["\n" * (start - length), text])
        length = start + len(text)
        passage = Passage(start, length, _infons(part), [lay_out(sentence, []) for sentence in sentences])
        passage.end = length
        for annotation in annotations:
            annotation.passage = passage
        document.annotations += annotations
        document.relations += [_to_relation(relation, passage) for relation in part.get("relations") or []]
        return passage

    for part in element["passages"]:
        sentences = part.get("sentences") or []
        # The DTD allows text or sentences. Of both, the sentences are kept if they hold all of the text.
        text, in_sentences = part.get("text") or "", "".join(each.get("text") or "" for each in sentences)
        if text and sentences and "".join(text.split()) != "".join(in_sentences.split()):
            part = {**part, **{key: _gathered(part, key) for key in ("annotations", "relations")}}
            sentences = []
        document.passages.append(lay_out(part, sentences))
    document.text = "".join(pieces)
    document.text.encode()  # JSON can hold half of a surrogate pair, which is no text
    document.annotations += map(_to_annotation, element.get("annotations") or [])
    document.relations += [_to_relation(relation, None) for relation in element.get("relations") or []]
    for annotation in document.annotations:
        annotation.placed = quotes(document.text, annotation.fragments, annotation.quoted or "")
        if annotation.concepts and isinstance(name := annotation.metadata.get("name"), str):
            document.concept_names[annotation.concepts[0]] = name
    take_infon_labels(document)
    take_annotation_labels(document)
    return document


def from_document(document: Document) -> Element:
    passages = document.passages or [Passage(0, len(document.text))]
    leaves = list(document.leaves()) or passages
    starts = [leaf.start for leaf in leaves]
    annotations, relations = defaultdict(list), defaultdict(list)
    for annotation in (*document.annotations, *label_annotations(document)):
        start = annotation.fragments[0][0] if annotation.fragments else 0
        owner = annotation.passage or leaves[max(bisect_right(starts, start) - 1, 0)]
        annotations[owner].append(_from_annotation(annotation, document))
    for relation in document.relations:
        nodes = [{"refid": refid, "role": role} for role, refid in relation.arguments]
        infons = relation.metadata
        if relation.label and not _relation_label(infons):
            infons = {"type": relation.label, **{key: as_text(value) for key, value in infons.items()}}
        relations[relation.passage].append({"id": relation.id, "infons": infons, "nodes": nodes})

    def element_of(passage: Passage) -> Element:
        return {
            "offset": passage.start,
            "infons": passage.metadata,
            "text": "" if passage.sentences else document.text[passage.start : passage.end],
            "annotations": annotations[passage],
            "relations": relations[passage],
        }

    return {
        "id": document.id,
        "infons": infons_with_labels(document),
        "passages": [{**element_of(part), "sentences": list(map(element_of, part.sentences))} for part in passages],
        "annotations": [],
        "relations": relations[None],
    }


def _place(text: str, offset: int, earliest: int, annotations: list[Annotation]) -> int:
    """Where a passage starts. Its annotations move with it, under whichever reading of their offsets fits best.

    Files count code points or bytes, and some give a passage too large an offset while its annotations have right ones.
    """

    def from_bytes(position: int) -> int:
        return bisect_right(byte_ends, position - offset)

    def relative(annotation: Annotation, convert: Callable[[int], int]) -> list[Range]:
        return [(convert(start), convert(end)) for start, end in annotation.fragments]

    def fitting(reading: tuple[int, Callable[[int], int]]) -> int:
        return sum(quotes(text, relative(each, reading[1]), each.quoted or "") for each in annotations)

    readings = [(offset, lambda position: position - offset)]
    if fitting(readings[0]) < len(annotations):
        byte_ends = list(accumulate(len(character.encode()) for character in text))
        readings += [(offset, from_bytes), (earliest + 1, lambda position: position - earliest - 1)]
    start, convert = max(readings, key=fitting)
    start = start if start >= earliest else earliest + 1
    for annotation in annotations:
        if quotes(text, fragments := relative(annotation, convert), annotation.quoted or ""):
            annotation.fragments = [(start + first, start + last) for first, last in fragments]
    return start


def _infons(element: Element) -> Metadata:
    return dict(element.get("infons") or {})


def _gathered(passage: Element, key: str) -> list[Element]:
    return [item for part in (passage, *passage["sentences"]) for item in part.get(key) or []]


def _to_annotation(element: Element) -> Annotation:
    infons = _infons(element)
    label = str(infons.get("type") or "")
    identifiers = next((infons[key] for key in ("candidates", "identifier", "MESH") if infons.get(key)), "")
    locations = [(int(location["offset"]), int(location["length"])) for location in element.get("locations") or []]
    return Annotation(
        label,
        [(offset, offset + length) for offset, length in locations],
        to_curies(str(identifiers), label),
        id=str(element.get("id") or ""),
        metadata=infons,
        quoted=element.get("text") or "",
    )


def _from_annotation(annotation: Annotation, document: Document) -> Element:
    infons = dict(annotation.metadata)
    if annotation.label and "type" not in infons:
        infons = {"type": annotation.label, **infons}
        if annotation.concepts:
            infons["identifier"] = best = annotation.concepts[0]
            if best in document.concept_names:
                infons["name"] = document.concept_names[best]
        if len(annotation.concepts) > 1:
            infons["candidates"] = "|".join(annotation.concepts)
    keeps_quote = len(annotation.fragments) > 1 and annotation.quoted
    return {
        "id": annotation.id,
        "infons": infons,
        "text": annotation.quoted if keeps_quote else document.text_of(annotation),
        "locations": [{"offset": start, "length": end - start} for start, end in annotation.fragments],
    }


def _to_relation(element: Element, passage: Passage | None) -> Relation:
    infons = _infons(element)
    arguments = [(str(node.get("role") or ""), str(node["refid"])) for node in element.get("nodes") or []]
    return Relation(_relation_label(infons), arguments, str(element.get("id") or ""), infons, passage)


def _relation_label(infons: Metadata) -> str:
    return str(infons.get("type") or infons.get("relation") or "")

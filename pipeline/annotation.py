"""Runs a pipeline over document records: the one conversion to `Doc`, and the one back."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from spacy.language import Language
from spacy.tokens import Doc, Span

from ontorim.components.extensions import concepts
from ontorim.components.gazetteer.component import Gazetteer
from ontorim.components.segmenter.tokenizer import Segmenter
from ontorim.corpora.record import Annotation, Document
from ontorim.ontologies.store import Store

ANNOTATOR = "ontorim"


def to_doc(nlp: Language, document: Document) -> Doc:
    if isinstance(nlp.tokenizer, Segmenter):
        return nlp.tokenizer(document.text, [passage.start for passage in document.leaves()])
    return nlp.make_doc(document.text)


def process(nlp: Language, documents: Iterable[Document], *, workers: int = 1) -> Iterator[tuple[Document, Doc]]:
    """Each record, with its processed `Doc`."""
    waiting: deque[Document] = deque()

    def docs() -> Iterator[Doc]:
        for document in documents:
            waiting.append(document)
            yield to_doc(nlp, document)

    for doc in nlp.pipe(docs(), n_process=workers, batch_size=32):
        yield waiting.popleft(), doc


def annotate(
    nlp: Language, documents: Iterable[Document], *, general: bool | Collection[str] = False, workers: int = 1
) -> Iterator[Document]:
    """Adds entities, matches and sentences to each record. `general` includes all everyday sources, or those named."""
    gazetteers = [component for _, component in nlp.pipeline if isinstance(component, Gazetteer)]
    stores = [
        store
        for each in gazetteers
        for store in each.stores.values()
        if not store.provenance.general or (general if isinstance(general, bool) else store.name in general)
    ]
    for document, doc in process(nlp, documents, workers=workers):
        _add_to_record(document, doc, stores)
        yield document


def _add_to_record(document: Document, doc: Doc, stores: list[Store]) -> None:
    def annotation(span: Span, kind: str) -> Annotation:
        metadata = {"annotator": ANNOTATOR, "kind": kind}
        return Annotation(span.label_, [(span.start_char, span.end_char)], concepts(span), metadata=metadata)

    found = [annotation(entity, "entity") for entity in doc.ents]
    for store in stores:
        matches = [annotation(span, "match") for span in doc.spans[store.name]]
        for concept_id in {concept_id for match in matches for concept_id in match.concepts}:
            document.concept_names.setdefault(concept_id, store.name_of(concept_id))
        found += matches
    # Ontorim's own output gets no second copy of the same annotations. In brat they carry no mark.
    earlier = {
        (each.label, document.ranges_of(each), *each.concepts)
        for each in document.annotations
        if not each.metadata or each.metadata.get("annotator") == ANNOTATOR
    }
    taken = {each.id for each in document.annotations} | {each.id for each in document.relations}
    free_ids = (name for name in map("T{}".format, count(1)) if name not in taken)
    for each in sorted(found, key=lambda each: each.fragments[0][0]):
        if (each.label, document.ranges_of(each), *each.concepts) not in earlier:
            each.id = next(free_ids)
            document.annotations.append(each)
    text = document.text
    ranges = (
        ((sentence.start_char, sentence.end_char) for sentence in doc.sents) if doc.has_annotation("SENT_START") else ()
    )
    document.sentences = [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in ranges
        if text[start:end].strip()
    ]

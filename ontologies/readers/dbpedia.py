"""DBpedia's dumps: labels, redirects, types, categories, object properties, abstracts and links between languages."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..concept import MERGED_INTO, Concept, Edge, Label
from ..identifiers import Prefixes, dbpedia_id, known_curie, split_iri
from .context import Context, language_code
from .files import SourceFile
from .triples import OWL, RDF, RDFS, SKOS, read_triples

_DBO = "http://dbpedia.org/ontology/"
_LABEL, _TYPE, _SAME_AS = RDFS + "label", RDF + "type", OWL + "sameAs"
_RELATIONS = {
    _DBO + "wikiPageRedirects": MERGED_INTO,
    "http://purl.org/dc/terms/subject": "in_category",
    SKOS + "subject": "in_category",
    SKOS + "broader": "is_a",
}
_ABSTRACTS = (RDFS + "comment", _DBO + "abstract", "http://dbpedia.org/property/abstract")
_XREFS = {
    _DBO + name: prefix
    for name, prefix in (("meshId", "MESH"), ("omim", "OMIM"), ("icd10", "ICD10"), ("casNumber", "CAS"))
}
_INFOBOX_PART = re.compile(r".*__\d+")


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    """A dump lists a resource's triples together, so each run of them is one record."""
    context.provenance.general, context.labels_for = True, _labels_from_id
    type_of = lru_cache(100_000)(Prefixes(context.provenance.prefixes).curie)
    relation_of = lru_cache(100_000)(lambda predicate: _RELATIONS.get(predicate) or split_iri(predicate)[1])
    language_of = lru_cache(1_000)(language_code)
    for file in files:
        context.note_release(date[1] if (date := re.match(r"# \w+ (\d{4}-\d\d-\d\d)", file.head)) else "")
        current_iri, concept = "", None
        for subject, predicate, value, language in read_triples(file, context):
            if subject != current_iri:
                if concept:
                    yield concept
                current_iri, concept = subject, Concept(concept_id) if (concept_id := dbpedia_id(subject)) else None
            if concept is None:
                continue
            if language is not None:
                if predicate == _LABEL:
                    concept.labels += _labels(concept.id, value, language_of(language) or _language(concept.id))
                elif predicate in _ABSTRACTS and language == _language(concept.id):
                    concept.definition = value
                elif predicate in _XREFS:
                    concept.xrefs.append(f"{_XREFS[predicate]}:{''.join(value.split())}")
            elif predicate == _TYPE:
                concept.types.append(type_of(value))
            elif predicate == _SAME_AS:
                yield from _same_as(concept, value)
            elif target := dbpedia_id(value):
                relation = relation_of(predicate)
                if relation == MERGED_INTO and target[:3] != concept.id[:3]:  # an article that leads to a category
                    relation = "in_category"
                elif relation == MERGED_INTO:
                    yield Concept(target)
                concept.edges.append(Edge(relation, target))
        if concept:
            yield concept


def _same_as(concept: Concept, iri: str) -> Iterator[Concept]:
    """A Spanish resource becomes part of its English one. Links to anything else are cross-references."""
    other = dbpedia_id(iri)
    if other and {_language(other), _language(concept.id)} == {"en", "es"}:
        english, spanish = sorted((other, concept.id), key=_language)
        yield Concept(english)
        yield Concept(spanish, edges=[Edge(MERGED_INTO, english)])
    else:
        concept.xrefs.append(known_curie(iri) or iri)


def _language(concept_id: str) -> str:
    return concept_id[4 : concept_id.index(":")] or "en"


def _labels_from_id(concept_id: str) -> list[Label]:
    """A resource is named after its article's title. `X__Y__1` is part of an infobox, and has no name."""
    if _INFOBOX_PART.fullmatch(concept_id):
        return []
    return _labels(concept_id, concept_id.partition(":")[2].replace("_", " "), _language(concept_id))


def _labels(concept_id: str, title: str, language: str) -> list[Label]:
    """Text says `test` where the title is `Test (assessment)`. A category's name is not its members'."""
    if concept_id.startswith("dbc"):
        return [Label(title, "broad", language)]
    if title.endswith(")") and " (" in title and not title.endswith(("(disambiguation)", "(desambiguación)")):
        return [Label(title, "name", language), Label(title.rpartition(" (")[0], "unscoped", language)]
    return [Label(title, "name", language)]

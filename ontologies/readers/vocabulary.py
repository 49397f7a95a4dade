"""OWL, SKOS and RDFS: what their triples say about concepts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..concept import MERGED_INTO, Addition, Concept, Edge, Label, Record
from ..identifiers import Prefixes, split_iri
from .context import Context, language_code
from .files import SourceFile
from .obo import relation_name
from .triples import OWL, RDF, RDFS, SKOS, Triple, declared_prefixes, read_triples

OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
DEFINITION, EDGE = OBO + "IAO_0000115", "edge "
"""A predicate that starts with `EDGE` stands for a restriction on the property that follows."""

_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_TYPE, _SUBCLASS = RDF + "type", RDFS + "subClassOf"
_SCOPES = {
    RDFS + "label": "name",
    **{skos + "prefLabel": "name" for skos in (SKOS, _SKOS_XL)},
    **{skos + "altLabel": "exact" for skos in (SKOS, _SKOS_XL)},
    **{skos + "hiddenLabel": "unscoped" for skos in (SKOS, _SKOS_XL)},
    **{f"{OBO_IN_OWL}has{scope}Synonym": scope.lower() for scope in ("Exact", "Narrow", "Broad", "Related")},
    OBO + "IAO_0000118": "unscoped",  # "alternative label"
    "http://www.ebi.ac.uk/efo/alternative_term": "unscoped",
    "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#P90": "unscoped",
}
_DEFINITIONS = (DEFINITION, SKOS + "definition")
_NOTES = (SKOS + "scopeNote", RDFS + "comment", "http://purl.org/dc/terms/description")
_RELATIONS = {_SUBCLASS: "is_a", SKOS + "broader": "is_a", SKOS + "related": "related"}
_XREFS = (OBO_IN_OWL + "hasDbXref", SKOS + "exactMatch", SKOS + "closeMatch", OWL + "sameAs")
_CLASSES = (OWL + "Class", RDFS + "Class", SKOS + "Concept", OWL + "DeprecatedClass")
_NO_CONCEPT = re.compile(r"#(\w*Property|Ontology|Datatype|ConceptScheme|(Ordered)?Collection|Label|Axiom)$")
_REPLACED_BY, _OBSOLESCENCE_REASON, _TERMS_MERGED = OBO + "IAO_0100001", OBO + "IAO_0000231", "IAO:0000227"


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    """The files make one graph, but each has its own blank nodes."""

    def triples() -> Iterator[Triple]:
        yield from read_triples(files[0], context)
        for number, file in enumerate(files[1:]):
            for subject, predicate, value, language in read_triples(file, context):
                is_blank = language is None and value.startswith("_:")
                yield (
                    subject + f" {number}" * subject.startswith("_:"),
                    predicate,
                    value + f" {number}" * is_blank,
                    language,
                )

    declared = {namespace: prefix for file in files for namespace, prefix in declared_prefixes(file).items()}
    return Vocabulary(context, declared).records(triples())


class Vocabulary:
    """Triples come in any order. Most are passed on at once; those that need others wait for the end."""

    def __init__(self, context: Context, declared: dict[str, str]) -> None:
        self._context, self._curie = context, Prefixes(context.provenance.prefixes, declared).curie
        self._classes: dict[str, None] = {}
        self._others: set[str] = set()  # properties, schemes and the like
        self._labels: defaultdict[str, list[Triple]] = defaultdict(list)
        self._notes: dict[str, tuple[tuple[bool, bool], str]] = {}
        self._parts: dict[tuple[str, str], str] = {}  # of restrictions, SKOS-XL labels and properties
        self._waiting: list[tuple[str, str, str]] = []
        self._merged: set[str] = set()
        self._is_obo = False

    def records(self, triples: Iterable[Triple]) -> Iterator[Record]:
        for triple in triples:
            if record := self._take(triple):
                yield record
        named = [iri for iri in self._labels if iri not in self._classes and not self._is_obo]
        concepts = {iri: None for iri in (*self._classes, *named) if iri not in self._others}
        for iri in concepts:
            labels = [label for triple in self._labels.get(iri, ()) if (label := self._label(triple))]
            yield Concept(self._curie(iri), labels, self._notes[iri][1] if iri in self._notes else "")
        for subject, predicate, value in self._waiting:
            if subject in concepts and (record := self._resolve(subject, predicate, value, value in concepts)):
                yield record

    def _take(self, triple: Triple) -> Record | None:
        subject, predicate, value, language = triple
        if predicate in (OWL + "onProperty", OWL + "someValuesFrom", OBO_IN_OWL + "shorthand"):
            self._parts[subject, predicate] = value
        elif predicate == _SKOS_XL + "literalForm":
            self._parts[subject, predicate], self._parts[subject, "language"] = value, language or ""
        elif subject.startswith("_:"):
            return None
        elif predicate in _SCOPES:
            self._labels[subject].append(triple)
        elif predicate in _DEFINITIONS or (predicate in _NOTES and not subject.startswith(OBO)):
            rank = (predicate not in _DEFINITIONS, language_code(language or "en") != "en")
            if language is not None and (subject not in self._notes or rank < self._notes[subject][0]):
                self._notes[subject] = rank, value.strip()
        elif predicate == _TYPE and value in _CLASSES:
            self._declare(subject)
            return Addition(self._curie(subject), obsolete=True) if value == OWL + "DeprecatedClass" else None
        elif predicate == _TYPE and _NO_CONCEPT.search(value):
            self._others.add(subject)
            self._is_obo |= value == OWL + "Ontology" and subject.startswith(OBO)
        elif predicate in (OWL + "versionIRI", OWL + "versionInfo"):
            self._context.note_release(value.removeprefix(OBO))
        elif predicate == _OBSOLESCENCE_REASON:
            if self._curie(value) == _TERMS_MERGED:
                self._merged.add(subject)
        elif predicate in _RELATIONS and language is None and not value.startswith("_:"):
            self._declare(subject)
            if not (value == OWL + "Thing" and subject.startswith(OBO)):  # an OBO file leaves that unsaid
                return Addition(self._curie(subject), edges=[Edge(_RELATIONS[predicate], self._curie(value))])
        elif predicate == SKOS + "narrower" and language is None:
            return Addition(self._curie(value), edges=[Edge("is_a", self._curie(subject))])
        elif predicate in _XREFS:
            is_written = language is not None or predicate == _XREFS[0]
            return Addition(self._curie(subject), xrefs=["".join(value.split()) if is_written else self._curie(value)])
        elif predicate == OBO_IN_OWL + "hasAlternativeId":
            return Addition(self._curie(subject), former_ids=[value])
        elif predicate == OBO_IN_OWL + "hasOBONamespace":
            return Addition(self._curie(subject), types=[value])
        elif predicate == OWL + "deprecated":
            return Addition(self._curie(subject), obsolete=value.lower() in ("true", "1"))
        elif language is None or predicate == _REPLACED_BY:
            self._waiting.append((subject, predicate, value))
        return None

    def _declare(self, iri: str) -> None:
        if not iri.startswith((OWL, RDFS, OBO_IN_OWL)):
            self._classes[iri] = None

    def _label(self, triple: Triple) -> Label | None:
        _, predicate, text, language = triple
        if language is None:  # SKOS-XL
            text, language = self._parts.get((text, _SKOS_XL + "literalForm"), ""), self._parts.get((text, "language"))
        # OBO leaves English untagged. Elsewhere an untagged label matches in any language.
        code = language_code(language or "") or ("en" if self._is_obo or triple[0].startswith(OBO) else "")
        return Label(text.strip(), _SCOPES[predicate], code) if text.strip() else None

    def _resolve(self, subject: str, predicate: str, value: str, leads_to_concept: bool) -> Record | None:
        if predicate == _SUBCLASS:
            predicate = EDGE + self._parts.get((value, OWL + "onProperty"), "_:")
            value = self._parts.get((value, OWL + "someValuesFrom"), "_:")
        if value.startswith("_:") or predicate.startswith(EDGE + "_:"):
            return None
        if predicate.startswith(EDGE):
            relation = self._relation(predicate.removeprefix(EDGE))
        elif predicate == _REPLACED_BY:
            relation = MERGED_INTO if subject in self._merged else "replaced_by"
        elif (predicate, OBO_IN_OWL + "shorthand") in self._parts and value.startswith(OBO):  # `never_in_taxon`
            relation = self._relation(predicate)
        elif not leads_to_concept or subject.startswith(OBO) or predicate.startswith((OWL, SKOS)):
            return None
        else:
            relation = "instance_of" if predicate == _TYPE else self._relation(predicate)
        return Addition(self._curie(subject), edges=[Edge(relation, self._curie(value))])

    def _relation(self, iri: str) -> str:
        """As an OBO file would call it."""
        if shorthand := self._parts.get((iri, OBO_IN_OWL + "shorthand")):
            return shorthand
        if not iri.startswith(OBO) or "#" in iri:
            return split_iri(iri)[1]
        names = [text for _, predicate, text, _ in self._labels.get(iri, ()) if predicate == RDFS + "label"]
        return relation_name(names[0]) if names else self._curie(iri)

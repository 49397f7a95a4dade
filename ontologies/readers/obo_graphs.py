"""OBO Graphs JSON. It is OWL in another syntax, so it is read as the triples that it stands for."""

from collections.abc import Iterator, Sequence
from typing import Any

import ijson

from ..concept import Record
from .context import Context
from .files import SourceFile
from .triples import OWL, RDF, RDFS, Triple
from .vocabulary import DEFINITION, EDGE, OBO, OBO_IN_OWL, Vocabulary

_TYPES = {"CLASS": "Class", "PROPERTY": "ObjectProperty", "INDIVIDUAL": "NamedIndividual"}


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    for file in files:
        try:
            yield from Vocabulary(context, {}).records(_triples(file, context))
        except ijson.JSONError as error:
            raise ValueError(f"broken JSON, or cut short: {str(error).splitlines()[0]}") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"not OBO Graphs JSON: a node or an edge is malformed ({error})") from error


def _triples(file: SourceFile, context: Context) -> Iterator[Triple]:
    def items(path: str) -> Iterator[Any]:
        with context.open_unmarked(file) as binary:
            yield from ijson.items(binary, f"graphs.item.{path}")

    yield OBO, RDF + "type", OWL + "Ontology", None
    yield OBO, OWL + "versionInfo", next(items("meta.version"), ""), ""
    for node in items("nodes.item"):
        iri, meta = node["id"], node.get("meta") or {}
        yield (
            iri,
            RDF + "type",
            OWL + _TYPES[node.get("type", "PROPERTY" if "#" in iri or "lbl" not in node else "CLASS")],
            None,
        )
        yield iri, RDFS + "label", node.get("lbl", ""), ""
        yield iri, DEFINITION, meta.get("definition", {}).get("val", ""), ""
        yield iri, OWL + "deprecated", str(meta.get("deprecated")), ""
        for synonym in meta.get("synonyms", ()):
            yield iri, OBO_IN_OWL + synonym.get("pred", "hasRelatedSynonym"), synonym["val"], ""
        for xref in meta.get("xrefs", ()):
            yield iri, OBO_IN_OWL + "hasDbXref", xref["val"], ""
        for value in meta.get("basicPropertyValues", ()):
            text = str(value.get("val", ""))
            yield iri, value["pred"], text, None if text.startswith("http") else ""
    for edge in items("edges.item"):
        yield edge["sub"], RDFS + "subClassOf" if edge["pred"] == "is_a" else EDGE + edge["pred"], edge["obj"], None

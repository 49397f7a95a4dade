"""Mondo and the Disease Ontology as INDRA keeps them: a JSON list of terms."""

import json
from collections.abc import Iterator
from typing import IO

from ontorim.ontologies.concept import Concept, Edge, Label

_NOT_EDGES = {"excluded_subClassOf", "seeAlso", "should_conform_to", "never_in_taxon"}


def read_disease_table(file: IO[str], prefix: str) -> Iterator[Concept]:
    def curie(code: str) -> str:
        return code if ":" in code else f"{prefix}:{code}"

    for term in json.load(file):
        yield Concept(
            curie(term["id"]),
            [Label(term["name"]), *(Label(text, "unscoped") for text in term.get("synonyms", []))],
            edges=[
                Edge(relation, curie(target))
                for relation, targets in term.get("relations", {}).items()
                if relation not in _NOT_EDGES
                for target in targets
            ],
            xrefs=[f"{xref['namespace']}:{xref['id']}" for xref in term.get("xrefs", [])],
            former_ids=[curie(code) for code in term.get("alt_ids", [])],
        )

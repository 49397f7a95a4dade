"""The tables behind the bundled MeSH, Mondo and HGNC."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import IO

from ..concept import Concept, Edge, Label

_MESH_CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}
_NOT_EDGES = {"excluded_subClassOf", "seeAlso", "should_conform_to", "never_in_taxon"}


def read_mesh_descriptors(lines: Iterable[str]) -> Iterator[Concept]:
    rows = list(csv.reader(lines, delimiter="\t"))
    at_tree_number = {number: f"MESH:{row[0]}" for row in rows for number in _parts(row[3], "|")}
    for code, name, synonyms, tree_numbers, taxa in rows:
        numbers = _parts(tree_numbers, "|")
        yield Concept(
            f"MESH:{code}",
            _mesh_labels(name, synonyms),
            edges=[Edge("is_a", at_tree_number[number.rpartition(".")[0]]) for number in numbers if "." in number],
            xrefs=[f"NCBITaxon:{taxon}" for taxon in _parts(taxa, "|")],
            types=[_MESH_CATEGORIES[number[0]] for number in numbers],
        )


def read_mesh_supplements(lines: Iterable[str]) -> Iterator[Concept]:
    for code, name, synonyms, descriptors in csv.reader(lines, delimiter="\t"):
        edges = [Edge("mapped_to", f"MESH:{descriptor}") for descriptor in _parts(descriptors, ",")]
        yield Concept(f"MESH:{code}", _mesh_labels(name, synonyms), edges=edges)


def read_disease_table(file: IO[str], prefix: str) -> Iterator[Concept]:
    """Mondo or the Disease Ontology, as a JSON list of terms."""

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


def read_hgnc(lines: Iterable[str]) -> Iterator[Concept]:
    for gene in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        if gene["Status"] != "Approved":
            continue
        aliases = _parts(gene["Alias symbols"], ",") + _parts(gene["Previous symbols"], ",")
        yield Concept(
            gene["HGNC ID"],
            [
                Label(gene["Approved symbol"], cased=True),
                Label(gene["Approved name"], "exact"),
                # In running text, `P` and `II` are hardly ever the genes that once had those symbols.
                *(Label(alias, "unscoped" if len(alias) > 2 else "related", cased=True) for alias in aliases),
            ],
            xrefs=[f"NCBIGene:{code}" for code in _parts(gene["NCBI Gene ID(supplied by NCBI)"], ",")]
            + [f"UniProtKB:{code}" for code in _parts(gene["UniProt ID(supplied by UniProt)"], ",")],
            types=[gene["Locus type"]],
        )


def _mesh_labels(name: str, synonyms: str) -> list[Label]:
    return [Label(name), *(Label(text, "exact") for text in _parts(synonyms, "|"))]


def _parts(value: str, separator: str) -> list[str]:
    return [part.strip() for part in value.split(separator) if part.strip()]

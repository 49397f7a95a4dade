"""Builds the bundled sources: `python -m ontorim.recipes.sources ONTOLOGIES -o ontologies/bundled`.

Only ids, names, edges and cross-references are kept. NOTICE names the files that ONTOLOGIES must hold.
"""

import argparse
import gzip
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ontorim.ontologies.bundles import write_bundle
from ontorim.ontologies.compiler import to_columns
from ontorim.ontologies.concept import Addition, Concept, Label, Provenance, Record
from ontorim.ontologies.normaliser import is_acronym, label_key
from ontorim.ontologies.readers.context import Context
from ontorim.ontologies.readers.files import files_in
from ontorim.ontologies.readers.formats import read_records, recognise

from .disease_tables import read_disease_table

# Pointers between words rather than meanings, and the like, would take a third more room.
_WORDNET_RELATIONS = frozenset(
    "is_a instance_of member_of substance_of part_of entails causes topic pertains_to similar_to".split()
)


def lend_disease_names(mesh: list[Concept], lenders: dict[str, list[Concept]]) -> None:
    """Gives MeSH the everyday names of terms with a single MeSH cross-reference.

    A name that MeSH has already keeps its meaning there. Acronyms stay out: they have no scope in these tables, and
    most mean several things.
    """
    by_id = {concept.id: concept for concept in mesh}
    taken = {label_key(label.text) for concept in mesh for label in concept.labels}
    for origin, terms in lenders.items():
        for term in terms:
            targets = {xref for xref in term.xrefs if xref.startswith("MESH:")}
            if len(targets) == 1 and (concept := by_id.get(targets.pop())):
                concept.labels += [
                    Label(label.text, "exact" if label.scope == "name" else "unscoped", origin=origin)
                    for label in term.labels
                    if label.scope != "related" and label_key(label.text) not in taken and not is_acronym(label.text)
                ]


def demote_everyday_synonyms(diseases: list[Concept], wordnet: list[Concept]) -> None:
    """The disease tables have lost their synonyms' scopes and some capitals: `skin`, `fed`, `men`.

    A one-word synonym that WordNet knows, but never as a state such as an illness, is marked as merely related.
    So is one too short to mean this disease by itself: `BP`, `Mes`.
    """
    states: set[str] = set()
    others: set[str] = set()
    for synset in wordnet:
        words = {label.text.lower() for label in synset.labels if label.language == "en" and label.text.isalpha()}
        (states if synset.types == ["noun.state"] else others).update(words)
    everyday = others - states

    def is_ambiguous(text: str) -> bool:
        return len(text) < 3 or (len(text) == 3 and text.istitle()) or (text.lower() in everyday and not text.isupper())

    for term in diseases:
        term.labels = [
            label._replace(scope="related") if label.scope == "unscoped" and is_ambiguous(label.text) else label
            for label in term.labels
        ]


def read_sources(folder: Path) -> dict[str, tuple[Sequence[Record], Provenance]]:
    def read(*names: str) -> tuple[list[Record], Provenance]:
        context = Context("")
        with ExitStack() as archives:
            found = [pair for name in names for pair in recognise(files_in(folder / name, archives), name)]
            records = list(read_records(found, context))
        for concept in _concepts(records):
            concept.definition = ""
        return records, context.provenance

    def diseases(name: str, prefix: str) -> list[Concept]:
        with gzip.open(folder / name, "rt", encoding="utf-8") as file:
            return list(read_disease_table(file, prefix))

    wordnet, wordnet_provenance = read("wordnet/princeton-wordnet-3.0.tar.xz", "wordnet/wn-data-spa.tab")
    for addition in (record for record in wordnet if isinstance(record, Addition)):
        addition.edges = [edge for edge in addition.edges if edge.relation in _WORDNET_RELATIONS]
    mondo, doid = diseases("obo/mondo-table.json.gz", "MONDO"), diseases("obo/doid-table.json.gz", "DOID")
    demote_everyday_synonyms(mondo + doid, _concepts(wordnet))
    mesh, mesh_provenance = read("mesh/mesh_id_label_mappings.tsv.gz", "mesh/mesh_supp_id_label_mappings.tsv.gz")
    lend_disease_names(_concepts(mesh), {"doid": doid, "mondo": mondo})
    return {
        "mesh": (mesh, replace(mesh_provenance, release="2024")),
        "go": read("go/go-basic.obo.gz"),
        "mondo": (mondo, Provenance("as in INDRA 1.24.0")),
        "hgnc": (read("obo/hgnc.tsv.gz")[0], Provenance("2024")),
        "wordnet": (wordnet, replace(wordnet_provenance, release="3.0, Spanish MCR 3.0")),
    }


def _concepts(records: Sequence[Record]) -> list[Concept]:
    return [record for record in records if type(record) is Concept]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ontologies", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    for name, (records, provenance) in read_sources(arguments.ontologies).items():
        write_bundle(*to_columns(records, provenance), arguments.output / f"{name}.xz")


if __name__ == "__main__":
    main()

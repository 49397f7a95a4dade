"""Builds the bundled sources: `python -m ontorim.recipes.sources ONTOLOGIES -o ontologies/bundled`.

Only ids, names, edges and cross-references are kept. NOTICE names the files that ONTOLOGIES must hold.
"""

import argparse
import gzip
import lzma
import tarfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ontorim.ontologies.arrays import pack
from ontorim.ontologies.compiler import to_columns
from ontorim.ontologies.concept import Concept, Label, Provenance
from ontorim.ontologies.normaliser import is_acronym, label_key
from ontorim.ontologies.readers import read_concepts, tables
from ontorim.ontologies.readers.wordnet import read_wndb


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


def read_sources(folder: Path) -> dict[str, tuple[Iterable[Concept], Provenance]]:
    def text(name: str) -> IO[str]:
        return gzip.open(folder / name, "rt", encoding="utf-8")

    with tarfile.open(folder / "wordnet/princeton-wordnet-3.0.tar.xz") as archive:
        files = {Path(member.name).name: file.read() for member in archive if (file := archive.extractfile(member))}
    spanish = (folder / "wordnet/wn-data-spa.tab").read_text(encoding="utf-8").splitlines()
    wordnet = read_wndb(lambda name: files[name].decode().splitlines(), spanish, "es")

    mondo = list(tables.read_disease_table(text("obo/mondo-table.json.gz"), "MONDO"))
    doid = list(tables.read_disease_table(text("obo/doid-table.json.gz"), "DOID"))
    demote_everyday_synonyms(mondo + doid, wordnet)
    mesh = [
        *tables.read_mesh_descriptors(text("mesh/mesh_id_label_mappings.tsv.gz")),
        *tables.read_mesh_supplements(text("mesh/mesh_supp_id_label_mappings.tsv.gz")),
    ]
    lend_disease_names(mesh, {"doid": doid, "mondo": mondo})

    go_provenance = Provenance()
    go = list(read_concepts(folder / "go/go-basic.obo.gz", "go", go_provenance))
    for term in go:
        term.definition = ""

    return {
        "mesh": (mesh, Provenance("2024")),
        "go": (go, go_provenance),
        "mondo": (mondo, Provenance("as in INDRA 1.24.0")),
        "hgnc": (tables.read_hgnc(text("obo/hgnc.tsv.gz")), Provenance("2024")),
        "wordnet": (wordnet, Provenance("3.0, Spanish MCR 3.0", general=True)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ontologies", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    for name, (concepts, provenance) in read_sources(arguments.ontologies).items():
        columns = pack(*to_columns(concepts, provenance))
        (arguments.output / f"{name}.xz").write_bytes(lzma.compress(columns, preset=9 | lzma.PRESET_EXTREME))


if __name__ == "__main__":
    main()

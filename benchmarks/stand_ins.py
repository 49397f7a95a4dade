"""Writes what is at hand of ConceptNet, DBpedia and UMLS in their publishers' formats. None is the real release."""

import ast
import csv
import gzip
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path

from ontorim.ontologies.catalog import add_source, open_source
from ontorim.ontologies.concept import Concept
from ontorim.recipes.disease_tables import read_disease_table

RESOURCE, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def _rows(path: Path) -> Iterator[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", errors="replace") as lines:
        yield from (row for line in lines if len(row := line.rstrip("\n").split("\t")) == 3)


def _members(path: Path) -> dict[str, str]:
    with tarfile.open(path) as archive:
        return {member.name: file.read().decode() for member in archive if (file := archive.extractfile(member))}


def conceptnet_lines(folder: Path) -> Iterator[str]:
    """ConceptNet 4, two benchmarks' subgraphs, and saved pages of the web API."""

    def node(text: str) -> str:
        return "/c/en/" + "_".join(text.lower().replace("/", " ").split())

    edges = [
        ("/r/" + "Not" * (details["freq"] < 0) + details["rel"], node(start), node(end))
        for start, end, literal in _rows(folder / "conceptnet4_en.graph.gz")
        if (details := ast.literal_eval(literal))
    ]
    edges += [(f"/r/{name}", node(start), node(end)) for start, name, end in _rows(folder / "ckbc_train100k.txt.gz")]
    for page in _members(folder / "api-responses.tar.xz").values():
        edges += [
            tuple(edge[part]["@id"] for part in ("rel", "start", "end")) for edge in json.loads(page).get("edges", ())
        ]
    spelled = {relation.rpartition("/")[2].lower(): relation for relation, _, _ in edges}
    for start, name, end in _rows(folder / "twc_conceptnet_subgraph.txt.gz"):
        edges.append((spelled.get(name, f"/r/{name}"), node(start), node(end)))
    for relation, start, end in edges:
        yield f"/a/[{relation}/,{start}/,{end}/]\t{relation}\t{start}\t{end}\t{{}}\n"


def dbpedia_lines(folder: Path) -> Iterator[str]:
    """The tables of eight classes, and the DB111K and DBP-5L benchmarks."""

    def triple(subject: str, predicate: str, value: str) -> str:
        target = f"<{value}>" if value.startswith("http") else json.dumps(value) + "@en"
        return f"<{subject}> <{predicate}> {target} .\n"

    for path in sorted(folder.glob("tables/*.csv.gz")):
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            _, properties, _, _, *rows = csv.reader(file)
        for subject, *cells in rows:
            yield triple(subject, TYPE, DBO + path.name.partition(".")[0])
            for predicate, cell in zip(properties[1:], cells, strict=False):
                for value in cell.strip("{}").split("|"):
                    if value.startswith(RESOURCE) or (predicate == DBO + "meshId" and value != "NULL"):
                        yield triple(subject, predicate, value)
    for name, _, kind in _rows(folder / "graphs/db111k_InsType.txt.gz"):
        yield triple(RESOURCE + name, TYPE, DBO + kind.title().replace("_", ""))
    for start, name, end in _rows(folder / "graphs/db111k_insnet_test.txt.gz"):
        yield triple(RESOURCE + start, DBO + name, RESOURCE + end)
    files = {
        name: text.replace("\r", "").split("\n")
        for name, text in _members(folder / "graphs/dbp5l-en-es.tar.xz").items()
    }
    for name in (name for name in files if name.startswith("kg/")):
        entities = files[f"entity/{name[3:5]}.tsv"]
        for start, relation, end in (map(int, line.split()) for line in files[name] if line):
            yield triple(entities[start], files["relations.txt"][relation], entities[end])
    for spanish, english in (map(float, line.split()) for line in files["seed_alignlinks/es-en.tsv"] if line):
        same_as = "http://www.w3.org/2002/07/owl#sameAs"
        yield triple(files["entity/es.tsv"][int(spanish)], same_as, files["entity/en.tsv"][int(english)])


def write_umls(ontologies: Path, folder: Path) -> None:
    """Each term of HPO, Mondo and the Disease Ontology that has one UMLS cross-reference lends it its names.

    HPO's terms are typed as findings and the others as diseases, by rule.
    """
    with gzip.open(ontologies / "obo/mondo-table.json.gz", "rt", encoding="utf-8") as file:
        lenders: dict[str, list[Concept]] = {"MONDO": list(read_disease_table(file, "MONDO"))}
    lenders["DOID"] = list(open_source(ontologies / "obo/doid.obo.gz"))
    lenders["HPO"] = list(add_source([ontologies / "obo/hp.obo.gz", ontologies / "obo/hp-es.babelon.tsv.gz"]))
    tables: dict[str, list[str]] = {name: [] for name in ("MRCONSO", "MRREL", "MRSTY", "MRDEF")}
    for vocabulary, terms in lenders.items():
        xrefs = {term.id: [xref.partition(":")[2] for xref in term.xrefs if xref.startswith("UMLS")] for term in terms}
        cuis = {term_id: found[0] for term_id, found in xrefs.items() if len(found) == 1}
        kind = "T033|A2.2|Finding" if vocabulary == "HPO" else "T047|B2.2.1.2.1|Disease or Syndrome"
        for term in (term for term in terms if term.id in cuis):
            cui, suppress = cuis[term.id], "O" if term.obsolete else "N"
            for text, scope, language, *_ in term.labels:
                if scope in ("name", "exact", "unscoped") and "|" not in text:
                    status = f"{'SPA' if language == 'es' else 'ENG'}|{'P' if scope == 'name' else 'S'}"
                    tables["MRCONSO"].append(
                        f"{cui}|{status}||PF||Y|||||{vocabulary}|PT|{term.id}|{text}|0|{suppress}||"
                    )
            tables["MRSTY"].append(f"{cui}|{kind}|||")
            if definition := " ".join(term.definition.replace("|", " ").split()):
                tables["MRDEF"].append(f"{cui}||||{vocabulary}|{definition}|{suppress}||")
            for parent in (cuis[target] for relation, target in term.edges if relation == "is_a" and target in cuis):
                for first, relation, second, label in (
                    (cui, "PAR", parent, "inverse_isa"),
                    (parent, "CHD", cui, "isa"),
                ):
                    tables["MRREL"].append(f"{first}|||{relation}|{second}|||{label}|||{vocabulary}|{vocabulary}|||N||")
    folder.mkdir(exist_ok=True)
    for name, rows in tables.items():
        (folder / f"{name}.RRF").write_text("\n".join(sorted(rows)) + "\n", encoding="utf-8")

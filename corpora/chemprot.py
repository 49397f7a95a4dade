"""ChemProt, and DrugProt after it: tables of abstracts, entities and relations, without headers."""

from collections.abc import Iterator
from pathlib import Path

from .record import Annotation, Document, Passage, Relation, quotes
from .text import tab_separated


def is_chemprot(path: Path) -> bool:
    return path.name.endswith(("abstracts.tsv", "abstracs.tsv"))


def chemprot_files(abstracts: Path) -> list[Path]:
    """The abstracts, the entities and the relations: those that the task scores, if it has a table of them."""
    stem = abstracts.name.rpartition("abstrac")[0]  # DrugProt spells it `abstracs`
    entities, *relations = (
        abstracts.with_name(f"{stem}{kind}.tsv") for kind in ("entities", "gold_standard", "relations")
    )
    return [abstracts, entities, next((path for path in relations if path.exists()), relations[0])]


def read_chemprot(path: Path, name: str, encoding: str) -> Iterator[Document]:
    """Offsets run over the title, one character, and the abstract."""
    abstracts, entities, relations = chemprot_files(path)
    documents: dict[str, Document] = {}

    def rows(table: Path, width: int) -> Iterator[list[str]]:
        for number, fields in tab_separated(table, encoding, width) if table.exists() else ():
            if table != abstracts and fields[0] not in documents:
                raise ValueError(f"line {number} of {table.name}: there is no abstract {fields[0]}")
            if table == entities and not (fields[3] + fields[4]).isdecimal():
                raise ValueError(f"line {number} of {table.name}: the fourth and fifth fields must be offsets")
            yield fields

    for pmid, title, abstract, *_ in rows(abstracts, 3):
        text = f"{title} {abstract}"
        passages = [Passage(0, len(title), {"type": "title"}), Passage(len(title) + 1, len(text), {"type": "abstract"})]
        documents[pmid] = Document(pmid, text, passages)
    for pmid, mark, label, start, end, quoted, *_ in rows(entities, 6):
        fragments = [(int(start), int(end))]
        placed = quotes(documents[pmid].text, fragments, quoted)
        documents[pmid].annotations.append(Annotation(label, fragments, id=mark, quoted=quoted, placed=placed))
    for pmid, label, *_, first, second in rows(relations, 4):
        arguments = [(role, mark.strip()) for role, _, mark in (each.partition(":") for each in (first, second))]
        documents[pmid].relations.append(Relation(label, arguments, f"R{len(documents[pmid].relations) + 1}"))
    yield from documents.values()

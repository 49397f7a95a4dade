"""A list of edges in CSV or TSV: an origin, a target and, unless all are `is_a`, a relation."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..concept import Addition, Concept, Edge, Label
from ..identifiers import known_curie
from . import term_list
from .context import Context
from .files import SourceFile
from .spreadsheet import SEPARATORS, cells_of, checked_lines, early_lines, rows

_COLUMN_NAMES = {
    "origin": "source subject child from head origin node node1 origen hijo sujeto",
    "relation": "relation relationship predicate edge property rel type relacion relación",
    "target": "target object parent to tail destination broader isa node2 destino padre objeto",
}
_COLUMNS = {name: column for column, names in _COLUMN_NAMES.items() for name in names.split()}
_IS_A = ("", "isa", "subclassof", "rdfssubclassof", "broader", "skosbroader", "parent", "hasparent", "childof")


def find_header(lines: Iterable[str]) -> tuple[int, str, list[str]] | None:
    """The line, separator and columns of a header that names both ends. None if a term list's header comes first."""
    for number, line in early_lines(lines):
        for separator in SEPARATORS:
            cells = cells_of(line, separator)
            if len(cells) > 1 and "label" in term_list.columns_of(cells):
                return None
            if {"origin", "target"} <= set(columns := _columns(cells)):
                return number, separator, columns
    return None


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    """A cell is an id or a label of a concept of the other files; or else, unless it is a CURIE, a new concept."""
    known = context.known_spellings()

    def node(cell: str, number: int) -> Iterator[Concept]:
        if cell.lower() not in known:
            concept_id = known_curie(cell) or term_list.curie(cell, context.name)
            is_name = concept_id != cell and "://" not in cell
            if is_name and concept_id.lower() not in known:
                yield Concept(concept_id, [Label(cell.replace("_", " "), "name", "")])
                known[concept_id.lower()] = concept_id
            known[cell.lower()] = known.get(concept_id.lower(), concept_id)
        if not known[cell.lower()]:
            raise ValueError(f"line {number}: several concepts are called {cell!r}; give the id of one")

    declared = set(known.values())
    for file in files:
        line, separator, columns = find_header(checked_lines(file, context)) or (0, "", [])
        for number, cells in rows(checked_lines(file, context), separator, after=line):
            if len(cells) > len(columns):
                raise ValueError(f"line {number} has more cells than the header; quote any value with the separator")
            row = dict(reversed(list(zip(columns, cells, strict=False))))
            if not row.get("origin"):
                raise ValueError(f"line {number} lacks the start of its edge")
            if _columns(cells) == columns:  # as in joined files
                continue
            for cell in filter(None, (row["origin"], row.get("target"))):  # a root has no parent
                for concept in node(cell, number):
                    declared.add(concept.id)
                    yield concept
            if (origin := known[row["origin"].lower()]) not in declared:
                context.skip_line(number, f"no other file names a concept {origin}")
            elif row.get("target"):
                relation = row.get("relation", "")
                relation = "is_a" if _letters(relation) in _IS_A else "_".join(relation.split())
                yield Addition(origin, edges=[Edge(relation, known[row["target"].lower()])])


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _columns(cells: list[str]) -> list[str]:
    """`id` is the origin unless another column is: then it is the edge's own."""
    columns = [_COLUMNS.get(re.sub("(id|code|name|s)$", "", _letters(cell)), "") for cell in cells]
    if "origin" in columns:
        return columns
    return ["origin" if _letters(cell) == "id" else column for cell, column in zip(cells, columns, strict=True)]

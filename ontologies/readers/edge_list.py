"""A list of edges in CSV or TSV: an origin, a target and, unless all are `is_a`, a relation."""

import re
from collections.abc import Iterator, Sequence

from ..concept import Addition, Concept, Edge, Label
from . import term_list
from .context import Context
from .files import SourceFile
from .spreadsheet import checked_lines, find_header, rows

_COLUMN_NAMES = {
    "origin": "source subject child from head origin node origen hijo sujeto",
    "relation": "relation relationship predicate edge property rel type relacion relación",
    "target": "target object parent to tail destination broader isa destino padre objeto",
}
_COLUMNS = {name: column for column, names in _COLUMN_NAMES.items() for name in names.split()}
_IS_A = ("", "isa", "subclassof", "rdfssubclassof", "broader", "skosbroader", "parent", "hasparent", "childof")


def is_edge_list(start: str) -> bool:
    """A header names both ends, and no label: a term list may have a `source` and a `parent` too."""
    header = find_header(start.splitlines(), ("origin", "target"), _column)
    return header is not None and "label" not in header[2]


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    """A node that no other file names is named after its cell, unless that holds a CURIE."""
    names: dict[str, str] = {}
    for file in files:
        header = find_header(checked_lines(file, context), ("origin", "target"), _column)
        assert header
        line, separator, columns = header
        for number, cells in rows(checked_lines(file, context), separator, after=line):
            if len(cells) > len(columns):
                raise ValueError(f"line {number} has more cells than the header; quote any value with the separator")
            row = dict(reversed(list(zip(columns, cells, strict=False))))
            if not (row.get("origin") and row.get("target")):
                raise ValueError(f"line {number} lacks one end of its edge")
            if list(map(_column, cells)) != columns:
                origin, target = (term_list.curie(row[end], context.name) for end in ("origin", "target"))
                names.update({origin: row["origin"], target: row["target"]})
                relation = row.get("relation", "")
                relation = "is_a" if _letters(relation) in _IS_A else "_".join(relation.split())
                yield Addition(origin, edges=[Edge(relation, target)])
    names = {node: cell for node, cell in names.items() if node != cell}
    yield from map(Concept, names)
    context.labels_for = lambda node: [Label(names[node].replace("_", " "), "name", "")] if node in names else []


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _column(cell: str) -> str:
    name = _letters(cell)
    if name in ("id", "node1", "node2"):
        return "target" if name == "node2" else "origin"
    return _COLUMNS.get(re.sub("(id|code|name|s)$", "", name)) or term_list.column_of(cell)

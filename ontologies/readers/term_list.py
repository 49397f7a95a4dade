"""A plain term list in CSV or TSV, as a spreadsheet saves it."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

from ..concept import Concept, Edge, Label

_COLUMN_NAMES = {
    "id": "id identifier curie code conceptid termid classid conceptcode cui codigo código identificador",
    "label": "label name term preferredlabel preflabel preferredname preferredterm conceptname termname "
    "nombre termino término etiqueta",
    "synonyms": "synonym alias aliases altlabel sinonimo sinónimo",
    "definition": "definition def description definicion definición descripcion descripción",
    "parents": "parent parentid isa broader padre",
    "language": "language lang idioma",
    "xrefs": "xref crossreference",
    "types": "type semantictype category tipo",
}
_COLUMNS = {
    name + end: column for column, names in _COLUMN_NAMES.items() for name in names.split() for end in ("", "s")
}
_LANGUAGES = {"english": "en", "eng": "en", "inglés": "en", "spanish": "es", "spa": "es", "español": "es"}
_SEPARATORS = "\t;,|"
_HEADER_ROWS = 30  # how far down a header may stand, below titles and empty rows
_CURIE = re.compile(r"[A-Za-z][\w.-]*:\S+")
_CODE = re.compile(r"\S*\d\S*")

Row = tuple[int, list[str]]


def read_term_list(file: Iterable[str], name: str, *, is_table: bool) -> Iterator[Concept]:
    lines = list(file)
    for number, line in enumerate(lines, 1):
        if re.search("[\0\udc80-\udcff]", line):
            raise ValueError(f"line {number} is not UTF-8; save the file as 'CSV UTF-8'")
    columns, rows = _with_header(lines) or _without_header(lines, is_table)
    for number, cells in rows:
        if len(cells) > len(columns):
            raise ValueError(f"line {number} has more cells than the header; quote any value that holds the separator")
        is_header_again = len(cells) > 1 and list(map(_column, cells)) == columns  # as in joined files
        if not is_header_again:
            yield _concept(list(zip(columns, cells, strict=False)), name, number)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Rows that are not empty, with the line on which each starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start and sum(line.count('"') for line in lines[start - 1 : reader.line_num]) % 2:
                raise csv.Error("a quotation mark is never closed")
            cells = _trimmed(row)
            if cells and not (len(cells) == 1 and cells[0].startswith("# ")):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}") from error


def _trimmed(row: list[str]) -> list[str]:
    """Without white space around the cells, and without the empty last ones."""
    cells = [cell.replace("\xa0", " ").strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _column(cell: str) -> str:
    column = _COLUMNS.get(re.sub(r"[\W\d_]", "", cell.lower()), "")
    # Only lists come in numbered columns, `Synonym 2`; `Term 2` is a value.
    return column if column in ("synonyms", "parents", "xrefs") or not re.search(r"\d", cell) else ""


def _with_header(lines: list[str]) -> tuple[list[str], Iterator[Row]] | None:
    """The header is the early row, under any separator, that names the most known columns, a label among them."""
    early = list(islice(((n, line[:10_000]) for n, line in enumerate(lines, 1) if line.strip(" \n,;\t")), _HEADER_ROWS))
    best, best_score = None, (0, 0, 0)
    for separator in _SEPARATORS:
        above: list[list[str]] = []
        for number, line in early:
            cells = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            columns = [_column(cell) for cell in cells]
            if "label" not in columns and "id" in columns:  # `code,description`
                columns = ["label" if column == "definition" else column for column in columns]
            score = (len(set(columns) - {""}), len(columns), -number)
            is_header = score[0] > 1 or not _is_data(cells, above, after_gap=not lines[number - 2].strip())
            if "label" in columns and is_header and score > best_score:
                best, best_score = (number, separator, columns), score
            above.append(cells)
    if best is None:
        return None
    number, separator, columns = best
    if len(columns) == 1 and separator not in lines[number - 1]:
        separator = "\t"  # in a single column, a comma is part of its term
    return columns, _rows(["\n"] * number + lines[number:], separator)


def _is_data(cells: list[str], above: list[list[str]], *, after_gap: bool) -> bool:
    """Whether a row with a single header-like cell, such as `name`, is rather one of the list's own."""
    if len(cells) > 1:
        return any(map(_CURIE.fullmatch, cells)) or any(len(row) == len(cells) for row in above)
    is_under_title = len(above) == 1 and " " in "".join(above[0])
    return bool(above) and not is_under_title and not (after_gap and len(above) < 4)


def _without_header(lines: list[str], is_table: bool) -> tuple[list[str], Iterable[Row]]:
    """A term a line, or an id and a term in either order."""
    for separator in _SEPARATORS:
        rows = list(_rows(lines, separator))
        wide = [cells for _, cells in rows if len(cells) > 1]
        if len(wide) * 2 <= len(rows) and not (wide and separator == "\t"):
            continue
        for pattern in (_CURIE, _CODE):
            is_id = [all(len(cells) == 2 and pattern.fullmatch(cells[i]) for _, cells in rows) for i in (0, 1)]
            if is_id[0] != is_id[1]:
                return ["id", "label"] if is_id[0] else ["label", "id"], rows
        if is_table or separator == "\t":
            raise ValueError(f"line {rows[0][0]}: cannot tell the columns apart; head the names' column 'label'")
    return ["label"], _rows(lines, "\t")


def _concept(cells: list[tuple[str, str]], name: str, number: int) -> Concept:
    def values(column: str) -> list[str]:
        return [cell for key, cell in cells if key == column and cell]

    def lists(column: str, separators: str = "|;\n") -> list[str]:
        # Not inside brackets: `t(9;22)`.
        parts = (part.strip() for cell in values(column) for part in re.split(rf"[{separators}](?![^(]*\))", cell))
        return [part for part in parts if part]

    def curie(code: str) -> str:
        return code if _CURIE.fullmatch(code) else f"{name}:{'_'.join(code.split())}"

    names, synonyms = values("label"), lists("synonyms")
    if not names and not (values("id") and synonyms):
        raise ValueError(f"line {number} has no label")
    language = unicodedata.normalize("NFKC", "".join(values("language")[:1])).lower().rstrip(".")
    language = _LANGUAGES.get(language) or re.split("[-_]", language)[0]
    if not re.fullmatch("([a-z]{2,3})?", language):
        raise ValueError(f"line {number}: {language!r} is not a language code such as en or es")
    return Concept(
        id=curie(values("id")[0]) if values("id") else f"{name}:{'_'.join(names[0].split())}",
        labels=[Label(text, "name", language) for text in names]
        + [Label(text, "exact", language) for text in synonyms],
        definition=" ".join(values("definition")),
        edges=[Edge("is_a", curie(parent)) for parent in lists("parents", "|;,\n")],
        xrefs=lists("xrefs", "|;,\n"),
        types=lists("types"),
    )

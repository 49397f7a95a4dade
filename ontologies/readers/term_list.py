"""A plain term list in CSV or TSV, as a spreadsheet saves it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ..concept import Concept, Edge, Label
from .context import Context, language_code
from .files import SourceFile
from .spreadsheet import SEPARATORS, Row, cells_of, checked_lines, early_lines, rows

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
_CURIE = re.compile(r"[A-Za-z][\w.-]*:\S+")
_CODE = re.compile(r"\S*\d\S*")


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    for file in files:
        table = _with_header(file, context)
        columns, found = table or _without_header(list(checked_lines(file, context)), file.extension != ".txt")
        for number, cells in found:
            if len(cells) > len(columns):
                raise ValueError(
                    f"line {number} has more cells than the header; quote any value that holds the separator"
                )
            is_header_again = len(cells) > 1 and columns_of(cells) == columns  # as in joined files
            if not is_header_again:
                yield _concept(list(zip(columns, cells, strict=False)), context.name, number)


def curie(code: str, source: str) -> str:
    return code if _CURIE.fullmatch(code) else f"{source}:{'_'.join(code.split())}"


def columns_of(cells: list[str]) -> list[str]:
    columns = list(map(_column, cells))
    if "label" not in columns and "id" in columns:  # `code,description`
        return ["label" if column == "definition" else column for column in columns]
    return columns


def _column(cell: str) -> str:
    column = _COLUMNS.get(re.sub(r"[\W\d_]", "", cell.lower()), "")
    # Only lists come in numbered columns, `Synonym 2`; `Term 2` is a value.
    return column if column in ("synonyms", "parents", "xrefs") or not re.search(r"\d", cell) else ""


def _with_header(file: SourceFile, context: Context) -> tuple[list[str], Iterator[Row]] | None:
    """The header is the early row, under any separator, that names the most known columns, a label among them."""
    early = dict(early_lines(checked_lines(file, context)))
    best, best_score = None, (0, 0, 0)
    for separator in SEPARATORS:
        above: list[list[str]] = []
        for number, line in early.items():
            cells = cells_of(line, separator)
            columns = columns_of(cells)
            score = (len(set(columns) - {""}), len(columns), -number)
            is_header = score[0] > 1 or not _is_data(cells, above, after_gap=number - 1 not in early)
            if "label" in columns and is_header and score > best_score:
                best, best_score = (number, separator, columns), score
            above.append(cells)
    if best is None:
        return None
    number, separator, columns = best
    if len(columns) == 1 and separator not in early[number]:
        separator = "\t"  # in a single column, a comma is part of its term
    return columns, rows(checked_lines(file, context), separator, after=number)


def _is_data(cells: list[str], above: list[list[str]], *, after_gap: bool) -> bool:
    """Whether a row with a single header-like cell, such as `name`, is rather one of the list's own."""
    if len(cells) > 1:
        return any(map(_CURIE.fullmatch, cells)) or any(len(row) == len(cells) for row in above)
    is_under_title = len(above) == 1 and " " in "".join(above[0])
    return bool(above) and not is_under_title and not (after_gap and len(above) < 4)


def _without_header(lines: list[str], is_table: bool) -> tuple[list[str], Iterable[Row]]:
    """A term a line, or an id and a term in either order."""
    for separator in SEPARATORS:
        found = list(rows(lines, separator))
        wide = [cells for _, cells in found if len(cells) > 1]
        if len(wide) * 2 <= len(found) and not (wide and separator == "\t"):
            continue
        for pattern in (_CURIE, _CODE):
            is_id = [all(len(cells) == 2 and pattern.fullmatch(cells[i]) for _, cells in found) for i in (0, 1)]
            if is_id[0] != is_id[1]:
                return ["id", "label"] if is_id[0] else ["label", "id"], found
        if is_table or separator == "\t":
            raise ValueError(f"line {found[0][0]}: cannot tell the columns apart; head the names' column 'label'")
    return ["label"], rows(lines, "\t")


def _concept(cells: list[tuple[str, str]], name: str, number: int) -> Concept:
    def values(column: str) -> list[str]:
        return [cell for key, cell in cells if key == column and cell]

    def lists(column: str, separators: str = "|;\n") -> list[str]:
        # Not inside brackets: `t(9;22)`.
        parts = (part.strip() for cell in values(column) for part in re.split(rf"[{separators}](?![^(]*\))", cell))
        return [part for part in parts if part]

    names, synonyms = values("label"), lists("synonyms")
    if not names and not (values("id") and synonyms):
        raise ValueError(f"line {number} has no label")
    language = unicodedata.normalize("NFKC", "".join(values("language")[:1])).rstrip(".")
    language = language_code(language)
    if not re.fullmatch("([a-z]{2,3})?", language):
        raise ValueError(f"line {number}: {language!r} is not a language code such as en or es")
    return Concept(
        id=curie(values("id")[0], name) if values("id") else f"{name}:{'_'.join(names[0].split())}",
        labels=[Label(text, "name", language) for text in names]
        + [Label(text, "exact", language) for text in synonyms],
        definition=" ".join(values("definition")),
        edges=[Edge("is_a", curie(parent, name)) for parent in lists("parents", "|;,\n")],
        xrefs=lists("xrefs", "|;,\n"),
        types=lists("types"),
    )

"""A table that joins the keys of published vectors to concept ids."""

from collections.abc import Collection

from ..keys import KeyFinder
from ..readers.context import Context
from ..readers.files import SourceFile
from ..readers.spreadsheet import HEADER_ROWS, SEPARATORS, checked_lines, rows


def read_mapping(file: SourceFile, keys: Collection[str], finder: KeyFinder) -> dict[str, list[int]]:
    """Each key's rows. The two columns are those that hold the most of the source's ids, and of the vectors' keys."""
    try:
        lines = list(checked_lines(file, Context("")))
        tables = ([cells for _, cells in rows(lines, separator) if len(cells) > 1] for separator in SEPARATORS + " ")
        table = max(tables, key=lambda each: sum(any(cell in keys for cell in cells) for cells in each))
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from error
    columns = [[cells[i] if i < len(cells) else "" for cells in table] for i in range(max(map(len, table), default=0))]
    found = [list(map(finder.row, column)) for column in columns]
    # Numbers that merely count may well be ids too, so a column of CURIEs or IRIs goes first.
    id_scores = [
        sum(1 + (":" in cell) for cell, row in zip(column, own, strict=True) if row is not None)
        for column, own in zip(columns, found, strict=True)
    ]
    ids = _best(columns, id_scores, "id", "the source's ids", file)
    key_scores = [0 if i == ids else len(set(column).intersection(keys)) for i, column in enumerate(columns)]
    mapped: dict[str, list[int]] = {}
    for key, row in zip(columns[_best(columns, key_scores, "key", "the vectors' keys", file)], found[ids], strict=True):
        if row is not None:
            mapped.setdefault(key, []).append(row)
    return mapped


def _best(columns: list[list[str]], scores: list[int], heading: str, what: str, file: SourceFile) -> int:
    """Of columns that fit about as well, the one with this heading."""
    close = [i for i, score in enumerate(scores) if score and score >= 0.9 * max(scores)]
    headed = [i for i in close if heading in map(str.lower, columns[i][:HEADER_ROWS])]
    if not close:
        raise ValueError(f"no column of {file.path} holds {what}")
    if not headed and any(columns[i][1:] != columns[close[0]][1:] for i in close):
        raise ValueError(f"several columns of {file.path} may hold {what}; head the right one {heading!r}")
    return (headed or close)[0]

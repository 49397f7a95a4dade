"""Rows of CSV and TSV, as a spreadsheet saves them."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from .context import Context
from .files import SourceFile

SEPARATORS = "\t;,|"
HEADER_ROWS = 30  # how far down a header may stand, below titles and empty rows

Row = tuple[int, list[str]]


def checked_lines(file: SourceFile, context: Context) -> Iterator[str]:
    for number, line in enumerate(context.text(file), 1):
        if re.search("[\0\udc80-\udcff]", line):
            raise ValueError(f"line {number} is not UTF-8; save the file as 'CSV UTF-8'")
        yield line


def early_lines(lines: Iterable[str]) -> list[tuple[int, str]]:
    """Those that may be the header, with their numbers."""
    return list(islice(((n, line[:10_000]) for n, line in enumerate(lines, 1) if line.strip(" \r\n,;\t")), HEADER_ROWS))


def cells_of(line: str, separator: str) -> list[str]:
    return _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def rows(lines: Iterable[str], separator: str, *, after: int = 0) -> Iterator[Row]:
    """The rows below line `after` that are not empty, with the line on which each starts."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in islice(lines, after, None):
            taken.append(line)
            yield line

    start = after + 1
    try:
        for row in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1 and sum(line.count('"') for line in taken) % 2:
                raise csv.Error("a quotation mark is never closed")
            cells = _trimmed(row)
            if cells and not (len(cells) == 1 and cells[0].startswith("# ")):
                yield start, cells
            start += len(taken)
            taken.clear()
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}") from error


def named_rows(
    file: SourceFile, context: Context, needed: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[dict[str, str]]:
    """For tables whose publisher names the columns. Names are in lower case, with `_` between words."""

    def column(cell: str) -> str:
        name = "_".join(cell.lower().partition("(")[0].split())
        return (aliases or {}).get(name, name)

    lines = checked_lines(file, context)
    start = list(islice(lines, 10 * HEADER_ROWS))
    headers = (
        (number, separator, columns)
        for number, line in early_lines(start)
        for separator in SEPARATORS
        if set(needed) <= set(columns := list(map(column, cells_of(line, separator))))
    )
    if not (header := next(headers, None)):
        raise ValueError(f"no header names the columns {', '.join(needed)}")
    number, separator, columns = header
    for _, cells in rows(chain(start, lines), separator, after=number):
        yield dict(zip(columns, chain(cells, [""] * len(columns)), strict=False))


def _trimmed(row: list[str]) -> list[str]:
    """Without white space around the cells, and without the empty last ones."""
    cells = [cell.replace("\xa0", " ").strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells

"""Imports published vectors: word2vec text and binary, and CSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..graph import Graph, averaging
from ..keys import KeyFinder
from ..readers.context import Context
from ..readers.files import FileError, SourceFile, files_in
from ..readers.spreadsheet import SEPARATORS, checked_lines, early_lines, rows
from ..store import Store
from .mapping import read_mapping
from .scaling import quantised
from .settings import LARGEST_SIZE

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|(?i:nan|[-+]?inf|NA)")
_INHERITED_LEVELS = 10

Entry = tuple[int, str, str | list[str] | np.ndarray]
"""A line, its key, and its numbers, which are parsed only if the key is a concept's."""


@dataclass
class Coverage:
    keys: int = 0  # in the file
    unknown: int = 0  # keys that are no concept's
    concepts: int = 0  # current ones in the source
    covered: int = 0
    inherited: int = 0  # not in the file, and given the mean of their nearest ancestors that are

    def __str__(self) -> str:
        return (
            f"{self.covered:,} of {self.concepts:,} concepts ({self.covered / self.concepts:.1%}) are in the file; "
            f"{self.inherited:,} more take their ancestors' vectors, and "
            f"{self.concepts - self.covered - self.inherited:,} have none. "
            f"{self.unknown:,} of the file's {self.keys:,} keys are no concept's"
        )


def import_vectors(store: Store, path: Path, mapping: Path | None = None) -> tuple[np.ndarray, Coverage]:
    """A unit vector for each concept, in 8 bits, or zeros."""
    finder, coverage = KeyFinder(store), Coverage()
    vectors, quality = np.zeros((len(store), 0), np.int8), np.zeros(len(store), np.int8)
    first_key = ""
    with ExitStack() as archives:
        file, mapped = _only_file(path, archives), None
        if mapping:
            mapped = read_mapping(_only_file(mapping, archives), {key for _, key, _ in _entries(file)}, finder)
        for line, key, numbers in _entries(file):
            coverage.keys, first_key = coverage.keys + 1, first_key or key
            row, is_exact = finder.find(key) if mapped is None else (None, True)
            found = [row] if row is not None else (mapped or {}).get(key, [])
            coverage.unknown += not found
            if found := [each for each in found if quality[each] <= is_exact]:
                vector = _parsed(numbers, vectors.shape[1], f"{path}: line {line}")
                vectors = vectors if vectors.shape[1] else np.zeros((len(store), len(vector)), np.int8)
                vectors[found], quality[found] = quantised(vector[None] / max(abs(vector).max(), 1e-30)), 1 + is_exact
    is_current = store.arrays["obsolete"] == 0
    coverage.concepts, coverage.covered = int(is_current.sum()), int(np.count_nonzero(quality[is_current]))
    if not coverage.covered:
        raise ValueError(
            f"no key of {path} is a current concept of {store.name}: the first is {first_key!r}, "
            f"an id is {store.ids[0]!r}, and a --mapping file can join other keys to ids"
        )
    coverage.inherited = int(np.count_nonzero(_inherit(store, vectors, quality > 0) & is_current))
    return vectors, coverage


def _only_file(path: Path, archives: ExitStack) -> SourceFile:
    if len(files := files_in(path, archives)) != 1:
        raise ValueError(f"{path} holds {len(files)} files; name one")
    return files[0]


def _parsed(numbers: str | list[str] | np.ndarray, size: int, place: str) -> np.ndarray:
    try:
        if isinstance(numbers, list):  # cells, in which a comma is a decimal one
            numbers = [cell.replace(",", ".") for cell in numbers]
        vector = np.array(numbers.split() if isinstance(numbers, str) else numbers, np.float64)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error
    if not np.isfinite(vector).all():
        raise ValueError(f"{place}: a number is not finite")
    if len(vector) != (size or len(vector)) or not 0 < len(vector) <= LARGEST_SIZE:
        raise ValueError(f"{place}: {len(vector)} numbers, where {size or f'1 to {LARGEST_SIZE}'} are needed")
    return vector


def _entries(file: SourceFile) -> Iterator[Entry]:
    if file.head.startswith(("PK\3\4", "\ufffdNUMPY", "\ufffd\4", "\ufffd\2", "\ufffd\5")):
        raise ValueError(f"{file.path} is a pickle or a NumPy file, which could run code; export it as word2vec or CSV")
    declared = re.match(r"\s*(\d+)[ \t]+(\d+)[ \t]*\r?\n", file.head)
    if declared and not re.match(rf"[^\n\0]*?([ \t]+({_NUMBER.pattern}))[ \t]*\r?(\n|\Z)", file.head[declared.end() :]):
        entries = _binary(file, int(declared[2]))
    else:
        entries = _text(file, int(declared[2])) if declared else _table(file)
    count = 0
    try:
        for count, entry in enumerate(entries, 1):  # noqa: B007
            yield entry
    except FileError:
        raise
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from error
    if declared and count != int(declared[1]):
        raise ValueError(f"{file.path} promises {int(declared[1]):,} vectors but has {count:,}; is it cut short?")


def _binary(file: SourceFile, size: int) -> Iterator[Entry]:
    """A key, a space and 32-bit floats; some tools add a line feed."""
    if size > LARGEST_SIZE:
        raise ValueError(f"a vector may have up to {LARGEST_SIZE:,} numbers")
    record = re.compile(rb"\n?([^ ]{1,10000}) (.{%d})" % (4 * size), re.DOTALL)
    with file.open() as binary:
        binary.readline()
        buffer, number = b"", 1
        while len(buffer) < 2**20 and (chunk := binary.read(2**20)):
            buffer, position = buffer + chunk, 0
            while match := record.match(buffer, position):
                number, position = number + 1, match.end()
                yield number, match[1].decode(errors="replace"), np.frombuffer(match[2], "<f4")
            buffer = buffer[position:]


def _text(file: SourceFile, size: int) -> Iterator[Entry]:
    lines = ((number, line) for number, line in enumerate(checked_lines(file, Context("")), 1) if line.strip())
    next(lines)
    for number, line in lines:
        key, *numbers = line.split(maxsplit=1)
        if line.count(" ") > size + 1:  # a key with spaces
            key, *numbers = line.rsplit(maxsplit=size)
        yield number, key, " ".join(numbers)


def _table(file: SourceFile) -> Iterator[Entry]:
    """CSV, TSV or GloVe's text. The vectors start at the first row that is a key and then mostly numbers."""
    for number, line in early_lines(checked_lines(file, Context(""))):
        for separator in SEPARATORS + " ":
            key, *cells = next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True))
            numbers = [cell.strip() for cell in cells[: 1_000 if len(line) < 10_000 else 100] if cell.strip()]
            is_count = numbers in ([str(n + first) for n in range(len(numbers))] for first in (0, 1))  # a header
            is_data = 2 * sum(map(bool, map(_NUMBER.fullmatch, numbers))) > max(len(numbers), 2)
            if key.strip() and is_data and not (is_count and len(numbers) > 2):
                found = rows(checked_lines(file, Context("")), separator, after=number - 1)
                yield from ((at, row[0], row[1:]) for at, row in found)
                return
    raise ValueError("no early row is a key followed by numbers; use word2vec's text or binary format, or CSV")


def _inherit(store: Store, vectors: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Fills in concepts from their parents, and returns which."""
    graph, known = Graph.of(store.arrays, store.header), covered.copy()
    children, parents = graph.parents()
    children, parents = children[parents < len(store)], parents[parents < len(store)]
    for _ in range(_INHERITED_LEVELS):
        usable = known[parents] & ~known[children]
        up, heirs = averaging((children[usable], parents[usable]), len(store)), np.unique(children[usable])
        for start in range(0, len(heirs), 20_000):
            some = up[heirs[start : start + 20_000]]
            used = np.unique(some.indices)
            vectors[heirs[start : start + 20_000]] = quantised(some[:, used] @ vectors[used].astype(np.float32))
        known[heirs] = True
    return known & ~covered

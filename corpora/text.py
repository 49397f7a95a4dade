"""Plain text: a file is a document, with its line ends and any byte order mark kept, since offsets count them."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .record import MAX_CHARACTERS, Document, check_length


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _undecodable(1 + data.count(b"\n", 0, error.start), encoding) from error


def numbered_lines(file: IO[bytes], encoding: str) -> Iterator[tuple[int, str]]:
    """Without their ends, or a byte order mark. After the last, the file is still open."""
    lines = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    for number, line in enumerate(lines, 1):
        if re.search("[\udc80-\udcff]", line):
            raise _undecodable(number, encoding)
        yield number, line.rstrip("\n").removeprefix("\ufeff")
    lines.detach()


def tab_separated(table: Path, encoding: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows of a table without quoting. Each has at least `width` fields."""
    with table.open("rb") as file:
        for number, line in numbered_lines(file, encoding):
            if line.strip():
                if len(fields := line.split("\t")) < width:
                    raise ValueError(f"line {number} of {table.name} has fewer than {width} fields")
                yield number, fields


def _undecodable(line: int, encoding: str) -> ValueError:
    return ValueError(f"line {line} is not {encoding}; name the file's encoding with --encoding")


def read_text(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    data = file.read(4 * MAX_CHARACTERS + 4)
    check_length(name, len(data) // 4)
    yield Document(name, decode(data, encoding))

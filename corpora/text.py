"""Plain text: a file is a document, with its line ends and any byte order mark kept, since offsets count them."""

from collections.abc import Iterator
from typing import IO

from .record import MAX_CHARACTERS, Document, check_length


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = 1 + data.count(b"\n", 0, error.start)
        raise ValueError(f"line {line} is not {encoding}; name the file's encoding with --encoding") from error


def read_text(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    data = file.read(4 * MAX_CHARACTERS + 4)
    check_length(name, len(data) // 4)
    yield Document(name, decode(data, encoding))

"""CoNLL and IOB: a token a line with its tag last, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from .record import Annotation, Document, Passage, check_length
from .text import numbered_lines

_TAG = re.compile(r"[OBIES]|[BIESLU][-_][^\W\d].*")


def is_conll(start: str) -> bool:
    """Every line has a tag, and some a label, unless very many are `O`. The last may be cut."""
    rows = [_columns(line) for line in start.splitlines()[:-1] if line.strip() and not line.startswith("# ")]
    tags = [row[-1] if len(row) > 1 else "" for row in rows if row[0].partition(" ")[0] != "-DOCSTART-"]
    return (
        len(tags) > 2
        and all(map(_TAG.fullmatch, tags))
        and (any(len(tag) > 1 for tag in tags) or tags.count("O") > 100)
    )


def _columns(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t" if "\t" in line else " ") if cell.strip()]


def read_conll(file: IO[bytes], name: str, encoding: str) -> Iterator[Document]:
    """Tokens are joined by spaces. `-DOCSTART-` begins a document; in a file without it, each sentence is one."""
    count, document, is_marked = 0, None, False
    tokens: list[tuple[str, str]] = []
    words: list[str] = []
    for number, line in chain(numbered_lines(file, encoding), [(0, "")]):
        columns = _columns(line)
        is_mark = line.startswith("-DOCSTART-")
        if columns and not is_mark:
            if len(columns) < 2 or not _TAG.fullmatch(columns[-1]):
                if not line.startswith("# "):
                    raise ValueError(f"line {number} is not a token followed by a tag such as O or B-Disease")
            else:
                tokens.append((columns[0], columns[-1]))
            continue
        if tokens:
            if document is None:
                document = Document(f"{name}-{(count := count + 1)}", "")
            _add_sentence(document, tokens)
            words += (word for word, _ in tokens)
            tokens = []
        if document and (is_mark or not is_marked or not number):
            if words:
                document.text = " ".join(words)
                yield document
            document, words = None, []
        if is_mark:
            is_marked, named = True, re.search(r"\((.+)\)", line)
            document = Document(named[1], "") if named else None


def _add_sentence(document: Document, tokens: list[tuple[str, str]]) -> None:
    """Reads IOB1, IOB2, BIOES and BILOU alike: a mention goes on only by a tag of its own label that may follow."""
    first = start = document.passages[-1].end + 1 if document.passages else 0
    current: Annotation | None = None
    for word, tag in tokens:
        end, position, label = start + len(word), tag[0], "" if tag == "O" else tag[2:] or "Entity"
        if current and current.label == label and position in "IEL":
            current.fragments = [(current.fragments[0][0], end)]
        elif label:
            current = Annotation(label, [(start, end)], id=f"T{len(document.annotations) + 1}")
            document.annotations.append(current)
        if position not in "BI":
            current = None
        start = end + 1
    document.passages.append(Passage(first, start - 1))
    check_length(document.id, start - 1)

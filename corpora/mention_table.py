"""A table of mentions beside a folder of texts, as LivingNER and the other BSC shared tasks publish them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .record import Annotation, Document, quotes
from .text import decode, numbered_lines

_COLUMNS = ("filename", "label", "off0", "off1", "span")
_ALIASES = {"start_span": "off0", "end_span": "off1", "text": "span", "ann_id": "mark"}


def is_mention_table(path: Path) -> bool:
    if path.suffix.lower() != ".tsv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"(?i)\b(off0|start_span)\b", file.readline(1_000)))


def mention_table_files(table: Path) -> list[Path]:
    return [table, *_text_files(table)]


def _text_files(table: Path) -> list[Path]:
    """Those in the nearest `text-files` folder, or else beside the table."""
    folders = (parent / "text-files" for parent in table.absolute().parents[:2])
    return sorted(next((folder for folder in folders if folder.is_dir()), table.parent).glob("*.txt"))


def read_mention_table(path: Path, name: str, encoding: str) -> Iterator[Document]:
    """A text without a row is a document without a mention. Fields are not quoted."""
    texts = {file.stem: file for file in _text_files(path)}
    mentions: defaultdict[str, list[Annotation]] = defaultdict(list)
    with path.open("rb") as file:
        rows = ((number, line.split("\t")) for number, line in numbered_lines(file, encoding) if line.strip())
        header = [_ALIASES.get(cell, cell) for cell in map(str.strip, map(str.lower, next(rows, (0, []))[1]))]
        if missing := [column for column in _COLUMNS if column not in header]:
            raise ValueError(f"its header lacks the column {missing[0]!r}")
        for number, cells in rows:
            row = dict(zip(header, map(str.strip, cells), strict=False))
            if not row.keys() >= set(_COLUMNS) or not (row["off0"].isdecimal() and row["off1"].isdecimal()):
                raise ValueError(f"line {number} needs a file, a label, two offsets and a text")
            if (stem := row["filename"].removesuffix(".txt")) not in texts:
                raise ValueError(f"line {number}: there is no {stem}.txt beside it or in a folder 'text-files'")
            annotation = Annotation(row["label"], [(int(row["off0"]), int(row["off1"]))], quoted=row["span"])
            annotation.id = row.get("mark") or f"T{len(mentions[stem]) + 1}"
            annotation.metadata = {key: row[key] for key in row if key not in (*_COLUMNS, "mark")}
            mentions[stem].append(annotation)
    for stem, text_file in texts.items():
        try:
            document = Document(stem, decode(text_file.read_bytes(), encoding), annotations=mentions[stem])
        except ValueError as error:
            raise ValueError(f"{text_file.name}: {error}") from error
        for each in document.annotations:
            each.placed = quotes(document.text, each.fragments, each.quoted or "")
        yield document

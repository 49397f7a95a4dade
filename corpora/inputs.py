"""Finds the documents in files, folders and standard input."""

import errno
import io
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from .bioc_json import read_bioc_json
from .bioc_xml import read_bioc_xml
from .brat import read_brat, standoff_files
from .chemprot import chemprot_files, read_chemprot
from .conll import is_conll, read_conll
from .mention_table import read_mention_table, text_files
from .pubtator import read_pubtator
from .record import Document
from .sentence_xml import read_sentence_xml
from .text import read_text

_READERS = {
    "text": read_text,
    "bioc-xml": read_bioc_xml,
    "bioc-json": read_bioc_json,
    "pubtator": read_pubtator,
    "conll": read_conll,
    "sentence-xml": read_sentence_xml,
}
# A format of several files: its reader, and all the files that go with one of them.
_SPREAD = {
    "brat": (read_brat, standoff_files),
    "chemprot": (read_chemprot, chemprot_files),
    "mention-table": (read_mention_table, lambda table: [table, *text_files(table)]),
}
_BY_EXTENSION = {
    ".xml": "bioc-xml",
    ".json": "bioc-json",
    ".pubtator": "pubtator",
    **dict.fromkeys((".ann", ".a1", ".a2"), "brat"),
    **dict.fromkeys((".conll", ".iob"), "conll"),
}
_IN_FOLDERS = {".txt", ".text", ".xml", ".json", ".pubtator", ".bioc", ".conll", ".iob"}
_EXTENSIONS = {
    "text": {".txt", ".text"},
    "pubtator": {".txt", ".pubtator"},
    "bioc-xml": {".xml"},
    "sentence-xml": {".xml"},
    "bioc-json": {".json"},
    "conll": {".conll", ".iob", ".tsv", ".txt"},
    "brat": {".ann", ".a1"},
    "chemprot": {".tsv"},
    "mention-table": {".tsv"},
}
_NOT_READ = {".jsonl", ".csv", ".tsv", ".pdf", ".doc", ".docx", ".xlsx", ".rtf", ".html", ".nxml", ".gz", ".zip", ".xz"}
_BY_CONTENT = {
    "pubtator": re.compile(r"[^|\s]+\|[tT]\|"),
    "sentence-xml": re.compile(r"(?s)<.*<sentence\s[^>]*\btext\s*="),
    "bioc-xml": re.compile(r"<\?xml|<!DOCTYPE|<collection"),
    "bioc-json": re.compile(r'(\[\s*)?\{\s*"'),
}

_CHEMPROT = re.compile(r".*abstract?s\.tsv")

logger = logging.getLogger("ontorim")


@dataclass(frozen=True)
class Input:
    path: Path | None  # None for standard input
    name: str
    format: str | None = None

    @property
    def files(self) -> list[Path]:
        if self.path and self.format in _SPREAD:
            return _SPREAD[self.format][1](self.path)
        return [self.path] if self.path else []

    def __str__(self) -> str:
        return str(self.path or "standard input")


def find_inputs(
    paths: Sequence[str | os.PathLike[str]], format: str | None = None, *, skip: Path | None = None
) -> list[Input]:
    """`-` is standard input. A folder gives its files at any depth, in order, but for hidden ones and `skip`."""
    inputs = []
    for path in map(Path, paths):
        if str(path) == "-":
            inputs.append(Input(None, "stdin", format))
        elif path.is_dir():
            inputs += _in_folder(path, format, skip)
        elif path.exists():
            inputs.append(Input(path, path.stem, format))
        else:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    uses = Counter(source.name for source in inputs)
    return [_identified(source, has_own_name=uses[source.name] == 1) for source in inputs]


def read_documents(inputs: Iterable[Input], encoding: str = "utf-8") -> Iterator[Document]:
    try:
        "a".encode(encoding)  # unlike `codecs.lookup`, this refuses codecs that are not for text
    except LookupError as error:
        raise ValueError(str(error)) from error
    unread: Counter[Input] = Counter()
    for source in inputs:
        unplaced = 0
        try:
            for document in _read(source, encoding):
                document.origin = source.name
                unplaced += sum(not annotation.placed for annotation in document.annotations)
                if document.unread:
                    unread[source] += document.unread
                yield document
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
        if unplaced:
            logger.warning("%s: the offsets of %d annotation(s) do not lead to their quoted text", source, unplaced)
    if unread:
        files = f"{next(iter(unread))}" + f" and {len(unread) - 1} more" * (len(unread) > 1)
        logger.warning("%s: %d events, attributes or notes were not read", files, unread.total())


def _identified(source: Input, *, has_own_name: bool) -> Input:
    """Files that share a name are known by their paths."""
    if source.path and not source.format:
        source = replace(source, format=_spread_format(source.path))
    return source if has_own_name or not source.path else replace(source, name=source.path.as_posix())


def _spread_format(path: Path) -> str | None:
    """Such a format is known by its files' names, or by a table's header."""
    if path.suffix == ".txt":
        return "brat" if any(each.is_file() and each.stat().st_size for each in standoff_files(path)[1:]) else None
    if path.suffix.lower() == ".tsv" and path.is_file():
        if _CHEMPROT.fullmatch(path.name):
            return "chemprot"
        with path.open("rb") as file:
            return "mention-table" if re.search(rb"(?i)\b(off0|start_span)\b", file.readline(1_000)) else None
    return "brat" if _BY_EXTENSION.get(path.suffix.lower()) == "brat" else None


def _in_folder(folder: Path, format: str | None, skip: Path | None) -> list[Input]:
    skip = skip.resolve() if skip and skip.is_dir() and folder.resolve() in skip.resolve().parents else None
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
        and not (skip and path.resolve().is_relative_to(skip))
    ]
    extensions = _EXTENSIONS[format] if format else _IN_FOLDERS
    chosen = [path for path in files if path.suffix.lower() in extensions]
    if format in _SPREAD:
        chosen = [path for path in chosen if _spread_format(path) == format and path in _SPREAD[format][1](path)]
        chosen = [path for path in chosen if not (path.suffix == ".a1" and path.with_suffix(".ann").exists())]
    if not chosen:
        raise ValueError(f"{folder} holds no {', '.join(sorted(extensions))} file")
    if (
        others := {path.suffix.lower() or path.name for path in files}
        - extensions
        - {".ann", ".a1", ".a2", ".conf", ".txt"}
    ):
        logger.warning("%s: passed over %s", folder, ", ".join(sorted(others)[:8]))
    return [Input(path, path.relative_to(folder).with_suffix("").as_posix(), format) for path in chosen]


def _read(source: Input, encoding: str) -> Iterator[Document]:
    if source.format in _SPREAD:
        if source.path is None:
            raise ValueError(f"{source.format} needs several files")
        yield from _SPREAD[source.format][0](source.path, source.name, encoding)
        return
    extension = source.path.suffix.lower() if source.path else ""
    is_seekable = source.path is not None and source.path.is_file()
    with source.path.open("rb") if source.path else io.BytesIO(sys.stdin.buffer.read()) as opened:
        file: IO[bytes] = opened if is_seekable else io.BytesIO(opened.read())
        yield from _READERS[source.format or _recognise(file, extension, encoding)](file, source.name, encoding)


def _recognise(file: IO[bytes], extension: str, encoding: str) -> str:
    head = file.read(2**14).decode(encoding, errors="ignore").removeprefix("\ufeff").lstrip()
    file.seek(0)
    by_content = next((format for format, pattern in _BY_CONTENT.items() if pattern.match(head)), "text")
    by_content = "conll" if by_content == "text" and is_conll(head) else by_content
    if (extension, by_content) in ((".xml", "sentence-xml"), (".tsv", "conll")):
        return by_content
    if extension in _NOT_READ:
        raise ValueError(f"{extension} files cannot be read; to take it as plain text, pass --from text")
    return _BY_EXTENSION.get(extension, by_content)

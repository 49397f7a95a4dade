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
from .brat import read_brat
from .pubtator import read_pubtator
from .record import Document
from .text import read_text

_READERS = {"text": read_text, "bioc-xml": read_bioc_xml, "bioc-json": read_bioc_json, "pubtator": read_pubtator}
_BY_EXTENSION = {".xml": "bioc-xml", ".json": "bioc-json", ".pubtator": "pubtator", ".ann": "brat"}
_IN_FOLDERS = {".txt", ".text", ".xml", ".json", ".pubtator", ".bioc"}
_NOT_READ = {".jsonl", ".csv", ".tsv", ".pdf", ".doc", ".docx", ".xlsx", ".rtf", ".html", ".nxml", ".gz", ".zip", ".xz"}
_BY_CONTENT = {
    "pubtator": re.compile(r"[^|\s]+\|[tT]\|"),
    "bioc-xml": re.compile(r"<\?xml|<!DOCTYPE|<collection"),
    "bioc-json": re.compile(r'(\[\s*)?\{\s*"'),
}

logger = logging.getLogger("ontorim")


@dataclass(frozen=True)
class Input:
    path: Path | None  # None for standard input
    name: str
    format: str | None = None

    @property
    def files(self) -> list[Path]:
        if self.path and "brat" in (self.format, _BY_EXTENSION.get(self.path.suffix)):
            return [self.path.with_suffix(".txt"), self.path.with_suffix(".ann")]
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
    for source in inputs:
        unplaced = 0
        try:
            for document in _read(source, encoding):
                document.origin = source.name
                unplaced += sum(not annotation.placed for annotation in document.annotations)
                yield document
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
        if unplaced:
            logger.warning("%s: the offsets of %d annotation(s) do not lead to their quoted text", source, unplaced)


def _identified(source: Input, *, has_own_name: bool) -> Input:
    """A text beside its `.ann` is brat, and files that share a name are known by their paths."""
    if source.path and not source.format and source.path.suffix == ".txt":
        annotations = source.path.with_suffix(".ann")
        source = replace(source, format="brat") if annotations.is_file() and annotations.stat().st_size else source
    return source if has_own_name or not source.path else replace(source, name=source.path.as_posix())


def _in_folder(folder: Path, format: str | None, skip: Path | None) -> list[Input]:
    skip = skip.resolve() if skip and skip.is_dir() and folder.resolve() in skip.resolve().parents else None
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
        and not (skip and path.resolve().is_relative_to(skip))
    ]
    extensions = {extension for extension, name in _BY_EXTENSION.items() if name == format} or _IN_FOLDERS
    if format in ("text", "pubtator"):
        extensions = (extensions & {".pubtator"} if format == "pubtator" else {".text"}) | {".txt"}
    chosen = [path for path in files if path.suffix.lower() in extensions]
    if not chosen:
        raise ValueError(f"{folder} holds no {', '.join(sorted(extensions))} file")
    if others := {path.suffix.lower() or path.name for path in files} - extensions - {".ann", ".conf", ".txt"}:
        logger.warning("%s: passed over %s", folder, ", ".join(sorted(others)[:8]))
    return [Input(path, path.relative_to(folder).with_suffix("").as_posix(), format) for path in chosen]


def _read(source: Input, encoding: str) -> Iterator[Document]:
    extension = source.path.suffix.lower() if source.path else ""
    format = source.format or _BY_EXTENSION.get(extension)
    if format == "brat":
        if source.path is None:
            raise ValueError("brat needs a pair of files")
        yield from read_brat(source.path, source.name, encoding)
        return
    if not format and extension in _NOT_READ:
        raise ValueError(f"{extension} files cannot be read; to take it as plain text, pass --from text")
    is_seekable = source.path is not None and source.path.is_file()
    with source.path.open("rb") if source.path else io.BytesIO(sys.stdin.buffer.read()) as opened:
        file: IO[bytes] = opened if is_seekable else io.BytesIO(opened.read())
        yield from _READERS[format or _recognise(file, encoding)](file, source.name, encoding)


def _recognise(file: IO[bytes], encoding: str) -> str:
    head = file.read(4096).decode(encoding, errors="ignore").removeprefix("\ufeff").lstrip()
    file.seek(0)
    return next((format for format, pattern in _BY_CONTENT.items() if pattern.match(head)), "text")

"""Writes documents to a file, a folder or standard output."""

import filecmp
from collections.abc import Callable, Collection, Iterable
from itertools import groupby
from pathlib import Path
from typing import IO

from .bioc_json import write_bioc_json
from .bioc_xml import write_bioc_xml
from .brat import write_brat
from .file_names import FileNames
from .jsonl import write_jsonl
from .record import Document
from .replacing import differing_file, refuse_input, replacing

Writer = Callable[[Iterable[Document], IO[bytes]], None]
WRITERS: dict[str, Writer] = {"bioc-xml": write_bioc_xml, "bioc-json": write_bioc_json, "jsonl": write_jsonl}
_EXTENSIONS = {"bioc-xml": ".xml", "bioc-json": ".json", "jsonl": ".jsonl"}
_NOT_WRITTEN = {".txt", ".ann", ".csv", ".tsv", ".html", ".pubtator", ".gz"}


class Output:
    """A path with a format's extension is one file. Any other is a folder: brat, or a file for each input."""

    def __init__(
        self, path: Path, format: str | None, inputs: Collection[Path] = (), *, overwrite: bool = False
    ) -> None:
        suffix = "" if path.is_dir() else path.suffix.lower()
        by_extension = next((name for name, extension in _EXTENSIONS.items() if extension == suffix), None)
        self._path, self._is_file, self._overwrite = path, by_extension is not None, overwrite
        self._format = format or by_extension or "brat"
        self._inputs = {source.resolve() for source in inputs}
        if suffix in _NOT_WRITTEN:
            raise ValueError(f"{path}: {suffix} is not an output format; use .xml, .json, .jsonl or a folder")
        if self._is_file and self._format != by_extension:
            raise ValueError(f"{path} names a {by_extension} file, but the format asked for is {self._format}")
        if not self._is_file and path.exists() and not path.is_dir():
            raise ValueError(f"{path} exists and is not a folder")
        refuse_input(path, self._inputs)

    def write(self, documents: Iterable[Document]) -> None:
        if self._format == "brat":
            write_brat(documents, self._path, overwrite=self._overwrite, inputs=self._inputs)
        elif self._is_file:
            self._write_file(documents, self._path)
        else:
            names = FileNames()
            for origin, group in groupby(documents, lambda document: document.origin):
                self._write_file(group, self._path / (names.claim(origin) + _EXTENSIONS[self._format]))

    def _write_file(self, documents: Iterable[Document], path: Path) -> None:
        refuse_input(path, self._inputs)
        with replacing(path) as scratch:
            with scratch.open("wb") as file:
                WRITERS[self._format](documents, file)
            is_another = not self._is_file and path.exists() and not filecmp.cmp(scratch, path, shallow=False)
            if is_another and not self._overwrite:
                raise differing_file(path)

"""What the readers of one source share."""

import io
import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO

from lxml import etree

from ..concept import Label, Provenance
from .files import SourceFile

UNDECODABLE = re.compile("[\udc80-\udcff]")
_THREE_LETTER_CODES = dict(
    pair.split(":")
    for pair in "eng:en spa:es fre:fr fra:fr ger:de deu:de por:pt ita:it dut:nl nld:nl swe:sv nor:no dan:da fin:fi "
    "cze:cs ces:cs pol:pl rus:ru hun:hu tur:tr gre:el ell:el jpn:ja kor:ko chi:zh cmn:zh heb:he ara:ar baq:eu eus:eu "
    "cat:ca glg:gl est:et lav:lv ukr:uk english:en inglés:en spanish:es español:es".split()
)

logger = logging.getLogger("ontorim")


def split_values(value: str, separator: str = r"\|") -> list[str]:
    """The values in a cell, by a pattern, without empty ones."""
    return [part.strip() for part in re.split(separator, value) if part.strip()]


def language_code(tag: str) -> str:
    """`ENG`, `English` and `en-GB` are `en`."""
    code = re.split("[-_]", tag.lower())[0]
    return _THREE_LETTER_CODES.get(code, code)


@dataclass
class Context:
    name: str
    provenance: Provenance = field(default_factory=Provenance)
    languages: Collection[str] = ()  # chosen by the user; a reader may use them to spare work
    vocabularies: Collection[str] = ()
    taxa: Collection[str] = ()
    relation_names: dict[str, str] = field(default_factory=dict)  # a relation's id to its name, wherever that stands
    labels_for: Callable[[str], list[Label]] | None = None  # for concepts that the files leave without one
    known_spellings: Callable[[], dict[str, str]] = dict  # of the concepts so far; see `Collector.spellings`
    path: str = ""  # of the file being read
    has_several_files: bool = False

    @property
    def wanted_languages(self) -> Collection[str]:
        """For sources in so many languages that all would be too much. `all` is one of them if all are wanted."""
        return self.languages or ("en", "es")

    @contextmanager
    def open(self, file: SourceFile) -> Iterator[IO[bytes]]:
        if file.size > 20_000_000 and self.has_several_files and self.path != file.path:
            logger.info("Reading %s", file.path)
        self.path = file.path
        with file.open() as binary:
            yield binary

    @contextmanager
    def open_unmarked(self, file: SourceFile) -> Iterator[IO[bytes]]:
        """Past any byte order mark, for parsers that take none."""
        with self.open(file) as binary:
            binary.read(3 if binary.peek(3).startswith(b"\xef\xbb\xbf") else 0)  # type: ignore[attr-defined]
            yield binary

    def text(self, file: SourceFile) -> Iterator[str]:
        """Undecodable bytes become surrogates, so that their line can be named."""
        with self.open(file) as binary:
            yield from io.TextIOWrapper(binary, "utf-8-sig", errors="surrogateescape")

    def lines(self, file: SourceFile) -> Iterator[tuple[int, str]]:
        """Those that are UTF-8 and not blank, with their numbers and line ends."""
        for number, line in enumerate(self.text(file), 1):
            if not line.isascii() and UNDECODABLE.search(line):
                self.skip_line(number, "not UTF-8")
            elif not line.isspace():
                yield number, line

    def rows(self, file: SourceFile, separator: str, width: int) -> Iterator[list[str]]:
        """The fields of each line that has enough, in a format without quoting. `#` starts a comment."""
        for number, line in self.lines(file):
            if line[0] != "#":
                if len(fields := line.rstrip("\n").split(separator)) >= width:
                    yield fields
                else:
                    self.bad_line(number, line, f"too few fields: {len(fields)}, where {width} are needed")

    def elements(self, file: SourceFile, *tags: str) -> Iterator[etree._Element]:
        """Each is dropped after its turn. No DTD is fetched, and no entity expanded."""
        with self.open(file) as binary:
            try:
                for _, element in etree.iterparse(binary, tag=tags, resolve_entities=False, no_network=True):
                    yield element
                    if (parent := element.getparent()) is not None:
                        element.clear()
                        del parent[: parent.index(element)]
            except etree.XMLSyntaxError as error:
                raise ValueError(f"line {error.lineno}: broken XML, or cut short: {error.msg}") from error

    def bad_line(self, number: int, line: str, cause: str) -> None:
        if not line.endswith("\n"):
            raise ValueError(f"the file seems cut short in line {number} ({cause})")
        self.skip_line(number, cause)

    def skip_line(self, number: int, cause: str) -> None:
        self.provenance.skipped_lines += 1
        if len(self.provenance.problems) < 10:
            file = f"{PurePosixPath(self.path).name}, " if self.has_several_files else ""
            self.provenance.problems.append(f"{file}line {number}: {cause}")

    def note_release(self, release: str | None) -> None:
        self.provenance.release = self.provenance.release or release or ""

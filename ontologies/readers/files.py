"""The files of a source, wherever they lie: plain, compressed, in a folder or in an archive."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_TAR = re.compile(r".*\.(tar(\.(gz|bz2|xz))?|tgz)", re.IGNORECASE)
_HEAD = 2**16


@dataclass
class SourceFile:
    path: str  # as messages give it
    size: int
    opener: Callable[[], IO[bytes]]
    is_member: bool = False  # of a folder or an archive, where files that are no ontology are passed over
    format: str = ""

    @property
    def name(self) -> str:
        """Without folders or a compression's extension, in lower case."""
        return without_compression(PurePosixPath(self.path).name).lower()

    @property
    def extension(self) -> str:
        return PurePosixPath(self.name).suffix

    @cached_property
    def head(self) -> str:
        """Enough of the start to tell the format."""
        with self.open() as binary:
            return binary.read(_HEAD).decode("utf-8-sig", "replace")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        decompress = _DECOMPRESSORS.get(PurePosixPath(self.path).suffix.lower(), lambda plain: plain)
        with _undamaged(self.path), self.opener() as raw, decompress(raw) as binary:
            yield binary


class FileError(ValueError):
    """Its message names the file."""


def without_compression(name: str) -> str:
    return re.sub(r"(\.tar)?\.(gz|bz2|xz|zip|tar|tgz)$", "", name, flags=re.IGNORECASE)


def files_in(path: Path, archives: ExitStack) -> list[SourceFile]:
    """Archives stay open as long as `archives` does."""
    if not path.is_dir():
        return _unpacked(_on_disk(path, is_member=False), archives)
    found = sorted(each for each in path.rglob("*") if each.is_file() and _is_visible(each.relative_to(path).parts))
    return [file for each in found for file in _release_part(_on_disk(each, is_member=True), archives)]


def _on_disk(path: Path, *, is_member: bool) -> SourceFile:
    return SourceFile(path.as_posix(), path.stat().st_size, lambda: path.open("rb"), is_member)


def _unpacked(file: SourceFile, archives: ExitStack) -> list[SourceFile]:
    members: list[tuple[str, int, Any]]
    with _undamaged(file.path):
        if file.path.lower().endswith((".zip", ".nlm")):
            zipped = archives.enter_context(zipfile.ZipFile(archives.enter_context(file.opener())))
            if any(each.flag_bits & 1 for each in zipped.infolist()):
                raise FileError(f"{file.path} has a password; unpack it first")
            infos = [each for each in zipped.infolist() if not each.is_dir()]
            members = [(each.filename, each.file_size, partial(zipped.open, each)) for each in infos]
        elif _TAR.fullmatch(file.path):
            tar = archives.enter_context(tarfile.TarFile.open(fileobj=archives.enter_context(file.opener())))
            members = [(each.name, each.size, partial(tar.extractfile, each)) for each in tar if each.isfile()]
        else:
            return [file]
    members = sorted((each for each in members if _is_visible(PurePosixPath(each[0]).parts)), key=lambda each: each[0])
    is_member = file.is_member or len(members) > 1
    files = [SourceFile(f"{file.path}/{name}", size, opener, is_member) for name, size, opener in members]
    return files if file.is_member else [part for each in files for part in _release_part(each, archives)]


def _release_part(file: SourceFile, archives: ExitStack) -> list[SourceFile]:
    """The full UMLS release keeps its tables in further zip archives, named `.nlm`."""
    return _unpacked(file, archives) if file.extension == ".nlm" else [file]


def _is_visible(parts: tuple[str, ...]) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in parts)


@contextmanager
def _undamaged(path: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bz2 report damage without a number
            raise
        raise FileError(f"{path} is damaged or cut short: {' '.join(str(error).split())}") from error

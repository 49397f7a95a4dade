"""A reader for each ontology format, chosen by the file's extension."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from ..concept import Concept, Provenance
from .obo import read_obo
from .term_list import read_term_list


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX") and not name.endswith("/")]
        if len(names) != 1:
            raise ValueError(f"the archive holds {len(names)} files; unpack it and name one")
        return archive.open(names[0])


_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}
_TERM_LISTS = (".csv", ".tsv", ".tab", ".txt")


def source_name(path: Path) -> str:
    """`hp.obo.gz` is `hp`."""
    return re.sub(r"[^\w.-]+", "_", _uncompressed(path).stem).strip("_.-") or "terms"


def read_concepts(path: Path, name: str, provenance: Provenance) -> Iterator[Concept]:
    extension = _uncompressed(path).suffix.lower()
    if extension != ".obo" and extension not in _TERM_LISTS:
        raise ValueError(f"{path}: unknown ontology format; use OBO (.obo) or a term list ({', '.join(_TERM_LISTS)})")
    try:
        binary = _DECOMPRESSORS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path)
        # Undecodable bytes become surrogates, so that each reader can name their line.
        with io.TextIOWrapper(binary, "utf-8-sig", errors="surrogateescape") as lines:
            if extension == ".obo":
                yield from read_obo(lines, provenance)
            else:
                yield from read_term_list(lines, name, is_table=extension != ".txt")
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path

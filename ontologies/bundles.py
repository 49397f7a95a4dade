"""The sources that ship with Ontorim: their columns, compressed, from which the first run compiles a store."""

import logging
import lzma
from pathlib import Path

import numpy as np

from .arrays import Arrays, Header, pack, unpack
from .home import cached, file_digest
from .store import FORMAT_VERSION, Store

BUNDLED = ("mesh", "go", "mondo", "hgnc", "wordnet")
FOLDER = Path(__file__).parent / "bundled"

logger = logging.getLogger("ontorim")


def open_bundled(name: str) -> Store:
    bundle = FOLDER / f"{name}.xz"

    def build(target: Path) -> None:
        from .compiler import write_store

        logger.info("Unpacking %s (first run only)", name)
        write_store(*read_bundle(bundle), target)

    return Store(cached(f"{name}-{file_digest(bundle)}-{FORMAT_VERSION}.store", build), name, bundled=True)


def write_bundle(columns: Arrays, header: Header, path: Path) -> None:
    """Rows that only rise compress far better as differences."""
    steps = {name: np.diff(rows, prepend=np.int32(0)) for name, rows in columns.items() if name.endswith(".concept")}
    path.write_bytes(lzma.compress(pack({**columns, **steps}, header), preset=9 | lzma.PRESET_EXTREME))


def read_bundle(path: Path) -> tuple[Arrays, Header]:
    columns, header = unpack(lzma.decompress(path.read_bytes()))
    rows = {name: steps.cumsum(dtype=np.int32) for name, steps in columns.items() if name.endswith(".concept")}
    return {**columns, **rows}, header

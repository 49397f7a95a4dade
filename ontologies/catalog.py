"""Finds a source by name or file, and compiles it the first time."""

import hashlib
import json
import logging
import lzma
import os
import re
from pathlib import Path

from . import readers
from .arrays import unpack
from .concept import Provenance
from .home import cached, home, publish
from .store import Store

BUNDLED = ("mesh", "go", "mondo", "hgnc", "wordnet")
BUNDLE_FOLDER = Path(__file__).parent / "bundled"
_COMPILER_VERSION = 1  # raise it when a reader or the compiler would give another result, to renew cached stores

logger = logging.getLogger("ontorim")


def open_source(source: str | os.PathLike[str]) -> Store:
    """A source that was added or is bundled, by name, or else an ontology file."""
    if isinstance(source, str):
        for name, path in _added().items():
            if name.lower() == source.lower():
                return Store(path, name)
        if source.lower() in BUNDLED:
            return open_bundled(source.lower())
    path = _existing_file(source)
    name = readers.source_name(path)
    # Bare ids get the name as their prefix, so it is part of the content.
    key = hashlib.sha256(json.dumps([_file_digest(path), path.name]).encode()).hexdigest()[:20]
    store = Store(cached(f"file-{key}-{_COMPILER_VERSION}.store", lambda target: _compile(path, name, target)), name)
    _report_skipped_lines(path, store)
    return store


def open_bundled(name: str) -> Store:
    if name not in BUNDLED:
        raise ValueError(f"no source named {name!r} is bundled")
    bundle = BUNDLE_FOLDER / f"{name}.xz"

    def build(target: Path) -> None:
        from .compiler import write_store

        logger.info("Unpacking %s (first run only)", name)
        write_store(*unpack(lzma.decompress(bundle.read_bytes())), target)

    return Store(cached(f"{name}-{_file_digest(bundle)}-{_COMPILER_VERSION}.store", build), name, bundled=True)


def add_source(file: str | os.PathLike[str], name: str | None = None) -> Store:
    """Compiles a file for later use by name, in place of any source of that name."""
    path = _existing_file(file)
    name = name or readers.source_name(path)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} cannot name a source: use letters, digits, '.', '-' and '_'")
    name = next((known for known in source_names() if known.lower() == name.lower()), name)
    target = home().absolute() / "sources" / f"{name}.store"
    store = Store(publish(target, lambda scratch: _compile(path, name, scratch), replace=True), name)
    _report_skipped_lines(path, store)
    return store


def remove_source(name: str) -> None:
    """Forgets an added source. A bundled one of that name is then used again."""
    paths = [path for added, path in _added().items() if added.lower() == name.lower()]
    if not paths:
        raise ValueError(f"no source named {name!r} has been added")
    paths[0].unlink()


def source_names() -> list[str]:
    return list(dict.fromkeys([*BUNDLED, *_added()]))


def _added() -> dict[str, Path]:
    return {path.stem: path for path in sorted((home().absolute() / "sources").glob("*.store"))}


def _existing_file(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not path.is_file():
        raise ValueError(f"{path} is neither a file nor a known source ({', '.join(source_names())})")
    return path


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _compile(path: Path, name: str, target: Path) -> None:
    from .compiler import to_columns, write_store

    logger.info("Compiling %s", path)
    provenance = Provenance()
    columns, header = to_columns(readers.read_concepts(path, name, provenance), provenance)
    if not len(columns["labels"]):
        raise ValueError(f"{path} holds no named concept" + "".join(f"; {cause}" for cause in provenance.problems[:1]))
    write_store(columns, header, target)


def _report_skipped_lines(path: Path, store: Store) -> None:
    if count := store.provenance.skipped_lines:
        logger.warning("%s: skipped %d bad line(s): %s", path, count, "; ".join(store.provenance.problems[:3]))

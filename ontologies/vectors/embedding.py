"""Gives a source other vectors. It is then an added source, also if it was bundled."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .. import catalog
from ..compiler import write_store
from ..graph import Graph
from ..store import Store
from .published import Coverage, import_vectors
from .settings import WalkSettings


def learn(
    store: Store, settings: WalkSettings, name: str, advance: Callable[[int, int], object] | None = None
) -> Store:
    from .walks import learn_vectors

    vectors = learn_vectors(Graph.of(store.arrays, store.header), settings, advance)
    return _install(store, vectors, settings.method, name)


def take_over(store: Store, path: Path, mapping: Path | None, name: str) -> tuple[Store, Coverage]:
    vectors, coverage = import_vectors(store, path, mapping)
    return _install(store, vectors, "imported", name), coverage


def reset(store: Store, name: str) -> Store:
    """Back to structural vectors."""
    columns = {key: column for key, column in store.arrays.items() if key != "vectors"}
    return catalog.install(name, lambda target: write_store(columns, store.header, target))


def _install(store: Store, vectors: np.ndarray, method: str, name: str) -> Store:
    """No two runs or files give related vectors, so a checksum is part of the method's name."""
    header = {**store.header, "vectors": f"{method}-{hashlib.sha256(vectors.data).hexdigest()[:12]}"}
    return catalog.install(name, lambda target: write_store({**store.arrays, "vectors": vectors}, header, target))

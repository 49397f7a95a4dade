"""Writes a store: the columns, which are what is bundled, and what derives from them."""

import hashlib
import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from .arrays import Arrays, Header, Strings, write_file
from .collector import Collector
from .concept import Provenance, Record
from .graph import Graph
from .store import COLUMNS, FORMAT_VERSION, STRING_COLUMNS, id_key
from .vectors import structural


def to_columns(records: Iterable[Record], provenance: Provenance) -> tuple[Arrays, Header]:
    collector = Collector()
    collector.add(records)
    return collector.columns(provenance, {})


def write_store(columns: Arrays, header: Header, path: Path) -> None:
    """With structural vectors, unless the columns have vectors already."""
    if "vectors" not in columns:
        columns = {**columns, "vectors": structural.structural_vectors(Graph.of(columns, header))}
        header = {**header, "vectors": structural.METHOD}
    arrays = {name: columns[name] for name in (*COLUMNS, "vectors")}
    strings = {name: Strings(columns[name]) for name in STRING_COLUMNS}
    arrays.update({f"{name}.start": column.starts for name, column in strings.items()})
    keys = np.fromiter(map(id_key, chain(strings["ids"], strings["former_ids"])), np.uint32)
    arrays["id_order"] = keys.argsort(kind="stable").astype(np.int32)
    arrays["id_keys"] = keys[arrays["id_order"]]
    # The digest stands for what matches, so vectors are no part of it.
    digest = hashlib.sha256(json.dumps([header["label_kinds"], header["provenance"]["general"]]).encode())
    for name in COLUMNS:
        digest.update(np.ascontiguousarray(columns[name]).data)
    write_file(arrays, {**header, "format": FORMAT_VERSION, "digest": digest.hexdigest()[:20]}, path)

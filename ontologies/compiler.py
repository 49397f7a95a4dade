"""Turns concepts into a store's file: first the columns, which are what is bundled, then what derives from them."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from . import vectors
from .arrays import Arrays, join_strings, pack, split_strings, string_starts
from .concept import PARENT_RELATIONS, SCOPES, Concept, Provenance
from .store import FORMAT_VERSION, LIST_COLUMNS, STRING_COLUMNS, id_key


def to_columns(concepts: Iterable[Concept], provenance: Provenance) -> tuple[Arrays, dict[str, Any]]:
    rows = _merged(concepts)
    labels = [label for concept in rows for label in concept.labels]
    edges = [edge for concept in rows for edge in concept.edges]
    label_kinds = {kind: number for number, kind in enumerate(dict.fromkeys(label[1:] for label in labels))}
    relations = {name: number for number, name in enumerate(dict.fromkeys(edge.relation for edge in edges))}
    columns = {
        "ids": join_strings(concept.id for concept in rows),
        "definitions": join_strings(concept.definition for concept in rows),
        "obsolete": np.array([concept.obsolete for concept in rows], np.uint8),
        "labels": join_strings(label.text for label in labels),
        "labels.kind": np.array([label_kinds[label[1:]] for label in labels], np.uint16),
        "edges": join_strings(edge.target for edge in edges),
        "edges.relation": np.array([relations[edge.relation] for edge in edges], np.uint16),
    }
    for name in ("xrefs", "types", "former_ids"):
        columns[name] = join_strings(value for concept in rows for value in getattr(concept, name))
    for name in LIST_COLUMNS:
        columns[f"{name}.count"] = np.array([len(getattr(concept, name)) for concept in rows], np.uint32)
    header = {"label_kinds": list(label_kinds), "relations": list(relations), "provenance": asdict(provenance)}
    return columns, header


def write_store(columns: Arrays, header: dict[str, Any], path: Path) -> None:
    arrays = dict(columns)
    for name in STRING_COLUMNS:
        arrays[f"{name}.start"] = string_starts(columns[name])
    for name in LIST_COLUMNS:
        counts = arrays.pop(f"{name}.count")
        arrays[f"{name}.concept"] = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    ids = split_strings(columns["ids"])
    keys = np.array(list(map(id_key, ids + split_strings(columns["former_ids"]))), np.uint32)
    arrays["id_order"] = keys.argsort(kind="stable").astype(np.int32)
    arrays["id_keys"] = keys[arrays["id_order"]]
    arrays["vectors"] = _vectors(ids, arrays, header["relations"])
    digest = hashlib.sha256(pack(columns, header)).hexdigest()[:20]
    path.write_bytes(pack(arrays, {**header, "format": FORMAT_VERSION, "digest": digest, "vectors": vectors.METHOD}))


def _merged(concepts: Iterable[Concept]) -> list[Concept]:
    """One row an id, without repeats, and with the preferred name as its first label."""
    by_id: dict[str, Concept] = {}
    for concept in concepts:
        concept.id = "_".join(concept.id.split())
        first = by_id.setdefault(concept.id, concept)
        if first is not concept:
            first.definition = first.definition or concept.definition
            first.obsolete |= concept.obsolete
            for name in LIST_COLUMNS:
                getattr(first, name).extend(getattr(concept, name))
    for concept in by_id.values():
        distinct = {}
        for label in sorted(concept.labels, key=lambda label: SCOPES.index(label.scope)):
            if label.text and (label.text, label.language) not in distinct:
                distinct[label.text, label.language] = label
        concept.labels = list(distinct.values())
        for name in ("edges", "xrefs", "types", "former_ids"):
            setattr(concept, name, list(dict.fromkeys(getattr(concept, name))))
    return list(by_id.values())


def _vectors(ids: list[str], arrays: Arrays, relations: list[str]) -> np.ndarray:
    """Types, and edge targets that the source does not define, are nodes too."""
    nodes = {concept_id: row for row, concept_id in enumerate(ids)}
    targets, types = (
        np.array([nodes.setdefault(prefix + name, len(nodes)) for name in split_strings(arrays[column])], np.int32)
        for column, prefix in (("edges", ""), ("types", "type "))
    )
    upward = np.array([relation in PARENT_RELATIONS for relation in relations], bool)[arrays["edges.relation"]]
    origins = arrays["edges.concept"]
    return vectors.structural_vectors(
        list(nodes),
        parents=(origins[upward], targets[upward]),
        types=(arrays["types.concept"], types),
        neighbours=(origins[~upward], targets[~upward]),
    )[: len(ids)]

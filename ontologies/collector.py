"""Gathers a stream of records into columns. It keeps no object for a label or an edge, so millions fit in memory."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np

from .arrays import Arrays, Header, Strings, encode_string, join_strings
from .concept import MERGED_INTO, SCOPES, Addition, Concept, Label, Provenance, Record

MOST_IDS = 50_000_000
_MOST_KINDS = 2**16  # of labels, and of relations
_CHUNK = 1_000_000


def _numbering() -> defaultdict[Any, int]:
    return defaultdict(count().__next__)


class _Entries:
    """A list column as it grows: each entry's node and a number that tells it from the node's other entries."""

    def __init__(self, value_type: str) -> None:
        self.nodes, self.values, self.kinds, self.texts = array("i"), array(value_type), array("H"), bytearray()

    def add_text(self, node: int, text: str) -> None:
        self.nodes.append(node)
        self.values.append(hash(text))
        self.texts += encode_string(text)

    def strings(self) -> Strings:
        return Strings(np.frombuffer(self.texts, np.uint8))


class Collector:
    """Every id that is mentioned is a node. Those that a `Concept` declares become the rows, in that order."""

    def __init__(self) -> None:
        self._nodes, self._kinds, self._relations, self._type_names = (_numbering() for _ in range(4))
        self._declared, self._obsolete = array("i"), array("i")
        self._labels, self._definitions, self._xrefs = (_Entries("q") for _ in range(3))
        self._edges, self._types, self._former_ids = (_Entries("i") for _ in range(3))
        self._is_link = bytearray()

    def add(self, records: Iterable[Record]) -> None:
        nodes, relations, edges, is_link = self._nodes, self._relations, self._edges, self._is_link
        try:
            for record in records:
                if isinstance(record, tuple):
                    edges.nodes.append(nodes[record[0]])
                    edges.kinds.append(relations[record[1]])
                    edges.values.append(nodes[record[2]])
                    is_link.append(True)
                else:
                    self._add_concept(record)
        except OverflowError as error:
            raise ValueError(f"a source may have up to {_MOST_KINDS:,} relations, and as many languages") from error

    def _add_concept(self, concept: Concept) -> None:
        nodes, edges = self._nodes, self._edges
        node = nodes["_".join(concept.id.split())]
        if node >= MOST_IDS:
            raise ValueError(f"a source may have up to {MOST_IDS:,} ids; filter it, or leave out some of its files")
        if type(concept) is not Addition:
            self._declared.append(node)
        if concept.obsolete:
            self._obsolete.append(node)
        if concept.definition:
            self._definitions.add_text(node, concept.definition)
        for label in concept.labels:
            if label.text:
                self._labels.add_text(node, label.text)
                self._labels.kinds.append(self._kinds[label[1:]])
        for relation, target in concept.edges:
            edges.nodes.append(node)
            edges.kinds.append(self._relations[relation])
            edges.values.append(nodes[target])
            self._is_link.append(False)
        for xref in concept.xrefs:
            self._xrefs.add_text(node, xref)
        for name in concept.types:
            self._types.nodes.append(node)
            self._types.values.append(self._type_names[name])
        for former_id in concept.former_ids:
            self._former_ids.nodes.append(node)
            self._former_ids.values.append(nodes[former_id])

    def spellings(self) -> dict[str, str]:
        """Labels and ids in lower case, to their concept's id. A label of several concepts leads to an empty one."""
        ids = list(self._nodes)
        found: dict[str, str] = {}
        for node, text in zip(self._labels.nodes, self._labels.texts.decode().lower().split("\0"), strict=False):
            found[text] = ids[node] if found.get(text, ids[node]) == ids[node] else ""
        for concept_id in map(ids.__getitem__, self._declared):
            found[concept_id.lower()] = found[concept_id.lower().replace(":", "_", 1)] = concept_id
        return found

    def declare_the_rest(self) -> None:
        """For additions that have nothing to be added to: whatever has a label becomes a concept."""
        self._declared.extend(self._labels.nodes)

    def name_the_rest(self, labels_for: Callable[[str], list[Label]]) -> None:
        """Gives labels to the declared ids that have none."""
        unnamed = np.zeros(len(self._nodes), bool)
        unnamed[np.asarray(self._declared)] = True
        unnamed[np.asarray(self._labels.nodes)] = False
        ids = (concept_id for concept_id, wanted in zip(list(self._nodes), unnamed.data, strict=True) if wanted)
        self.add(Addition(concept_id, labels_for(concept_id)) for concept_id in ids)

    def columns(self, provenance: Provenance, relation_names: Mapping[str, str]) -> tuple[Arrays, Header]:
        """One row an id, without repeats, and with the preferred name as its first label. Uses the collector up."""
        ids = Strings(join_strings(self._nodes))
        self._nodes.clear()
        declared, first_seen = np.unique(np.asarray(self._declared), return_index=True)
        declared = declared[first_seen.argsort()]
        is_obsolete = np.zeros(len(ids), bool)
        is_obsolete[np.asarray(self._obsolete)] = True

        stands_for = self._resolve_merges(declared, len(ids))
        is_folded = stands_for != np.arange(len(ids))
        nodes = declared[~is_folded[declared]]
        row_of = np.full(len(ids), -1, np.int32)
        row_of[nodes] = np.arange(len(nodes))
        row_of = row_of[stands_for]
        owner_of = np.where(is_folded & is_obsolete, -1, row_of)  # an obsolete record lends only its id

        columns = {"ids": ids.take(nodes), "obsolete": is_obsolete[nodes].astype(np.uint8)}
        provenance.stray_labels += int(np.count_nonzero(row_of[np.asarray(self._labels.nodes)] < 0))
        label_kinds = self._label_columns(columns, owner_of, is_folded)
        relations = self._edge_columns(columns, ids, owner_of, row_of, relation_names)

        owners = owner_of[np.asarray(self._xrefs.nodes)]
        kept = _distinct(owners, np.asarray(self._xrefs.values))
        columns["xrefs"], columns["xrefs.concept"] = self._xrefs.strings().take(kept), owners[kept]

        owners, types = owner_of[np.asarray(self._types.nodes)], np.asarray(self._types.values)
        kept = _distinct(owners, types)
        columns["types"], columns["types.concept"] = types[kept], owners[kept]
        columns["type_names"] = join_strings(self._type_names)

        folded = np.flatnonzero(is_folded)
        owners = row_of[np.concatenate([self._former_ids.nodes, folded])]
        former = np.concatenate([self._former_ids.values, folded])
        kept = _distinct(owners, former)
        columns["former_ids"], columns["former_ids.concept"] = ids.take(former[kept]), owners[kept]

        self._definitions.add_text(0, "")
        defined = np.asarray(self._definitions.nodes)[:-1]
        kept = _distinct(owner_of[defined], np.zeros(len(defined), np.int8), is_folded[defined])
        chosen = np.full(len(nodes), len(defined))
        chosen[owner_of[defined[kept]]] = kept
        columns["definitions"] = self._definitions.strings().take(chosen)
        return columns, {"label_kinds": label_kinds, "relations": relations, "provenance": vars(provenance)}

    def _resolve_merges(self, declared: np.ndarray, size: int) -> np.ndarray:
        """The node that each node stands for: itself, unless it is a former id or is merged into a declared one."""
        is_declared = np.zeros(size, bool)
        is_declared[declared] = True
        stands_for = np.arange(size, dtype=np.int32)
        owners, former = np.asarray(self._former_ids.nodes), np.asarray(self._former_ids.values)
        stands_for[former[~is_declared[former]]] = owners[~is_declared[former]]
        merges = np.asarray(self._edges.kinds) == self._relations.get(MERGED_INTO, _MOST_KINDS)
        stands_for[np.asarray(self._edges.nodes)[merges]] = np.asarray(self._edges.values)[merges]
        ends = stands_for
        for _ in range(5):  # chains of up to 32 steps; longer ones, like cycles, stay unmerged
            ends = ends[ends]
        return np.where(is_declared[ends] & (stands_for[ends] == ends), ends, np.arange(size, dtype=np.int32))

    def _label_columns(self, columns: Arrays, owner_of: np.ndarray, is_folded: np.ndarray) -> list[Any]:
        nodes, kinds = np.asarray(self._labels.nodes), np.asarray(self._labels.kinds)
        if is_folded[nodes].any():
            synonym_kinds = [("exact", *kind[1:]) if kind[0] == "name" else kind for kind in self._kinds]
            as_synonym = np.array([self._kinds[kind] for kind in synonym_kinds], np.uint16)
            kinds = np.where(is_folded[nodes], as_synonym[kinds], kinds)
        known = [Label("", *kind) for kind in self._kinds]
        ranks = [2 * SCOPES.index(kind.scope) + (kind.scope == "name" and kind.language != "en") for kind in known]
        languages = np.array([hash(kind.language) for kind in known], np.int64)
        owners = owner_of[nodes]
        kept = _distinct(owners, np.asarray(self._labels.values) ^ languages[kinds], np.array(ranks, np.int8)[kinds])
        columns["labels"], columns["labels.concept"] = self._labels.strings().take(kept), owners[kept]
        used, numbers = np.unique(kinds[kept], return_inverse=True)
        columns["labels.kind"] = numbers.astype(np.uint16)
        del self._labels
        return [known[kind][1:] for kind in used]

    def _edge_columns(
        self, columns: Arrays, ids: Strings, owner_of: np.ndarray, row_of: np.ndarray, names: Mapping[str, str]
    ) -> list[str]:
        """A target that the source does not declare is numbered after the rows, and named in `outside`."""
        renamed = _numbering()
        relations = np.array([renamed[names.get(name, name)] for name in self._relations], np.uint16)
        origins, nodes = np.asarray(self._edges.nodes), np.asarray(self._edges.values)
        relations, owners, targets = relations[np.asarray(self._edges.kinds)], owner_of[origins], row_of[nodes]
        owners[((targets == owners) & (origins != nodes)) | ((targets < 0) & np.frombuffer(self._is_link, bool))] = -1
        leaves = (targets < 0) & (owners >= 0)
        outside, numbers = np.unique(nodes[leaves], return_inverse=True)
        targets[leaves] = len(columns["obsolete"]) + numbers
        del self._edges, origins, nodes
        kept = _distinct(owners, targets.astype(np.int64) << 16 | relations)
        columns["outside"] = ids.take(outside)
        columns["edges"], columns["edges.concept"] = targets[kept], owners[kept]
        columns["edges.relation"] = relations[kept]
        return list(renamed)


def _distinct(owners: np.ndarray, values: np.ndarray, ranks: np.ndarray | None = None) -> np.ndarray:
    """The entries to keep, by owner, rank and arrival: each owner's first of each value. An owner of -1 has none."""
    order = owners.argsort(kind="stable") if ranks is None else np.lexsort((ranks, owners))
    order = order[np.count_nonzero(owners < 0) :].astype(np.int32)
    sorted_owners = owners[order]
    kept = []
    for chunk in np.split(order, np.unique(sorted_owners.searchsorted(sorted_owners[_CHUNK::_CHUNK]))):
        own, own_values = owners[chunk], values[chunk]
        alike = np.lexsort((own_values, own))
        is_first = np.ones(len(chunk), bool)
        is_first[alike[1:]] = (np.diff(own[alike]) != 0) | (np.diff(own_values[alike]) != 0)
        kept.append(chunk[is_first])
    return np.concatenate(kept)

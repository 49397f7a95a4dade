"""A compiled source: one memory-mapped file, which opens at once whatever its size."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

from .arrays import Strings, map_file
from .concept import Concept, Edge, Label, Provenance

FORMAT_VERSION = 1
LIST_COLUMNS = ("labels", "edges", "xrefs", "types", "former_ids")
STRING_COLUMNS = ("ids", "definitions", *LIST_COLUMNS)


def id_key(concept_id: str) -> int:
    return crc32(concept_id.upper().encode())


class Store:
    """Concepts are numbered by row. `name` is not part of the file: it is what this use of the source is called."""

    def __init__(self, path: Path, name: str, *, bundled: bool = False) -> None:
        self.path, self.name, self.bundled = path, name, bundled
        self.arrays, header = map_file(path)
        if header.get("format") != FORMAT_VERSION:
            raise ValueError(f"{path} has store format {header.get('format')}, which needs a newer Ontorim")
        self.digest: str = header["digest"]
        self.provenance = Provenance(**header["provenance"])
        self.vector_method: str = header["vectors"]
        self.vectors = self.arrays["vectors"]
        self.label_kinds = [Label("", *kind) for kind in header["label_kinds"]]
        self._relations: list[str] = header["relations"]
        self._strings = {name: Strings(self.arrays[name], self.arrays[f"{name}.start"]) for name in STRING_COLUMNS}
        self.ids, self.label_texts = self._strings["ids"], self._strings["labels"]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, self.name, self.bundled)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Concept]:
        return map(self.concept_at, range(len(self)))

    def row(self, concept_id: str) -> int | None:
        """The row of a current or former id. Letter case matters only between ids that differ in nothing else."""
        keys, key = self.arrays["id_keys"].data, id_key(concept_id)
        entries = self.arrays["id_order"].data[bisect_left(keys, key) : bisect_left(keys, key + 1)]
        found = [entry for entry in map(self._id_entry, entries) if entry[0].upper() == concept_id.upper()]
        obsolete = self.arrays["obsolete"]
        return min(found, key=lambda entry: (obsolete[entry[1]], entry[0] != concept_id))[1] if found else None

    def concept(self, concept_id: str) -> Concept | None:
        row = self.row(concept_id)
        return None if row is None else self.concept_at(row)

    def name_of(self, concept_id: str) -> str:
        """Quicker than `concept(...).name`."""
        row, owners = self.row(concept_id), self.arrays["labels.concept"].data
        if row is not None and (first := bisect_left(owners, row)) < len(owners) and owners[first] == row:
            return self.label_texts[first]
        return concept_id

    def concept_at(self, row: int) -> Concept:
        def entries(column: str) -> dict[int, str]:
            owners = self.arrays[f"{column}.concept"].data
            return {i: self._strings[column][i] for i in range(bisect_left(owners, row), bisect_left(owners, row + 1))}

        kinds, relations = self.arrays["labels.kind"], self.arrays["edges.relation"]
        return Concept(
            id=self.ids[row],
            labels=[self.label_kinds[kinds[i]]._replace(text=text) for i, text in entries("labels").items()],
            definition=self._strings["definitions"][row],
            edges=[Edge(self._relations[relations[i]], target) for i, target in entries("edges").items()],
            xrefs=list(entries("xrefs").values()),
            types=list(entries("types").values()),
            former_ids=list(entries("former_ids").values()),
            obsolete=bool(self.arrays["obsolete"][row]),
        )

    def _id_entry(self, entry: int) -> tuple[str, int]:
        """`id_order` numbers the current ids first, then the former ones."""
        former = entry - len(self.ids)
        if former < 0:
            return self.ids[entry], entry
        return self._strings["former_ids"][former], int(self.arrays["former_ids.concept"][former])


def _reopen(path: Path, name: str, bundled: bool) -> Store:
    return Store(path, name, bundled=bundled)

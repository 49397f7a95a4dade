"""Finds a concept by the ways in which other people write its id."""

from collections import Counter
from collections.abc import Iterator

from .identifiers import known_curie, split_iri
from .store import Store

_SAMPLE = 2_000


class KeyFinder:
    """A key is a CURIE, an IRI, `GO_0005634`, or a bare id such as `C0011860` or ConceptNet's `ice_cream`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        sample = (store.ids[row] for row in range(0, len(store), 1 + len(store) // _SAMPLE))
        common = Counter(concept_id.partition(":")[0] for concept_id in sample).most_common(4)
        self._prefixes = ["CN:en/" if prefix == "CN" else prefix + ":" for prefix, _ in common]

    def row(self, key: str) -> int | None:
        return self.find(key)[0]

    def find(self, key: str) -> tuple[int | None, bool]:
        """The row, and whether the key is its current id in the right letter case."""
        for concept_id in self._readings(key.strip().removeprefix("<").removesuffix(">")):
            if (row := self._store.row(concept_id)) is not None:
                return row, self._store.ids[row].partition(":")[2] == concept_id.partition(":")[2]
        return None, False

    def _readings(self, key: str) -> Iterator[str]:
        if key.startswith(("http:", "https:", "urn:", "/c/")):
            namespace, local = split_iri(key)
            yield known_curie(key) or f"{self._store.provenance.prefixes.get(namespace)}:{local}"
            return
        yield key
        yield from (prefix + key for prefix in self._prefixes)
        if "_" in key:
            yield key.replace("_", ":", 1)

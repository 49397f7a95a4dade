"""The sources that a model listens to, and the check that their vectors are the ones it was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from spacy.tokens import Span

from ontorim.ontologies.store import Store

MATCH_FLAGS = 2  # a match's first token, and its last
_PROBES = 32


@dataclass(frozen=True)
class VectorRecord:
    """A few concepts' vectors as they were in training. They stay close across releases of the same source."""

    name: str
    method: str
    probes: dict[str, str]  # concept id to its vector's bytes, in hexadecimal

    @classmethod
    def of(cls, store: Store) -> "VectorRecord":
        current = np.flatnonzero(store.arrays["obsolete"] == 0)
        rows = current[np.linspace(0, len(current) - 1, _PROBES).astype(int)].tolist()
        return cls(
            store.name, store.vector_method, {store.ids[row]: store.vectors[row].tobytes().hex() for row in rows}
        )

    def check(self, store: Store) -> None:
        similarities = []
        for concept_id, digits in self.probes.items():
            recorded = np.frombuffer(bytes.fromhex(digits), np.int8).astype(np.float32)
            row = store.row(concept_id) if store.vector_method == self.method else None
            similarities.append(0.0 if row is None else recorded @ store.vectors[row] / 127**2)
        if np.median(similarities) < 0.6:
            raise ValueError(
                f"the source named {self.name!r} is not a release of the one that the model was trained on; "
                f"rename its file or, if it was added, run `ontorim ontology remove {self.name}`"
            )


class MatchVectors:
    """A match's vector is the mean of its candidates'."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.width = store.vectors.shape[1] + MATCH_FLAGS
        self._of_candidates = lru_cache(50_000)(self._mean)

    def __reduce__(self) -> tuple[Any, ...]:
        return MatchVectors, (self.store,)

    def __call__(self, matches: Iterable[Span]) -> tuple[np.ndarray, np.ndarray]:
        """The token range of each match, and its vector."""
        found = [(span.start, span.end, self._of_candidates(span.id_)) for span in matches]
        ranges = np.array([match[:2] for match in found], np.int64).reshape(-1, 2)
        return ranges, np.array([match[2] for match in found], np.float32).reshape(-1, self.store.vectors.shape[1])

    def _mean(self, candidates: str) -> np.ndarray:
        vectors = self.store.vectors[[row for row in map(self.store.row, candidates.split()) if row is not None]]
        # Scaled so that each number varies about as much as the text module's inputs do.
        return vectors.mean(0, dtype=np.float32) * np.float32(vectors.shape[1] ** 0.5 / 127)

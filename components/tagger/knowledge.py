"""A source's matches as a model's inputs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from spacy.tokens import Span

from ontorim.ontologies.store import Store
from ontorim.ontologies.vectors.scaling import unit

MATCH_FLAGS = 2  # a match's first token, and its last


class MatchVectors:
    """A match's vector is the mean of its candidates', each taken from the source's `centre` and at unit length.

    Most of a source's vectors point much the same way, which hides what tells them apart.
    """

    def __init__(self, store: Store, centre: Sequence[float] = ()) -> None:
        self.store, self._centre = store, np.array(centre, np.float32)
        self.width = store.vectors.shape[1] + MATCH_FLAGS
        self._of_candidates = lru_cache(50_000)(self._mean)

    def __reduce__(self) -> tuple[Any, ...]:
        return MatchVectors, (self.store, self._centre.tolist())

    def __call__(self, matches: Iterable[Span]) -> tuple[np.ndarray, np.ndarray]:
        """The token range of each match, and its vector."""
        found = [(span.start, span.end, self._of_candidates(span.id_)) for span in matches]
        ranges = np.array([match[:2] for match in found], np.int64).reshape(-1, 2)
        return ranges, np.array([match[2] for match in found], np.float32).reshape(-1, self.store.vectors.shape[1])

    def _mean(self, candidates: str) -> np.ndarray:
        vectors = self.store.vectors[[row for row in map(self.store.row, candidates.split()) if row is not None]]
        if len(self._centre):
            vectors = 127 * unit(vectors - self._centre) * vectors.any(axis=1, keepdims=True)  # no vector stays none
        # Scaled so that each number varies about as much as the text module's inputs do.
        return vectors.mean(0, dtype=np.float32) * np.float32(vectors.shape[1] ** 0.5 / 127)

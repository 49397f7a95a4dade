"""Which release of a source a trained model reads.

It follows the pipeline's source if that is a whole release with the same ids and much the same vectors. Otherwise it
keeps to the release that it was trained on, while the pipeline's matches come from the new one.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ontorim.ontologies.store import Store

_PROBES = 32
_LEAST_SIMILARITY = 0.6  # of a concept's vectors in two releases
_SAMPLE = 500
_LEAST_KEPT = 0.85  # the share of concepts that a whole release still has
_LEAST_MEDIAN = 0.9  # and their usual similarity

logger = logging.getLogger("ontorim")


@dataclass(frozen=True)
class VectorRecord:
    """A few concepts' vectors as they were in training."""

    name: str
    method: str
    probes: dict[str, str]  # concept id to its vector's bytes, in hexadecimal
    digest: str = ""
    centre: Sequence[float] = ()  # the mean of all its vectors

    @classmethod
    def of(cls, store: Store) -> "VectorRecord":
        has_vector = (store.arrays["obsolete"] == 0) & store.vectors.any(axis=1)
        rows = _spread(np.flatnonzero(has_vector), _PROBES)
        probes = {store.ids[row]: store.vectors[row].tobytes().hex() for row in rows}
        centre = store.vectors.mean(0, where=has_vector[:, None]).round(2).tolist()
        return cls(store.name, store.vector_method, probes, store.digest, centre)

    def choose(self, stores: Sequence[Store]) -> Store:
        """The first store is the pipeline's; the others are those of the same name that are still at hand."""
        similarities = {store: self._similarities(store) for store in stores}
        usable = [store for store in stores if np.median(similarities[store]) >= _LEAST_SIMILARITY]
        if not usable:
            raise ValueError(self._refusal(stores[0] if stores else None))
        trained = max(usable, key=lambda each: (each.digest == self.digest, np.mean(similarities[each]), each.bundled))
        current = stores[0]
        if (current.digest, current.vector_method) == (trained.digest, trained.vector_method):
            return current
        if cause := _why_not(current, trained):
            logger.info("The model keeps to %s, since the new one %s", _called(trained), cause)
            return trained
        logger.warning("the model was trained on %s, and now reads %s", _called(trained), _called(current))
        return current

    def _similarities(self, store: Store) -> list[float]:
        if store.vector_method != self.method:
            return [0.0]
        return [
            _similarity(np.frombuffer(bytes.fromhex(digits), np.int8), store, concept_id)
            for concept_id, digits in self.probes.items()
        ]

    def _refusal(self, store: Store | None) -> str:
        if store is None:
            return f"the model needs its source {self.name!r}; add that, or load the model with its own gazetteer"
        remedy = "use the source that the model was trained on, or train the model again"
        if store.vector_method != self.method:
            return f"{self.name!r} has {store.vector_method} vectors, but the model needs {self.method}; {remedy}"
        return f"the source named {self.name!r} is not a release of the one that the model was trained on; {remedy}"


def _why_not(new: Store, trained: Store) -> str:
    if new.vector_method != trained.vector_method:
        return "has other vectors"
    if new.provenance.restriction != trained.provenance.restriction:
        return "is restricted" if new.provenance.restriction else "is not restricted"
    if new.lacks_languages_of(trained):
        return "lacks a language"
    # A part may be small and yet carry the rest, as MeSH's descriptors do: so both all concepts and all parents count.
    is_current, targets = trained.arrays["obsolete"] == 0, trained.arrays["edges"]
    is_parent = np.bincount(targets[:: 1 + len(targets) // 1_000_000], minlength=len(trained))[: len(trained)] > 0
    for rows in (np.flatnonzero(is_current), np.flatnonzero(is_current & is_parent)):
        similarities = np.array([_likeness(trained, row, new) for row in _spread(rows, _SAMPLE)] or [1.0])
        if np.mean(similarities >= _LEAST_SIMILARITY) < _LEAST_KEPT:
            return "lacks many of its concepts, or has other ids or edges"
        if np.median(similarities) < _LEAST_MEDIAN:
            return "has other types or edges"
    return ""


def _likeness(trained: Store, row: int, new: Store) -> float:
    concept_id = trained.ids[row]
    is_named = new.name_of(concept_id) != concept_id or trained.name_of(concept_id) == concept_id
    return _similarity(trained.vectors[row], new, concept_id) if is_named else 0.0


def _similarity(vector: np.ndarray, store: Store, concept_id: str) -> float:
    row = store.row(concept_id)
    return 0.0 if row is None else float(vector.astype(np.float32) @ store.vectors[row]) / 127**2


def _spread(rows: np.ndarray, count: int) -> list[int]:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)].tolist()


def _called(store: Store) -> str:
    release = f" ({store.provenance.release})" if store.provenance.release else ""
    return f"{'the bundled' if store.bundled else 'your'} {store.name}{release}"

"""The component `ontorim_tagger`, which sets `doc.ents`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span

from ontorim.ontologies import catalog
from ontorim.ontologies.bundles import BUNDLED, open_bundled
from ontorim.ontologies.store import Store

from ..encoder.token_encoder import TokenEncoder
from ..gazetteer.component import Gazetteer
from ..gazetteer.lookup import Rules
from ..networks.crf import Entity, to_entities
from ..networks.tagger import Batch, join
from ..networks.threads import claim_threads
from ..saving import Saveable
from .consistency import follow_abbreviations
from .features import Reading, Stretch
from .knowledge import MatchVectors
from .model import TaggerModel

SHIPPED_MODELS = Path(__file__).parent / "models"
_BATCH_TOKENS = {"cpu": 4_000, "cuda": 64_000}
_Item = TypeVar("_Item", Doc, Stretch)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0").isdecimal()):
        raise ValueError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise ValueError(f"torch finds no GPU {name!r}; use the device 'cpu'")
    return torch.device(name)


class Tagger(Saveable):
    """Runs the language's shipped model, unless a saved one is loaded into it or one is assigned to `trained`."""

    def __init__(self, nlp: Language, *, device: str = "cpu", quantised: bool = True) -> None:
        self._nlp, self.device, self._quantised = nlp, choose_device(device), quantised

    @cached_property
    def trained(self) -> TaggerModel:
        """Not called `model`: spaCy takes that for a Thinc model, and reads it while it builds a pipeline."""
        if not (folder := SHIPPED_MODELS / str(self._nlp.lang)).is_dir():
            raise ValueError(f"no tagger ships for language {self._nlp.lang!r}; train one with `ontorim train ner`")
        return self.from_disk(folder).trained

    @property
    def labels(self) -> tuple[str, ...]:
        """Empty until a model is loaded: spaCy asks for them before it restores a saved one."""
        return tuple(self.trained.labels) if "trained" in vars(self) else ()

    @cached_property
    def encoder(self) -> TokenEncoder:
        return TokenEncoder(self.trained.encoder, self.device, quantised=self._quantised)

    @cached_property
    def _sources(self) -> dict[str, MatchVectors]:
        gazetteers = [component for _, component in self._nlp.components if isinstance(component, Gazetteer)]
        held = [store for each in gazetteers for store in (*each.stores.values(), *each.superseded.values())]

        def at_hand(name: str) -> list[Store]:
            stores: Sequence[Store | None] = [store for store in held if store.name == name] or [
                catalog.installed(name)
            ]
            return [store for store in (*stores, open_bundled(name) if name in BUNDLED else None) if store is not None]

        return {
            record.name: MatchVectors(record.choose(at_hand(record.name)), record.centre)
            for record in self.trained.sources
        }

    @cached_property
    def _own_gazetteers(self) -> dict[tuple[str, ...], Gazetteer]:
        return {}

    def load(self) -> None:
        """Does now what the first text would wait for, so that forked workers share it."""
        _ = self._sources
        self.encoder.load()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in self._batches(docs, batch_size):
            for doc, entities in zip(batch, self.predict(batch), strict=True):
                self.set_annotations(doc, entities)
                yield doc

    def read(self, doc: Doc) -> Reading:
        """Uses the gazetteer's matches of the releases that the model reads, and finds any others itself."""
        unmatched = tuple(
            name
            for name, vectors in self._sources.items()
            if name not in doc.spans or doc.spans[name].attrs.get("store") != vectors.store.digest
        )
        if unmatched and unmatched not in self._own_gazetteers:
            stores = [self._sources[name].store for name in unmatched]
            self._own_gazetteers[unmatched] = Gazetteer(stores, Rules(str(self._nlp.lang)))
        groups = {**doc.spans, **self._own_gazetteers[unmatched].predict(doc)} if unmatched else doc.spans
        return Reading(doc, [(vectors, groups[name]) for name, vectors in self._sources.items()])

    def prepare(self, stretches: Sequence[Stretch]) -> list[Batch]:
        encoded = self.encoder([stretch.sentences() for stretch in stretches])
        return [stretch.batch(vectors) for stretch, vectors in zip(stretches, encoded, strict=True)]

    def predict(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Each document's entities, as token ranges and label numbers."""
        claim_threads()
        readings = [self.read(doc) for doc in docs]
        network = self.trained.network.to(self.device)
        stretches = (stretch for reading in readings for stretch in reading.stretches())
        tags = [network.predict(join(self.prepare(batch))) for batch in self._batches(stretches, 1000)]
        ends = np.cumsum([len(reading.words) for reading in readings])
        by_document = np.split(np.concatenate([np.zeros(0, np.int64), *tags]), ends)
        return [
            [(reading.tokens[start], reading.tokens[end - 1] + 1, label) for start, end, label in decode(reading, own)]
            for reading, own in zip(readings, by_document, strict=False)
        ]

    def set_annotations(self, doc: Doc, entities: list[Entity]) -> None:
        """Entities that an earlier component has set stay, as with spaCy's own recogniser."""
        earlier = doc.ents
        taken = {token for span in earlier for token in range(span.start, span.end)}
        spans = [
            Span(doc, start, end, self.trained.labels[label])
            for start, end, label in entities
            if taken.isdisjoint(range(start, end))
        ]
        doc.set_ents([*earlier, *spans])

    def _batches(self, items: Iterable[_Item], most_items: int) -> Iterator[list[_Item]]:
        batch: list[_Item] = []
        tokens = 0
        for item in items:
            batch.append(item)
            tokens += len(item)
            if tokens >= _BATCH_TOKENS[self.device.type] or len(batch) >= most_items:
                yield batch
                batch, tokens = [], 0
        if batch:
            yield batch

    def _save(self, folder: Path) -> dict[str, Any]:
        return self.trained.save(folder)

    def _restore(self, folder: Path, settings: dict[str, Any]) -> None:
        for stale in ("encoder", "_sources", "_own_gazetteers"):
            vars(self).pop(stale, None)
        self.trained = TaggerModel.load(folder, settings)


def decode(reading: Reading, tags: np.ndarray) -> list[Entity]:
    return follow_abbreviations(reading, to_entities(tags))

"""A training run: from corpora and settings to a pipeline."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from spacy.language import Language

from ontorim.components.gazetteer.component import Gazetteer
from ontorim.components.tasks.component import choose_device
from ontorim.components.tasks.settings import Settings, settings_for
from ontorim.components.tasks.trainable import Trainable
from ontorim.corpora.record import Document

from ..annotation import give_entities, process
from ..gold_corpora import hold_out
from ..loading import GAZETTEER, load_pipeline, matching_pipeline
from ..tasks import TASKS, Task
from .checkpoints import Checkpoint
from .fitting import Example, Progress, fit, no_progress

Corpus = Sequence[Document]
logger = logging.getLogger("ontorim")


@dataclass
class Run:
    """Of several corpora, each teaches only the labels that it has."""

    task: str
    corpora: Sequence[Corpus]
    dev: Sequence[Corpus] = ()
    chosen: dict[str, Any] = field(default_factory=dict)  # settings, and any `preset`
    start: str | None = None  # a pipeline whose components stay, and whose model for this task learns on
    given_entities: bool = False  # relations then get no tagger
    checkpoints: Path | None = None
    overwrite: bool = False
    progress: Progress = no_progress

    def train(self) -> Language:
        settings = settings_for(self.task, **self.chosen)
        if self.start:
            nlp = load_pipeline(self.start, settings.sources or (), model=True, device="cpu", segmenter=None)
            if self.chosen.get("language", nlp.lang) != nlp.lang:
                raise ValueError(f"the pipeline {self.start} is for the language {nlp.lang!r}")
        else:
            nlp = matching_pipeline(settings.language, settings.sources)
        if self.task == "relations" and not self.given_entities:
            tagged = {label for each in TASKS["ner"].components(nlp) for label in each.trained.labels}
            if not TASKS["ner"].labels_of(each for corpus in self.corpora for each in corpus) <= tagged:
                logger.info("First the entities, so that the pipeline can read plain text")
                self._train(nlp, TASKS["ner"])
                logger.info("Now the relations")
        self._train(nlp, TASKS[self.task])
        return nlp

    def _train(self, nlp: Language, task: Task) -> None:
        annotated = [task.labels_of(corpus) for corpus in self.corpora]
        labels: set[str] = set().union(*annotated)
        component, is_new = _component(nlp, task, labels)
        settings = self._settings(nlp, component, is_new)
        is_partial = any(own != labels for own in annotated)
        parts = [hold_out(corpus, 0 if self.dev else settings.dev_share) for corpus in self.corpora]
        train, dev = [], []
        for (rest, held), own in zip(parts, annotated, strict=True):
            train += _examples(nlp, task, rest, own if is_partial else None)
            dev += _examples(nlp, task, held, own if is_partial else None)
        for corpus in self.dev:
            is_apart = is_partial or not is_new
            dev += _examples(nlp, task, corpus, task.labels_of(corpus) if is_apart else None)
        if not any(task.labels_in(each.document) for each in dev):
            train, dev = train if self.dev else train + dev, []
            logger.info("There is no dev set, so the last epoch is kept")
        elif not self.dev:
            logger.info("Holding out %d of the %d documents as a dev set", len(dev), len(train) + len(dev))
        if not is_new and (untaught := set(component.trained.labels) - labels):
            is_partial = True
            train = _rehearsed(component, train, untaught) if task.name == "ner" else train
            dev = [each._replace(gold=replace(each.gold, annotated=each.gold.annotated or labels)) for each in dev]

        stores = cast(Gazetteer, nlp.get_pipe(GAZETTEER)).stores if GAZETTEER in nlp.pipe_names else {}
        was_partial = not is_new and component.trained.rules.get("partial", False)
        component.device = choose_device(settings.device)  # not in the config: the pipeline must open without a GPU
        surveyed = train if self.dev else train + dev
        component.begin([each[1:] for each in surveyed], stores.values(), settings, anew=is_new)
        component.trained.rules["partial"] = is_partial or was_partial
        if unrepresented := sum(task.unrepresented(each.document, each.doc, component) for each in train):
            logger.info("%d training %s", unrepresented, task.unrepresented_because)
        checkpoint = None
        if self.checkpoints:
            fingerprint = _fingerprint(component, train + dev, settings)
            checkpoint = Checkpoint(self.checkpoints / f"{task.name}.safetensors", fingerprint, self.overwrite)
        state, score = fit(component, train, dev, settings, checkpoint, self.progress)
        _describe(nlp, component, settings, {"documents": len(train), "dev_documents": len(dev), **asdict(state)})
        if score:
            nlp.meta["performance"] = score.as_dict()

    def _settings(self, nlp: Language, component: Trainable[Any], is_new: bool) -> Settings:
        """A model that learns on keeps its own, unless others are chosen."""
        inherited: dict[str, Any] = {"language": nlp.lang}
        if not is_new:
            encoder, shape = component.trained.encoder, component.trained.network.shape
            fixed = {"encoder": encoder.name, "hidden_width": shape.hidden_width}
            if changed := [name for name, value in fixed.items() if self.chosen.get(name, value) != value]:
                raise ValueError(f"a trained model keeps its {changed[0].replace('_', ' ')}, {fixed[changed[0]]}")
            inherited |= {**fixed, "tuning": encoder.tuning or "frozen"}
            inherited |= {"top_k": shape.top_k, "literal_top_k": shape.literal_top_k}
        return settings_for(component.task, **inherited | self.chosen)


def train(task: str, documents: Corpus, dev: Corpus = (), **settings: Any) -> Language:
    return Run(task, [documents], [dev] if dev else [], settings).train()


def _component(nlp: Language, task: Task, labels: set[str]) -> tuple[Trainable[Any], bool]:
    """The one to train, and whether it is new. Unrelated labels get their own, but a `Doc` has one set of entities."""
    present = task.components(nlp)
    for component in present:
        if task.name == "ner" or labels & set(component.trained.labels):
            return component, False
    name = f"{task.factory}_{len(present) + 1}" if present else task.factory
    readers = [each.name for each in TASKS["relations"].components(nlp) if task.name == "ner"]
    return cast(Trainable[Any], nlp.add_pipe(task.factory, name, before=readers[0] if readers else None)), True


def _examples(nlp: Language, task: Task, documents: Corpus, annotated: Collection[str] | None) -> list[Example]:
    examples = []
    with nlp.select_pipes(disable=[name for name, each in nlp.pipeline if isinstance(each, Trainable)]):
        for document, doc in process(nlp, documents):
            if task.name == "relations":
                give_entities(doc, document, task_labels=None)
            examples.append(Example(document, doc, replace(task.gold(document, doc), annotated=annotated)))
    return examples


def _rehearsed(tagger: Trainable[Any], examples: list[Example], untaught: set[str]) -> list[Example]:
    """The tagger's own entities stand in for the labels that the new corpus lacks, so that it does not forget them."""
    rehearsed = []
    for example, doc in zip(examples, tagger.pipe(each.doc for each in examples), strict=True):
        gold = example.gold
        taken = {offset for _, ranges in gold.mentions for each in ranges for offset in range(*each)}
        own = {
            (span.label_, ((span.start_char, span.end_char),))
            for span in doc.ents
            if span.label_ in untaught and taken.isdisjoint(range(span.start_char, span.end_char))
        }
        annotated = gold.annotated and {*gold.annotated, *untaught}
        rehearsed.append(example._replace(gold=replace(gold, mentions={*gold.mentions, *own}, annotated=annotated)))
    return rehearsed


def _fingerprint(component: Trainable[Any], examples: list[Example], settings: Settings) -> str:
    model = component.trained
    named = replace(settings, device="", sources=None), model.encoder.revision, [each.digest for each in model.sources]
    digest = hashlib.sha256(repr(named).encode())
    digest.update(model.network.spelling.weight.detach().cpu().numpy().tobytes())  # tells starting models apart
    for document, _, gold in examples:
        units = [(unit, sorted(labels)) for unit, labels in gold.units.items()]
        given = sorted(TASKS["ner"].gold(document, _).mentions), units, gold.relations, sorted(gold.annotated or ())
        digest.update(repr((document.text, given)).encode())
    return digest.hexdigest()


def _describe(nlp: Language, component: Trainable[Any], settings: Settings, run: dict[str, Any]) -> None:
    """`meta.json` tells of the last training, and lists any before it. It names no path of this machine."""
    if "training" in nlp.meta:
        earlier = {key: nlp.meta.pop(key, None) for key in ("training", "performance")}
        nlp.meta.setdefault("earlier_training", []).append(earlier)
    encoder = component.trained.encoder.name
    nlp.meta["training"] = {
        "component": component.name,
        **asdict(settings),
        "encoder": Path(encoder).name if Path(encoder).is_absolute() else encoder,
        "sources": [each.name for each in component.trained.sources],
        **run,
    }

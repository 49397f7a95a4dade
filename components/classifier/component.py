"""The component `ontorim_classifier`, which labels a document or each of its sentences."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from torch import Tensor

from .. import extensions
from ..extensions import LABELS, SENTENCE_LABELS
from ..networks import choices, linear
from ..networks.backbone import Backbone
from ..networks.batch import Batch
from ..networks.classifier import ClassifierNetwork, pool, to_scores
from ..tasks.component import Outputs
from ..tasks.features import Reading
from ..tasks.gold import Gold, Range
from ..tasks.samples import Lesson, Sample
from ..tasks.trainable import Plan, Trainable, extended


class Verdict(NamedTuple):
    unit: Range | None  # a sentence's characters, or None for the document
    probabilities: dict[str, float]
    labels: list[str]  # the likeliest first


class Classifier(Trainable[list[Verdict]]):
    task = "textcat"
    build = ClassifierNetwork

    @property
    def labels_sentences(self) -> bool:
        return self.trained.rules["level"] == "sentence"

    def decide(self, reading: Reading, outputs: Outputs) -> list[Verdict]:
        labels, rules = self.trained.labels, self.trained.rules
        if not outputs:
            return [] if self.labels_sentences else [Verdict(None, dict.fromkeys(labels, 0.0), [])]
        units, scores = self._scores(reading, outputs)
        scores = scores @ torch.tensor(rules["votes"])
        chosen = choices.decide(scores, torch.tensor([rules["thresholds"][label] for label in labels]), rules["choice"])
        verdicts = []
        for unit, row, is_chosen in zip(units, choices.probabilities(scores, rules["choice"]), chosen, strict=True):
            ranked = [labels[label] for label in row.argsort(descending=True, stable=True) if is_chosen[label]]
            verdicts.append(Verdict(unit, dict(zip(labels, row.tolist(), strict=True)), ranked))
        return verdicts

    def set_annotations(self, doc: Doc, result: list[Verdict]) -> None:
        """What another classifier has said stays."""
        for unit, probabilities, labels in result:
            if unit is None:
                doc.cats.update(probabilities)
                doc.user_data[LABELS] = self._beside(extensions.labels(doc), labels)
            else:
                sentences, key = doc.user_data.setdefault(SENTENCE_LABELS, {}), "{} {}".format(*unit)
                cats, others = sentences.get(key, ({}, ()))
                sentences[key] = {**cats, **probabilities}, self._beside(others, labels)

    def plan(self, examples: Sequence[tuple[Reading, Gold]], earlier: Plan | None) -> Plan:
        units = [(unit, labels) for _, gold in examples for unit, labels in gold.units.items()]
        levels = {"sentence" if unit else "document" for unit, _ in units}
        if len(levels) > 1:
            raise ValueError("some training documents are labelled whole and others by sentence; train on one kind")
        labels = extended(earlier.labels if earlier else [], set().union(*(own for _, own in units)))
        choice = choices.choice_for([len(own) for _, own in units])
        if not labels or (len(labels) == 1 and choice == "one"):
            raise ValueError("every training text has the same labels; give examples of at least two kinds")
        for label in labels:
            if all(label in own for _, gold in examples if gold.annotates(label) for own in gold.units.values()):
                raise ValueError(f"no training text lacks the label {label!r}; give all classes' files to one --train")
        if not all(gold.annotates(label) for _, gold in examples for label in labels):
            choice = "any"
        level = earlier.rules["level"] if earlier and levels == {"document"} else levels.pop()
        return Plan(
            labels,
            {"level": level, "choice": choice, "votes": choices.EVEN_VOTES, "thresholds": dict.fromkeys(labels, 0.5)},
        )

    def lessons(self, reading: Reading, gold: Gold) -> list[Lesson]:
        lessons, starts = [], reading.sentence_starts
        for unit, labels in gold.units.items():
            first, last = reading.word_range(unit) if unit else (0, len(reading.words))
            if first < last:
                bounds = [first, *starts[bisect_left(starts, first + 1) : bisect_left(starts, last)], last]
                lessons.append((Sample.of_sentences(reading.words, bounds), self._targets(gold, [labels])))
        return lessons

    def loss(self, network: Backbone, batch: Batch, targets: Tensor) -> Tensor:
        return choices.loss(network(batch), targets, self.trained.rules["choice"])

    def study(self, examples: Sequence[tuple[Reading, Gold]]) -> None:
        lessons = [(reading, *each) for reading, gold in examples for each in self.lessons(reading, gold)]
        terms = [reading.terms(sample.positions[0], sample.positions[-1] + 1) for reading, sample, _ in lessons]
        targets = torch.from_numpy(np.concatenate([target for _, _, target in lessons]))
        self.trained.linear = linear.fit(terms, targets, self.trained.rules["choice"], self.trained.linear)

    def calibrate(self, examples: Sequence[tuple[Reading, Gold, Outputs]]) -> None:
        scores, targets = [], []
        for reading, gold, outputs in examples:
            if outputs and set().union(*gold.units.values()).issubset(self.trained.labels):
                units, own = self._scores(reading, outputs)
                scores.append(own)
                targets.append(self._targets(gold, [gold.labels_of(unit) for unit in units]))
        if scores:
            rules, both, wanted = self.trained.rules, torch.cat(scores), torch.tensor(np.concatenate(targets))
            rules["votes"] = choices.tune_votes(both, wanted, rules["choice"])
            tuned = choices.tune_thresholds(both @ torch.tensor(rules["votes"]), wanted, rules["choice"])
            rules["thresholds"] = dict(zip(self.trained.labels, tuned.tolist(), strict=True))

    def gold_of(self, example: Example) -> tuple[Doc, Gold] | None:
        if not (cats := example.reference.cats):
            return None
        return example.predicted, Gold(units={None: {name for name in cats if cats[name] >= 0.5}}, annotated=set(cats))

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        overall, by_label = PRFScore(), {label: PRFScore() for label in self.trained.labels}
        for example in examples:
            chosen, cats = extensions.labels(example.predicted), example.reference.cats
            for label in cats.keys() & by_label.keys():
                for each in (overall, by_label[label]):
                    each.score_set({label} & set(chosen), {label} if cats[label] >= 0.5 else set())
        return {
            "cats_micro_f": overall.fscore,
            "cats_macro_f": sum(each.fscore for each in by_label.values()) / len(by_label),
            "cats_f_per_type": {label: each.to_dict() for label, each in by_label.items()},
        }

    def _scores(self, reading: Reading, outputs: Outputs) -> tuple[Sequence[Range | None], Tensor]:
        """The units, and [units, labels, 2]: the network's scores and the linear model's."""
        words = reading.whole_sentences if self.labels_sentences else np.array([0, len(reading.words)])
        sizes = torch.from_numpy(np.diff(np.searchsorted(reading.sentence_starts, words)))
        summaries = pool(torch.from_numpy(np.concatenate([own for _, own in outputs])), sizes)
        terms = [reading.terms(*bounds) for bounds in pairwise(words.tolist())]
        scores = torch.stack([to_scores(summaries), linear.scores(self.trained.linear, terms)], 2)
        units = zip(reading.starts[words[:-1]].tolist(), reading.ends[words[1:] - 1].tolist(), strict=True)
        return list(units) if self.labels_sentences else [None], scores

    def _targets(self, gold: Gold, units: Sequence[set[str]]) -> np.ndarray:
        labels = self.trained.labels
        return np.array(
            [[label in own if gold.annotates(label) else choices.UNASKED for label in labels] for own in units], np.int8
        )

    def _beside(self, earlier: Iterable[str], labels: list[str]) -> list[str]:
        return [*(label for label in earlier if label not in self.trained.labels), *labels]

"""Trains the tagger."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import cast

import numpy as np
import torch
from spacy.language import Language
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ontorim.components.encoder.files import EncoderId
from ontorim.components.gazetteer.component import Gazetteer
from ontorim.components.networks.tagger import Batch, TaggerNetwork, TaggerShape, join
from ontorim.components.tagger.component import Tagger, choose_device, decode
from ontorim.components.tagger.knowledge import MatchVectors
from ontorim.components.tagger.model import TaggerModel
from ontorim.components.tagger.releases import VectorRecord
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore
from ontorim.ontologies.store import Store

from ..annotation import process
from ..evaluation import gold_entities
from ..loading import GAZETTEER, TAGGER, matching_pipeline
from .examples import Example, gold_tags
from .settings import DEFAULT_ENCODERS, NerSettings

_FEWEST_STEPS = 300  # a small corpus is passed over several times in each epoch

logger = logging.getLogger("ontorim")
Sentence = tuple[Batch, torch.Tensor]


def train_ner(train: Sequence[Document], dev: Sequence[Document], settings: NerSettings) -> Language:
    """With `dev` documents, keeps the epoch that scores best on them; without, the last."""
    labels = sorted({each.label for document in train for each in document.annotations})
    torch.manual_seed(settings.seed)
    nlp, tagger = _untrained_pipeline(labels, settings)
    logger.info("Encoding %d documents", len(train) + len(dev))
    train_examples, dev_examples = (_examples(nlp, tagger, documents) for documents in (train, dev))
    if not any((example.tags > 0).any() for example in train_examples):
        raise ValueError("no training mention lies on token boundaries; check the corpus's offsets")
    if unrepresented := sum(example.unrepresented for example in train_examples):
        logger.info("%d training mentions are nested, discontinuous or off token boundaries", unrepresented)

    network = tagger.trained.network.to(tagger.device)
    sentences = [sentence for example in train_examples for sentence in example.sentences()]
    dev_score = _fit(network, sentences, settings, (lambda net: _score(net, dev_examples, labels)) if dev else None)
    network.half().float().eval()  # as it will be stored
    nlp.meta["training"] = {**asdict(settings), "documents": len(train), "sources": list(_stores(nlp))}
    if dev_score:
        nlp.meta["performance"] = dev_score.as_dict()
    return nlp


def _untrained_pipeline(labels: list[str], settings: NerSettings) -> tuple[Language, Tagger]:
    nlp = matching_pipeline(settings.language, settings.sources)
    stores = _stores(nlp).values()
    encoder = EncoderId.of(settings.encoder or DEFAULT_ENCODERS[settings.language])
    shape = TaggerShape(
        len(labels),
        encoder.description()["width"],
        [MatchVectors(store).width for store in stores],
        top_k=settings.top_k,
        hidden_width=settings.hidden_width,
        literal_top_k=settings.literal_top_k,
    )
    tagger = cast(Tagger, nlp.add_pipe(TAGGER))
    tagger.device = choose_device(settings.device)  # not in the config: the saved pipeline must open without a GPU
    network = TaggerNetwork(shape, dropout=settings.dropout, word_dropout=settings.word_dropout)
    tagger.trained = TaggerModel(labels, encoder, [VectorRecord.of(store) for store in stores], network)
    return nlp, tagger


def _stores(nlp: Language) -> dict[str, Store]:
    return cast(Gazetteer, nlp.get_pipe(GAZETTEER)).stores


def _examples(nlp: Language, tagger: Tagger, documents: Sequence[Document]) -> list[Example]:
    examples = []
    with nlp.select_pipes(disable=TAGGER):
        for document, doc in process(nlp, documents):
            reading = tagger.read(doc)
            batches = [batch for stretch in reading.stretches() for batch in tagger.prepare([stretch])]
            examples.append(Example(document, reading, batches, *gold_tags(document, reading, tagger.trained.labels)))
    return examples


def _fit(
    network: TaggerNetwork,
    sentences: list[Sentence],
    settings: NerSettings,
    score: Callable[[TaggerNetwork], LabelledScore] | None,
) -> LabelledScore | None:
    """Leaves in `network` a running average of its weights, which generalises better than the weights themselves."""
    generator, device = random.Random(settings.seed), network.word.weight.device
    steps_per_pass = -(-len(sentences) // settings.batch_sentences)
    passes = -(-_FEWEST_STEPS // (steps_per_pass * settings.epochs))
    steps = steps_per_pass * passes * settings.epochs
    optimiser = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, (0.9, 0.99), weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(20 * (step + 1), 1.05 * (steps - step), steps) / steps
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 10 / steps))
    averaged = cast(TaggerNetwork, average.module).eval()
    best, best_weights = None, averaged.state_dict()
    for epoch in range(1, settings.epochs + 1):
        network.train()
        total_loss = 0.0
        for group in (
            group for _ in range(passes) for group in _groups(sentences, settings.batch_sentences, generator)
        ):
            batch = _with_noise(join([sentence for sentence, _ in group]), settings).to(device)
            tags = torch.cat([tags for _, tags in group]).to(device)
            loss = network.loss(batch, tags)
            (loss / settings.batch_sentences).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            average.update_parameters(network)
            total_loss += loss.item()
        report = f"Epoch {epoch} of {settings.epochs}: loss {total_loss / len(sentences) / passes:.3f}"
        if score:
            current = score(averaged)
            report += f", dev F1 {100 * current.overall.f1:.1f}"
            if best is None or current.overall.f1 >= best.overall.f1:
                best, best_weights = current, {name: value.clone() for name, value in averaged.state_dict().items()}
        logger.info(report)
    network.load_state_dict(best_weights)
    return best


def _groups(sentences: list[Sentence], size: int, generator: random.Random) -> list[list[Sentence]]:
    """Sentences of roughly the same length, since a batch takes as many steps as its longest."""
    ordered = sorted(sentences, key=lambda sentence: len(sentence[1]) * generator.uniform(0.7, 1.3))
    groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    generator.shuffle(groups)
    return groups


def _with_noise(batch: Batch, settings: NerSettings) -> Batch:
    """Hides some sources from a sentence and some spellings from a word, as new text will."""
    heard = torch.rand(len(batch.lengths), len(batch.matches)) >= settings.match_dropout
    heard = heard.repeat_interleave(batch.lengths, 0)
    return batch._replace(
        matched=batch.matched & heard,
        matches=[rows[heard[batch.matched[:, source], source]] for source, rows in enumerate(batch.matches)],
        spelling=batch.spelling * (torch.rand(batch.spelling.shape) >= settings.spelling_dropout),
    )


def _score(network: TaggerNetwork, examples: list[Example], labels: list[str]) -> LabelledScore:
    score = LabelledScore()
    for example in examples:
        reading = example.reading
        tags = np.concatenate([np.zeros(0, np.int64), *map(network.predict, example.batches)])
        predicted = {
            (labels[label], ((int(reading.starts[start]), int(reading.ends[end - 1])),))
            for start, end, label in decode(reading, tags)
        }
        score.add(predicted, gold_entities(example.document))
    return score

"""Plain baselines, on Ontorim's tokens and scored by its scorers: TF-IDF with a linear SVM, and spaCy's recogniser."""

import random
from collections.abc import Callable, Iterator

import numpy as np
import spacy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans, minibatch
from tasks import Benchmark

from ontorim.annotation import give_entities, to_doc
from ontorim.components.extensions import LABELS, store_relations
from ontorim.components.networks.choices import IMPOSSIBLE, UNASKED
from ontorim.components.tasks.features import Reading
from ontorim.components.tasks.gold import Gold
from ontorim.components.tasks.samples import Sample
from ontorim.components.tasks.settings import Settings
from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore
from ontorim.loading import matching_pipeline
from ontorim.tasks import TASKS

NER_WORDS = 1_500_000  # read in all, in whole epochs
Annotate = Callable[[Document, Doc], None]


def baseline(benchmark: Benchmark) -> LabelledScore:
    train, tune, report = benchmark.splits
    nlp, task = matching_pipeline(benchmark.language, []), TASKS[benchmark.task]
    learn = {"ner": recogniser, "textcat": classifier, "relations": pair_classifier}[benchmark.task]
    annotate, score = learn(nlp, train + tune), task.score_type()
    for document in report:
        annotate(document, doc := to_doc(nlp, document))
        task.add_to(score, document, doc, None)
    return score


def linear_scores(texts: list, targets: np.ndarray, balanced: bool, **features: object) -> Callable[[list], np.ndarray]:
    vectoriser = TfidfVectorizer(min_df=2, sublinear_tf=True, **features)
    rows, weights = vectoriser.fit_transform(texts), "balanced" if balanced else None
    models = [
        LinearSVC(class_weight=weights, max_iter=10_000, random_state=0).fit(rows, own) if own.any() else None
        for own in targets.T
    ]

    def scores(new_texts: list) -> np.ndarray:
        new = vectoriser.transform(new_texts)
        return np.stack([each.decision_function(new) if each else [IMPOSSIBLE] * len(new_texts) for each in models], 1)

    return scores


def classifier(nlp: spacy.Language, train: list[Document]) -> Annotate:
    """Words and word pairs. Every document gets its best label, and any other with a positive score."""
    labels = sorted(TASKS["textcat"].labels_of(train))
    targets = np.array([[label in TASKS["textcat"].labels_in(each) for label in labels] for each in train])
    scores = linear_scores([each.text for each in train], targets, True, ngram_range=(1, 2))

    def annotate(document: Document, doc: Doc) -> None:
        doc.cats = dict(zip(labels, scores([document.text])[0].tolist(), strict=True))
        doc.user_data[LABELS] = [
            name for name, score in doc.cats.items() if score > 0 or score == max(doc.cats.values())
        ]

    return annotate


def pair_features(reading: Reading, sample: Sample) -> Iterator[str]:
    """Words and word pairs before, between and after the two entities, their labels, and the distance."""
    parts = sample.roles[:, 0].tolist()
    words = ["@" if part % 2 else reading.words[at].lower() for at, part in zip(sample.positions, parts, strict=True)]
    for part, word, previous in zip(parts, words, ["", *words], strict=False):
        yield from (f"{part} {word}", f"{part} {previous} {word}")
    yield from (f"{sample.about[0].label} {sample.about[1].label}", f"gap {parts.count(2).bit_length()}")


def pair_classifier(nlp: spacy.Language, train: list[Document]) -> Annotate:
    """It gets the same pairs, simplified sentences and type constraints as mi-RIM."""
    extractor, docs = nlp.add_pipe("ontorim_relations"), [to_doc(nlp, each) for each in train]
    for doc, document in zip(docs, train, strict=True):
        give_entities(doc, document, None)
    examples = [(doc, TASKS["relations"].gold(document, doc)) for doc, document in zip(docs, train, strict=True)]
    extractor.begin(examples, [], Settings(), anew=True)
    readings = [(extractor.read(doc), gold) for doc, gold in examples]
    lessons = [(reading, *each) for reading, gold in readings for each in extractor.lessons(reading, gold)]
    targets = np.concatenate([target for _, _, target in lessons]) == 1
    scores = linear_scores([each[:2] for each in lessons], targets, True, analyzer=lambda each: pair_features(*each))

    def annotate(document: Document, doc: Doc) -> None:
        give_entities(doc, document, None)
        reading, found = extractor.read(doc), []
        asked = extractor.lessons(reading, Gold())
        for (sample, target), row in zip(
            asked, scores([(reading, each) for each, _ in asked]) if asked else (), strict=True
        ):
            if (row := np.where(target[0] == UNASKED, IMPOSSIBLE, row)).max() > 0:
                found.append((*extractor.relation(sample.about, int(row.argmax())), 1.0))
        store_relations(doc, found)

    return annotate


def is_learnable(span: Span | None) -> bool:
    """spaCy refuses an entity with white space at an end, or a sentence's start inside."""
    return bool(span) and span.text == span.text.strip() and not any(token.is_sent_start for token in span[1:])


def recogniser(nlp: spacy.Language, train: list[Document]) -> Annotate:
    spacy.util.fix_random_seed(0)
    examples = []
    for document in train:
        doc = to_doc(nlp, document)
        spans = (
            doc.char_span(each.fragments[0][0], each.fragments[-1][1], each.label) for each in document.annotations
        )
        doc.set_ents(filter_spans(filter(is_learnable, spans)))
        examples.append(Example(to_doc(nlp, document), doc))
    trained = spacy.blank(nlp.lang, vocab=nlp.vocab)
    ner = trained.add_pipe("ner")
    optimiser = trained.initialize(lambda: examples)
    for _ in range(-(-NER_WORDS // sum(len(each.reference) for each in examples))):
        random.shuffle(examples)
        for batch in minibatch(examples, 4):
            trained.update(batch, sgd=optimiser, drop=0.1)
    return lambda document, doc: ner(doc)

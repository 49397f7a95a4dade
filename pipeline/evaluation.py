"""Scores a pipeline against a gold corpus, from raw text."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from spacy.language import Language
from spacy.tokens import Doc

from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore, Score, interpolated_auc, matthews
from ontorim.corpora.treebanks import Paragraph

from .annotation import process
from .tasks import TASKS
from .tasks.mistakes import Mistake

_POSITIVE = ("1", "yes", "true", "positive", "relevant")

logger = logging.getLogger("ontorim")


@dataclass
class Evaluation:
    score: LabelledScore
    mistakes: list[Mistake] = field(default_factory=list)
    unrepresented: int = 0
    binary: dict[str, float] = field(default_factory=dict)  # for documents that are labelled yes or no


def evaluate(
    nlp: Language,
    documents: Sequence[Document],
    task: str = "ner",
    labels: Collection[str] | None = None,
    *,
    given_entities: bool = True,
) -> Evaluation:
    view = TASKS[task]
    view.fit_to(nlp, documents)
    result, components = Evaluation(view.score_type()), view.components(nlp)
    known, annotated = {label for each in components for label in each.trained.labels}, view.labels_of(documents)
    is_partial = len(components) > 1 or any(each.trained.rules.get("partial") for each in components)
    if labels is None and is_partial and (unscored := known - annotated):
        logger.info("Not scored, since the gold has none: %s", ", ".join(sorted(unscored)))
        labels = annotated
    is_binary = task == "textcat" and len(annotated) <= 2
    positive = next((label for label in sorted(annotated) if is_binary and label.casefold() in _POSITIVE), None)
    verdicts = []
    for document, doc in process(nlp, documents, given_entities=given_entities):
        predicted, gold = view.add_to(result.score, document, doc, labels)
        result.mistakes += view.mistakes(document, predicted, gold)
        result.unrepresented += min((view.unrepresented(document, doc, each) for each in components), default=0)
        if positive and positive in doc.cats:
            verdicts.append((doc.cats[positive], (positive, None) in predicted, (positive, None) in gold))
    if verdicts:
        scores, chosen, right = zip(*verdicts, strict=True)
        result.binary = {"matthews": matthews(chosen, right), "auc_ipr": interpolated_auc(scores, right)}
    return result


def evaluate_segmenter(segmenter: Callable[[str], Doc], paragraphs: Iterable[Paragraph]) -> tuple[Score, Score]:
    """The scores of the tokens, and of the sentences."""
    tokens, sentences = Score(), Score()
    for paragraph in paragraphs:
        doc, (gold_tokens, gold_sentences) = segmenter(paragraph.text), paragraph.offsets()
        tokens.add({(token.idx, token.idx + len(token)) for token in doc}, set(gold_tokens))
        sentences.add({(sentence.start_char, sentence.end_char) for sentence in doc.sents}, set(gold_sentences))
    return tokens, sentences

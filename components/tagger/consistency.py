"""Makes a document's entities agree with its abbreviations and with each other."""

from collections import Counter, defaultdict

import numpy as np

from ..networks.crf import Entity
from .features import Reading


def follow_abbreviations(reading: Reading, entities: list[Entity]) -> list[Entity]:
    """A short form is an entity wherever it occurs if its long form is one, and nowhere if its long form holds none."""
    by_range = {(start, end): label for start, end, label in entities}
    by_end = {end: (start, label) for start, end, label in entities}
    covered = _covered(entities, len(reading.words))
    for short_form in reading.short_forms:
        first, last = short_form.long_form
        start, label = by_end.get(last, (last, None))
        votes = [by_range[mention] for mention in short_form.mentions if mention in by_range]
        if label is not None and (start <= first or votes):
            for mention in short_form.mentions:
                if mention in by_range or not covered[slice(*mention)].any():
                    by_range[mention] = label
                    covered[slice(*mention)] = True
        elif not covered[first:last].any() and 2 * len(votes) <= len(short_form.mentions):
            for mention in short_form.mentions:
                by_range.pop(mention, None)
    return sorted((start, end, label) for (start, end), label in by_range.items())


def repeat_mentions(reading: Reading, entities: list[Entity]) -> list[Entity]:
    """Words that are an entity in at least half of their uses are that entity in the others too."""
    words = [word if word.isupper() else word.lower() for word in reading.words]
    labels: dict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
    lengths = defaultdict(set)
    for start, end, label in entities:
        labels[tuple(words[start:end])][label] += 1
        lengths[words[start]].add(end - start)
    covered = _covered(entities, len(words))
    sentence_starts = set(reading.sentence_starts)
    missed = defaultdict(list)
    for start, word in enumerate(words):
        for length in lengths.get(word, ()):
            if not covered[start] and (phrase := tuple(words[start : start + length])) in labels:
                if len(phrase) == length and sentence_starts.isdisjoint(range(start + 1, start + length)):
                    missed[phrase].append(start)
    added = []
    for phrase in sorted(missed, key=len, reverse=True):
        if labels[phrase].total() >= len(missed[phrase]):
            for start in missed[phrase]:
                if not covered[start : start + len(phrase)].any():
                    covered[start : start + len(phrase)] = True
                    added.append((start, start + len(phrase), labels[phrase].most_common(1)[0][0]))
    return sorted(entities + added)


def _covered(entities: list[Entity], length: int) -> np.ndarray:
    covered = np.zeros(length, bool)
    for start, end, _ in entities:
        covered[start:end] = True
    return covered

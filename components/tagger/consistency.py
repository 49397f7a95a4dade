"""Makes a document's entities agree with its abbreviations."""

import numpy as np

from ..networks.crf import Entity
from ..tasks.features import Reading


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


def _covered(entities: list[Entity], length: int) -> np.ndarray:
    covered = np.zeros(length, bool)
    for start, end, _ in entities:
        covered[start:end] = True
    return covered

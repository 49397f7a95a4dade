"""Gold mentions as BILOU tags over a document's words."""

from collections.abc import Sequence

import numpy as np

from ..networks.crf import UNKNOWN, to_tags
from ..tasks.features import Reading
from ..tasks.gold import Gold


def gold_tags(reading: Reading, gold: Gold, labels: Sequence[str]) -> tuple[np.ndarray, int]:
    """The tags, and how many mentions they cannot hold.

    Of overlapping mentions the longest is kept. The words of any other that is left out may take any tag.
    """
    taken, unknown = np.zeros(len(reading.words), bool), np.zeros(len(reading.words), bool)
    text, sentence_starts = reading.doc.text, set(reading.sentence_starts)
    entities, untaught = [], list(gold.unknown)
    for label, fragments in sorted(gold.mentions, key=lambda each: (-sum(b - a for a, b in each[1]), each)):
        first, last = reading.word_range(fragments[0])
        if (
            len(fragments) == 1
            and first < last
            and label in labels
            and text[slice(*fragments[0])].strip() == text[reading.starts[first] : reading.ends[last - 1]]
            and sentence_starts.isdisjoint(range(first + 1, last))
            and not taken[first:last].any()
        ):
            taken[first:last] = True
            entities.append((first, last, labels.index(label)))
        else:
            untaught += fragments
    for fragment in untaught:
        unknown[slice(*reading.word_range(fragment))] = True
    tags = to_tags(entities, len(taken))
    tags[unknown & ~taken] = UNKNOWN
    return tags, len(gold.mentions) - len(entities)

"""Gold documents as the tagger's training examples. The encoder is frozen, so it runs over them once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from ontorim.components.networks.crf import UNKNOWN, to_tags
from ontorim.components.networks.tagger import Batch
from ontorim.components.tagger.features import Reading
from ontorim.corpora.record import Document


@dataclass
class Example:
    document: Document
    reading: Reading
    batches: list[Batch]  # one for each stretch
    tags: np.ndarray
    unrepresented: int  # gold mentions that BILOU tags over these tokens and sentences cannot hold

    def sentences(self) -> Iterator[tuple[Batch, torch.Tensor]]:
        tags = iter(
            torch.from_numpy(self.tags).split(np.diff([*self.reading.sentence_starts, len(self.tags)]).tolist())
        )
        for batch in self.batches:
            bounds = [0, *batch.lengths.cumsum(0).tolist()]
            match_bounds = torch.nn.functional.pad(batch.matched.cumsum(0), (0, 0, 1, 0))[bounds].tolist()
            for (start, end), (firsts, lasts) in zip(pairwise(bounds), pairwise(match_bounds), strict=True):
                sentence = Batch(
                    batch.encoded[start:end],
                    batch.elsewhere[start:end],
                    batch.spelling[start:end],
                    batch.flags[start:end],
                    batch.matched[start:end],
                    [rows[first:last] for rows, first, last in zip(batch.matches, firsts, lasts, strict=True)],
                    torch.tensor([end - start]),
                )
                yield sentence, next(tags)


def gold_tags(document: Document, reading: Reading, labels: list[str]) -> tuple[np.ndarray, int]:
    """Of overlapping mentions the longest is kept. The words of any other that is left out may take any tag."""
    taken, unknown = np.zeros(len(reading.words), bool), np.zeros(len(reading.words), bool)
    sentence_starts = set(reading.sentence_starts)
    mentions = {(each.label, document.ranges_of(each), each.placed) for each in document.annotations}
    entities = []
    for label, fragments, placed in sorted(mentions, key=lambda each: (-sum(b - a for a, b in each[1]), each)):
        if not placed or label not in labels:
            continue
        first, last = reading.word_range((fragments[0][0], fragments[-1][1]))
        if (
            len(fragments) == 1
            and first < last
            and document.text[fragments[0][0] : fragments[-1][1]].strip()
            == document.text[reading.starts[first] : reading.ends[last - 1]]
            and sentence_starts.isdisjoint(range(first + 1, last))
            and not taken[first:last].any()
        ):
            taken[first:last] = True
            entities.append((first, last, labels.index(label)))
        else:
            for fragment in fragments:
                unknown[slice(*reading.word_range(fragment))] = True
    tags = to_tags(entities, len(taken))
    tags[unknown & ~taken] = UNKNOWN
    return tags, len(mentions) - len(entities)

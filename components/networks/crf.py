"""A linear-chain CRF (Lafferty et al., 2001) over BILOU tags. Tag 0 is O; label n has the tags 4n+1 to 4n+4."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from .batch import owners

BEGIN, INSIDE, LAST, UNIT = 1, 2, 3, 4
UNKNOWN = -1
"""A gold tag that allows any tag."""

Entity = tuple[int, int, int]
"""The first token, the token after the last, and the label's number."""


def to_tags(entities: Iterable[Entity], length: int) -> np.ndarray:
    tags = np.zeros(length, np.int64)
    for start, end, label in entities:
        tags[start:end] = 4 * label + INSIDE
        tags[start], tags[end - 1] = 4 * label + BEGIN, 4 * label + (LAST if end - start > 1 else UNIT)
    return tags


def to_entities(tags: np.ndarray) -> list[Entity]:
    labels, parts = np.divmod(tags - 1, 4)
    starts = np.flatnonzero((tags > 0) & np.isin(parts + 1, (BEGIN, UNIT)))
    lasts = np.flatnonzero((tags > 0) & (parts + 1 >= LAST))
    return list(zip(starts.tolist(), (lasts + 1).tolist(), labels[starts].tolist(), strict=True))


def agreeing(tags: np.ndarray, is_annotated: np.ndarray) -> np.ndarray:
    """[N, tags]: what each word may be. Outside its gold mentions it may have any label that is not annotated."""
    is_free = np.concatenate([[True], ~is_annotated.repeat(4)])
    return (tags[:, None] == np.arange(len(is_free))) | (tags[:, None] == UNKNOWN) | ((tags[:, None] == 0) & is_free)


class CRF(nn.Module):
    """Scores are [N, tags], for sequences laid end to end. A sequence starts and ends as if beside an O."""

    allowed: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        tags = torch.arange(4 * labels + 1)
        label, part = (tags - 1) // 4, torch.where(tags > 0, (tags - 1) % 4 + 1, 0)
        is_open, continues = (part == BEGIN) | (part == INSIDE), (part == INSIDE) | (part == LAST)
        allowed = torch.where(is_open[:, None], continues & (label[:, None] == label), ~continues)
        self.register_buffer("allowed", allowed, persistent=False)
        self.transitions = nn.Parameter(torch.zeros(len(tags), len(tags)))

    def loss(self, scores: Tensor, agrees: Tensor, lengths: Tensor) -> Tensor:
        """The negative log-probability of all paths through the tags that `agrees` marks, for each sequence.

        The forward algorithm runs on probabilities in 64 bits, rescaled at each word, so a step is one product.
        """
        both = torch.stack([scores, scores.masked_fill(~agrees, -torch.inf)], 1).double()
        highest = both.detach().amax(2, keepdim=True)
        packed = pack_sequence(list((both - highest).exp().split(lengths.tolist())), enforce_sorted=False)
        transitions = self.transitions.double().exp() * self.allowed
        reached, scales, endings = transitions[:1], [], []
        steps = packed.data.split(packed.batch_sizes.tolist())
        for emitted, going_on in zip(steps, [*packed.batch_sizes[1:].tolist(), 0], strict=True):
            paths = reached * emitted
            scales.append(paths.detach().sum(2, keepdim=True))
            reached, ended = ((paths / scales[-1]) @ transitions).split([going_on, len(paths) - going_on])
            endings.append(ended)
        ranks = torch.cat([*map(torch.arange, packed.batch_sizes.tolist()), torch.arange(len(lengths))])
        sequences = torch.cat(
            [cast(Tensor, packed.sorted_indices)[ranks.to(scores.device)], owners(lengths, scores.device)]
        )
        terms = torch.cat([torch.cat(scales).log(), torch.cat(endings[::-1])[..., :1].log(), highest])[..., 0]
        every_path, gold_paths = terms.new_zeros(len(lengths), 2).index_add(0, sequences, terms).unbind(1)
        return (every_path - gold_paths).float()

    def decode(self, scores: Tensor, lengths: Tensor) -> np.ndarray:
        from .viterbi import viterbi  # Numba is not needed for training

        transitions = self.transitions.detach().masked_fill(~self.allowed, -1e30)
        return viterbi(scores.detach().float().cpu().numpy(), transitions.cpu().numpy(), lengths.numpy())

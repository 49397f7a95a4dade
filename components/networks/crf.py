"""A linear-chain CRF (Lafferty et al., 2001) over BILOU tags. Tag 0 is O; label n has the tags 4n+1 to 4n+4."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

BEGIN, INSIDE, LAST, UNIT = 1, 2, 3, 4
UNKNOWN = -1
"""A gold tag that allows any tag."""
_FORBIDDEN = -1e4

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

    def loss(self, scores: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        """The negative log-probability of all paths that agree with `tags`, summed over the sequences."""
        agrees = (tags[:, None] == torch.arange(scores.shape[1], device=tags.device)) | (tags[:, None] == UNKNOWN)
        both = torch.stack([scores, scores.masked_fill(~agrees, _FORBIDDEN)], 1)
        padded = pad_sequence(list(both.split(lengths.tolist())))  # [T, S, 2, tags]
        transitions, lengths = self._transitions(), lengths.to(scores.device)
        totals = transitions[0] + padded[0]
        for step, step_scores in enumerate(padded.unbind()[1:], 1):
            advanced = (totals[..., None] + transitions).logsumexp(-2) + step_scores
            totals = torch.where((step < lengths)[:, None, None], advanced, totals)
        every_path, gold_paths = (totals + transitions[:, 0]).logsumexp(-1).unbind(1)
        return (every_path - gold_paths).sum()

    def decode(self, scores: Tensor, lengths: Tensor) -> np.ndarray:
        from .viterbi import viterbi  # Numba is not needed for training

        transitions = self._transitions().detach().masked_fill(~self.allowed, -1e30)
        return viterbi(scores.detach().float().cpu().numpy(), transitions.cpu().numpy(), lengths.numpy())

    def _transitions(self) -> Tensor:
        return self.transitions.masked_fill(~self.allowed, _FORBIDDEN)

"""The tagger's network: a text module and a module for each source in mi-RIM, under a CRF."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .crf import CRF, UNKNOWN
from .mirim import Inputs, MiRIM

TOKEN_FLAGS = 4


@dataclass(frozen=True)
class TaggerShape:
    labels: int
    encoder_width: int
    source_widths: Sequence[int]
    top_k: int = 3
    hidden_width: int = 64
    text_width: int = 256
    spelling_rows: int = 2**14
    spelling_width: int = 64
    literal_top_k: bool = False


class Batch(NamedTuple):
    """N tokens of S sentences, end to end, and M sources."""

    encoded: Tensor  # [N, encoder width]
    elsewhere: Tensor  # [N, encoder width]: the same word throughout the document, or a short form's long form
    spelling: Tensor  # [N, features]: hashes of the word's shape, beginnings and endings
    flags: Tensor  # [N, TOKEN_FLAGS]
    matched: Tensor  # [N, M], bool
    matches: Sequence[Tensor]  # for each source, a row for each matched token
    lengths: Tensor  # [S]

    def to(self, device: torch.device) -> "Batch":
        return Batch(
            self.encoded.to(device),
            self.elsewhere.to(device),
            self.spelling.to(device),
            self.flags.to(device),
            self.matched.to(device),
            [rows.to(device) for rows in self.matches],
            self.lengths,
        )


def join(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    encoded, elsewhere, spelling, flags, matched, matches, lengths = zip(*batches, strict=True)
    return Batch(
        torch.cat(encoded),
        torch.cat(elsewhere),
        torch.cat(spelling),
        torch.cat(flags),
        torch.cat(matched),
        [torch.cat(rows) for rows in zip(*matches, strict=True)],
        torch.cat(lengths),
    )


class TaggerNetwork(nn.Module):
    def __init__(self, shape: TaggerShape, *, dropout: float = 0.0, word_dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout, self.word_dropout = shape, dropout, word_dropout
        tags = 4 * shape.labels + 1
        self.spelling = nn.EmbeddingBag(shape.spelling_rows, shape.spelling_width, mode="sum")
        nn.init.normal_(self.spelling.weight, std=0.02)
        self.word = nn.Linear(2 * shape.encoder_width + shape.spelling_width + TOKEN_FLAGS, shape.text_width)
        self.neighbours = nn.Linear(3 * shape.text_width, shape.text_width)
        self.mirim = MiRIM(
            [shape.text_width, *shape.source_widths],
            top_k=shape.top_k,
            hidden_width=shape.hidden_width,
            literal_top_k=shape.literal_top_k,
        )
        self.from_states = nn.Linear(2 * (1 + len(shape.source_widths)) * shape.hidden_width, tags)
        self.from_text = nn.Linear(shape.text_width, tags, bias=False)
        self.crf = CRF(shape.labels)

    def forward(self, batch: Batch, *, sparse: bool = False) -> Tensor:
        """Each token's score for each tag. `sparse` takes the CPU's inference path."""
        text = self._read_text(batch)
        inputs = Inputs(
            [text, *(self._drop(rows, 0.3) for rows in batch.matches)],
            nn.functional.pad(batch.matched, (1, 0), value=True),
            batch.lengths,
        )
        if sparse:
            from .sparse_scan import sparse_scan  # Numba is not needed on a GPU host

            trace = sparse_scan(self.mirim, inputs)
        else:
            trace = self.mirim(inputs)
        active_states = trace.states * trace.active[..., None]
        return self.from_states(self._drop(active_states.flatten(1))) + self.from_text(text)

    def loss(self, batch: Batch, tags: Tensor) -> Tensor:
        """The CRF alone learns to judge an entity by its first and last word, so each word is also judged by itself."""
        scores = self(batch)
        word_loss = nn.functional.cross_entropy(scores, tags, ignore_index=UNKNOWN, reduction="sum")
        return self.crf.loss(scores, tags, batch.lengths) + word_loss / 2

    def _read_text(self, batch: Batch) -> Tensor:
        """The text module's input: each word, with the words on either side of it in its sentence."""
        encoded = [nn.functional.layer_norm(part, part.shape[1:]) for part in (batch.encoded, batch.elsewhere)]
        if self.training:
            encoded = [part * (torch.rand_like(part[:, :1]) >= self.word_dropout) for part in encoded]
        spelling = self.spelling(batch.spelling % self.shape.spelling_rows)
        words = self.word(torch.cat([self._drop(torch.cat([*encoded, spelling], 1)), batch.flags], 1))
        words = self._drop(nn.functional.gelu(words), 0.5)
        has_next = words.new_ones(len(words), 1)
        has_next[batch.lengths.cumsum(0) - 1] = 0
        window = torch.cat([(words * has_next).roll(1, 0), words, words.roll(-1, 0) * has_next], 1)
        return words + self._drop(nn.functional.gelu(self.neighbours(window)), 0.5)

    @torch.inference_mode()
    def predict(self, batch: Batch) -> np.ndarray:
        device = self.word.weight.device
        return self.crf.decode(self(batch.to(device), sparse=device.type == "cpu"), batch.lengths)

    def _drop(self, values: Tensor, share: float = 1.0) -> Tensor:
        if not self.training:
            return values
        # torch's own dropout draws its mask several times more slowly on the CPU.
        rate = self.dropout * share
        return values * (torch.rand_like(values) >= rate) / (1 - rate)

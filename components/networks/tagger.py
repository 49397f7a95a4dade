"""The tagger's network: a CRF over each word's scores."""

import numpy as np
import torch
from torch import Tensor

from .backbone import Backbone, Shape
from .batch import Batch, owners
from .crf import CRF


class TaggerNetwork(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, 4 * shape.labels + 1)
        self.crf = CRF(shape.labels)

    def forward(self, batch: Batch) -> Tensor:
        """Each word's score for each tag."""
        return self.read(batch).float()

    def loss(self, batch: Batch, agrees: Tensor) -> Tensor:
        """Of each sentence. The CRF judges an entity by its ends, so each word is also judged by itself."""
        scores = self(batch)
        word_loss = scores.logsumexp(1) - scores.masked_fill(~agrees, -torch.inf).logsumexp(1)
        return self.crf.loss(scores, agrees, batch.lengths).index_add(
            0, owners(batch.lengths, scores.device), word_loss / 2
        )

    def predict(self, batch: Batch) -> list[np.ndarray]:
        return np.split(self.crf.decode(self(batch), batch.lengths), batch.sizes.cumsum(0)[:-1].tolist())

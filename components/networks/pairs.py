"""The relation network. It reads the words around a pair of entities once for that pair, each word with its role."""

import numpy as np
from torch import Tensor, nn

from .backbone import Backbone, Shape
from .batch import Batch, owners
from .precision import Linear

PARTS = 5
"""A word's first role: before the pair, in its first entity, between the two, in its second, or after it."""


class PairNetwork(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.text_width // 2)
        self.pair = Linear(PARTS * (shape.text_width // 2), shape.text_width)
        self.relation = Linear(shape.text_width, 3 * shape.labels)

    def forward(self, batch: Batch) -> Tensor:
        """[pairs, 2 x labels]: each label from the first entity to the second, and then the other way."""
        assert batch.roles is not None
        words = self.read(batch).float()
        part = PARTS * owners(batch.sizes, words.device) + batch.roles[:, 0]
        highest = words.new_zeros(PARTS * len(batch.sizes), words.shape[1])
        highest = highest.scatter_reduce(0, part[:, None].expand_as(words), words, "amax")
        pairs = nn.functional.gelu(self.pair(self.drop(highest.view(len(batch.sizes), -1), 0.5)))
        scores = self.relation(self.drop(pairs, 0.5)).float().unflatten(1, (-1, 3))
        return (scores[..., :1] + scores[..., 1:]).flatten(1)

    def predict(self, batch: Batch) -> list[np.ndarray]:
        return list(self(batch).cpu().numpy())

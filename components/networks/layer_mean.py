"""A Hugging Face encoder that gives the mean of its layers: the lower ones know spelling, the upper ones context."""

import torch
from torch import Tensor, nn


class LayerMean(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pieces: Tensor, mask: Tensor | None = None) -> Tensor:
        """[windows, pieces] to [windows, pieces, width]."""
        layers = self.encoder(input_ids=pieces, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack(layers).mean(0)

"""Training an encoder: all of it, or low-rank adapters on its linear layers (Hu et al., 2021)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

_RANK = 16


class Adapted(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(_RANK, layer.in_features).to(layer.weight) * layer.in_features**-0.5)
        self.up = nn.Parameter(layer.weight.new_zeros(layer.out_features, _RANK))

    def forward(self, values: Tensor) -> Tensor:
        return self.layer(values) + values @ self.down.T @ self.up.T


def add_adapters(encoder: nn.Module) -> None:
    encoder.requires_grad_(False)
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear):
            encoder.set_submodule(name, Adapted(layer))


def unfreeze(encoder: nn.Module) -> None:
    """Embedding tables stay as they are: they are most of a small encoder's weights, and a corpus uses few rows."""
    for module in encoder.modules():
        for weights in module.parameters(recurse=False):
            weights.requires_grad_(not isinstance(module, nn.Embedding))


def trained_weights(encoder: nn.Module) -> dict[str, Tensor]:
    return {name: weights for name, weights in encoder.named_parameters() if weights.requires_grad}


@torch.no_grad()
def apply_weights(encoder: nn.Module, trained: Mapping[str, Tensor]) -> None:
    """Puts `trained_weights` into a plain encoder. Adapters are folded into their layers, and so cost no time."""
    for name, weights in trained.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            encoder.get_parameter(f"{layer}.weight").add_(weights.float() @ trained[f"{layer}.down"].float())
        elif part != "down":
            encoder.get_parameter(name).copy_(weights)

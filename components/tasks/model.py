"""A trained model as it is stored: its labels, its network, and what it was trained on."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from ..encoder.files import EncoderId
from ..networks.backbone import Backbone, Shape
from ..networks.threads import claim_threads
from .releases import VectorRecord

_WEIGHTS, _LINEAR = "weights.safetensors", "linear.safetensors"


@dataclass
class TaskModel:
    labels: list[str]
    encoder: EncoderId
    sources: list[VectorRecord]
    network: Backbone
    rules: dict[str, Any]  # what else its task has learned from the data, such as thresholds
    linear: dict[str, torch.Tensor] = field(default_factory=dict)  # a linear model that votes beside the network

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes the weights, in 16 bits, and returns the settings."""
        weights = {name: tensor.half().cpu() for name, tensor in self.network.state_dict().items()}
        (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights))
        if self.linear:
            (folder / _LINEAR).write_bytes(safetensors.torch.save(self.linear))
        return {
            "linear": bool(self.linear),
            "labels": self.labels,
            "rules": self.rules,
            "encoder": self.encoder.save(folder),
            "shape": asdict(self.network.shape),
            "sources": [asdict(source) for source in self.sources],
        }

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], build: Callable[[Shape], Backbone]) -> "TaskModel":
        claim_threads()
        with torch.random.fork_rng([]):  # loading a model must not move the caller's random numbers
            network = build(Shape(**settings["shape"]))
        try:
            network.load_state_dict(safetensors.torch.load((folder / _WEIGHTS).read_bytes()))
            linear = safetensors.torch.load((folder / _LINEAR).read_bytes()) if settings.get("linear") else {}
        except (safetensors.SafetensorError, RuntimeError) as error:
            raise ValueError(f"the weights in {folder} are damaged, or belong to another model") from error
        sources = [VectorRecord(**source) for source in settings["sources"]]
        encoder = EncoderId.restore(folder, settings["encoder"])
        return cls(settings["labels"], encoder, sources, network.eval(), settings.get("rules", {}), linear)

"""A run's state after an epoch, so that the same command can take it up again."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from ontorim.corpora.replacing import replacing

_FORMAT = 1


@dataclass
class RunState:
    steps: int = 0
    scores: list[float | None] = field(default_factory=list)  # of each finished epoch, on dev
    kept_epoch: int = 0


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # of the data and the settings
    overwrite: bool = False

    def save(self, state: RunState, tensors: dict[str, Tensor]) -> None:
        header = {"format": _FORMAT, "fingerprint": self.fingerprint, "state": asdict(state)}
        plain = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        with replacing(self.path) as scratch:
            scratch.write_bytes(safetensors.torch.save(plain, {"ontorim": json.dumps(header)}))

    def load(self) -> tuple[RunState, dict[str, Tensor]] | None:
        if not self.path.exists():
            return None
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                header = json.loads(file.metadata()["ontorim"])
            if header["format"] != _FORMAT:
                problem = f"has format {header['format']}, which needs a newer Ontorim"
            elif header["fingerprint"] != self.fingerprint:
                problem = "is from a run with other data or settings"
            else:
                return RunState(**header["state"]), safetensors.torch.load(self.path.read_bytes())
        except safetensors.SafetensorError:
            problem = "is damaged"
        if self.overwrite:
            return None
        raise ValueError(f"{self.path} {problem}; pass --overwrite to start again")

"""The settings of a training run, apart from the training code so that `--help` can show them at once."""

from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "es": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


@dataclass(frozen=True)
class NerSettings:
    language: str = "en"
    encoder: str | None = None  # by default, the language's
    sources: Sequence[str] | None = None  # by default, the bundled ones
    top_k: int = 3
    literal_top_k: bool = False
    hidden_width: int = 64
    epochs: int = 10
    batch_sentences: int = 32
    learning_rate: float = 3e-3
    weight_decay: float = 0.4
    dropout: float = 0.45
    word_dropout: float = 0.15
    match_dropout: float = 0.1
    spelling_dropout: float = 0.6
    seed: int = 0
    device: str = "cpu"

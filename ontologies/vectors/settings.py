"""The settings of RDF2Vec and node2vec, apart from their code so that `--help` can show them at once."""

import os
from dataclasses import dataclass
from typing import Any

PAPER_SIZES = {"wordnet": 300, "conceptnet": 200, "dbpedia": 200, "go": 100, "mesh": 64, "umls": 50}
OTHER_SIZE = 100
LARGEST_SIZE = 2_048
_LONGEST = 10_000
METHODS: dict[str, dict[str, Any]] = {
    "rdf2vec": {"walks": 200, "steps": 4, "window": 5, "learning_rate": 0.1, "subsampling": 1e-4},
    "node2vec": {"walks": 10, "steps": 80, "window": 10, "learning_rate": 0.025, "subsampling": 1.0},
}


@dataclass(frozen=True)
class WalkSettings:
    method: str
    size: int
    walks: int  # from each node
    steps: int  # edges in a walk
    window: int
    learning_rate: float  # at the start; it falls to nearly 0
    subsampling: float  # as in word2vec, tokens more frequent than this share are left out of some walks
    negatives: int = 5
    p: float = 1.0  # node2vec: above 1, a walk returns less often
    q: float = 1.0  # node2vec: above 1, a walk stays closer to where it was
    seed: int = 0
    workers: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def __post_init__(self) -> None:
        if not 0 < self.size <= LARGEST_SIZE:
            raise ValueError(f"a vector may have from 1 to {LARGEST_SIZE:,} numbers")
        if max(self.walks, self.steps, self.window) > _LONGEST or self.workers > 1_024 or not 0 <= self.seed < 2**32:
            raise ValueError(
                f"walks, steps and window may be up to {_LONGEST:,}, workers up to 1,024, and the seed from 0 to 2**32"
            )
        if not (0.01 <= self.p <= 100 and 0.01 <= self.q <= 100):
            raise ValueError("p and q must lie between 0.01 and 100")
        if self.method != "node2vec" and (self.p, self.q) != (1, 1):
            raise ValueError("p and q are settings of node2vec")

    @classmethod
    def of(cls, method: str, source: str, **chosen: Any) -> "WalkSettings":
        """The method's defaults, with the size that the mi-RIM paper gives this source."""
        if method not in METHODS:
            raise ValueError(f"unknown method {method!r}; use structural, {' or '.join(METHODS)}")
        return cls(method, **{"size": PAPER_SIZES.get(source.lower(), OTHER_SIZE), **METHODS[method], **chosen})

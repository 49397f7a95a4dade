"""A store holds vectors at unit length, in 8 bits."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def quantised(vectors: np.ndarray) -> np.ndarray:
    return np.rint(unit(vectors) * 127).astype(np.int8)

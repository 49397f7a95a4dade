"""Concept vectors: structural by default, or learned from walks, or imported. A store holds them at unit length."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def quantised(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors in 8 bits."""
    return np.rint(unit(vectors) * 127).astype(np.int8)

"""The best path through a CRF, for sequences laid end to end that start and end as if beside tag 0."""

import numpy as np

from .kernels import kernel


@kernel
def viterbi(scores: np.ndarray, transitions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    count = scores.shape[1]
    tags, came_from = np.zeros(len(scores), np.int64), np.zeros(scores.shape, np.int32)
    best, previous = np.empty(count), np.empty(count)
    start = 0
    for length in lengths:
        for tag in range(count):
            best[tag] = 0 if tag == 0 else -1e30
        for token in range(start, start + length):
            best, previous = previous, best
            for tag in range(count):
                came_from[token, tag] = origin = _best_origin(previous, transitions, tag)
                best[tag] = previous[origin] + transitions[origin, tag] + scores[token, tag]
        tag = _best_origin(best, transitions, 0)
        for token in range(start + length - 1, start - 1, -1):
            tags[token] = tag
            tag = came_from[token, tag]
        start += length
    return tags


@kernel
def _best_origin(totals: np.ndarray, transitions: np.ndarray, tag: int) -> int:
    best = 0
    for origin in range(1, len(totals)):
        if totals[origin] + transitions[origin, tag] > totals[best] + transitions[best, tag]:
            best = origin
    return best

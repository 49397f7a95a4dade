import itertools
import re

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ontorim.components.networks.crf import CRF, UNKNOWN, agreeing, to_entities, to_tags


def every_path(crf, scores):
    """The score of each well-formed sequence of tags."""
    return {
        path: scores[range(len(path)), path].sum()
        + sum(crf.transitions[pair] for pair in itertools.pairwise((0, *path, 0)))
        for path in itertools.product(range(9), repeat=len(scores))
        if re.fullmatch("(0|12*3|4|56*7|8)*", "".join(map(str, path)))
    }


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.integers(1, 4), min_size=1, max_size=3))
@torch.no_grad()
def test_loss_and_decoding_equal_enumeration(seed, lengths):
    torch.manual_seed(seed)
    crf, scores = CRF(2), 2 * torch.randn(sum(lengths), 9)
    crf.transitions.normal_()
    best, gold, loss = [], [], []
    for own in scores.split(lengths):
        paths = every_path(crf, own)
        best += max(paths, key=paths.get)
        chosen = list(paths)[seed % len(paths)]
        gold += [UNKNOWN, *chosen[1:]]
        gold_paths = [score for path, score in paths.items() if path[1:] == chosen[1:]]
        loss.append(torch.stack(list(paths.values())).logsumexp(0) - torch.stack(gold_paths).logsumexp(0))
    tags = crf.decode(scores, torch.tensor(lengths))
    assert tags.tolist() == best == to_tags(to_entities(tags), len(tags)).tolist()
    agrees = torch.from_numpy(agreeing(np.array(gold), np.ones(2, bool)))
    torch.testing.assert_close(crf.loss(scores, agrees, torch.tensor(lengths)), torch.stack(loss), atol=1e-3, rtol=0)

"""The forward pass of a Stanza tokenizer that has a single BiLSTM, as the shipped ones do."""

from collections.abc import Mapping

import numpy as np
import torch

from .kernels import add_product, dot, kernel, update_lstm


class CharacterLSTM:
    """Its input is a character id and a few binary features, so the input weights fold into two look-up tables."""

    def __init__(self, weights: Mapping[str, torch.Tensor]) -> None:
        def both_directions(name: str) -> torch.Tensor:
            return torch.stack([weights[f"rnn.{name}_l0"], weights[f"rnn.{name}_l0_reverse"]])

        embeddings, input_weights = weights["embeddings.weight"], both_directions("weight_ih").transpose(1, 2)
        unit_weights, feature_weights = input_weights.tensor_split([embeddings.shape[1]], dim=1)
        features = feature_weights.shape[1]
        feature_values = (torch.arange(2**features)[:, None] >> torch.arange(features) & 1).float()
        bias = both_directions("bias_ih") + both_directions("bias_hh")
        heads = torch.cat([weights["tok_clf.weight"], weights["sent_clf.weight"]])
        self._weights = tuple(
            tensor.contiguous().numpy()
            for tensor in (
                embeddings @ unit_weights,
                feature_values @ feature_weights + bias[:, None],
                both_directions("weight_hh").transpose(1, 2),
                heads.view(2, 2, -1).transpose(0, 1),
                torch.cat([weights["tok_clf.bias"], weights["sent_clf.bias"]]),
            )
        )

    def __call__(self, units: np.ndarray, feature_bits: np.ndarray) -> np.ndarray:
        """For each character: 0 inside a token, 1 at the end of a token, 2 at the end of a sentence."""
        return _label(units, feature_bits, *self._weights)


@kernel
def _label(
    units: np.ndarray,
    feature_bits: np.ndarray,
    unit_gates: np.ndarray,
    feature_gates: np.ndarray,
    recurrent: np.ndarray,
    heads: np.ndarray,
    head_bias: np.ndarray,
) -> np.ndarray:
    length, width = len(units), recurrent.shape[1]
    logits = np.zeros((length, 2), np.float32)
    gates = np.empty(4 * width, np.float32)
    for direction in range(2):
        hidden, cell = np.zeros(width, np.float32), np.zeros(width, np.float32)
        weights, token_head, sentence_head = recurrent[direction], heads[direction, 0], heads[direction, 1]
        for step in range(length):
            at = length - 1 - step if direction else step
            unit, bits = units[at], feature_bits[at]
            for j in range(4 * width):
                gates[j] = unit_gates[direction, unit, j] + feature_gates[direction, bits, j]
            add_product(gates, hidden, weights)
            update_lstm(gates, cell, hidden)
            logits[at, 0] += dot(hidden, token_head)
            logits[at, 1] += dot(hidden, sentence_head)
    labels = np.zeros(length, np.int8)
    for at in range(length):
        token, sentence = logits[at, 0] + head_bias[0], logits[at, 1] + head_bias[1]
        # Stanza's most probable class: no end, against the likelier of the two kinds of end.
        if token > 0 and token > np.log1p(np.exp(-abs(sentence))):
            labels[at] = 2 if sentence > 0 else 1
    return labels

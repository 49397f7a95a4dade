"""mi-RIM's inference on the CPU: the same function as `MiRIM.forward`, computing only the active modules."""

import numpy as np
import torch

from .kernels import F32, add_product, dot, kernel, sigmoid, update_lstm
from .mirim import Inputs, MiRIM, Trace
from .threads import map_in_threads


@torch.inference_mode()
def sparse_scan(network: MiRIM, inputs: Inputs) -> Trace:
    keys, gates, rows = (tensor.numpy() for tensor in network.project(inputs))
    weights = [
        parameter.detach().numpy()
        for parameter in (
            network.input_query,
            network.lstm_recurrent,
            network.lstm_bias,
            network.communication,
            network.initial_hidden,
            network.initial_cell,
        )
    ]
    states = np.empty((len(rows), 2, rows.shape[1], network.hidden_width), np.float32)
    active, attention = np.zeros(states.shape[:3], bool), np.empty(states.shape[:3], np.float32)

    def scan(direction: int) -> None:
        own = tuple(array[direction] for array in (keys, gates, *weights))
        rule = (network.top_k, network.literal_top_k)
        _scan(direction, inputs.lengths.numpy(), rows, own, rule, (states, active, attention))

    map_in_threads(scan, [0, 1])
    return Trace(*map(torch.from_numpy, (states, active, attention)))


@kernel
def _scan(
    direction: int,
    lengths: np.ndarray,
    rows: np.ndarray,
    arrays: tuple[np.ndarray, ...],
    rule: tuple[int, bool],
    trace: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    keys, input_gates, input_query, recurrent, bias, communication, initial_hidden, initial_cell = arrays
    states, active, attention = trace
    modules, width, key_width = input_query.shape
    query, gates = np.empty(key_width, np.float32), np.empty(4 * width, np.float32)
    scores = np.empty(modules, np.float32)
    messages = np.empty((modules, communication.shape[2]), np.float32)
    start = 0
    for length in lengths:
        hidden, cell = initial_hidden.copy(), initial_cell.copy()
        stale = np.ones(modules, np.bool_)  # whether a module's state has changed since its message was computed
        for step in range(length):
            token = start + (length - 1 - step if direction else step)
            chosen = active[token, direction]
            for module in range(modules):
                scores[module] = 0
                if rows[token, module]:
                    query[:] = 0
                    add_product(query, hidden[module], input_query[module])
                    scores[module] = dot(query, keys[rows[token, module]])
                attention[token, direction, module] = sigmoid(scores[module])
            _select(scores, rows[token], rule[0], rule[1], chosen)
            for module in range(modules):
                if chosen[module]:
                    share, row = attention[token, direction, module], rows[token, module]
                    for j in range(4 * width):
                        gates[j] = bias[module, j] + share * input_gates[row, j]
                    add_product(gates, hidden[module], recurrent[module])
                    update_lstm(gates, cell[module], hidden[module])
                if chosen[module] or stale[module]:
                    messages[module] = 0
                    add_product(messages[module], hidden[module], communication[module])
                stale[module] = chosen[module]
            for module in range(modules):
                if chosen[module]:
                    _listen(hidden[module], messages[module, :key_width], messages, scores)
                for j in range(width):
                    states[token, direction, module, j] = hidden[module, j]
        start += length


@kernel
def _select(scores: np.ndarray, rows: np.ndarray, top_k: int, literal: bool, chosen: np.ndarray) -> None:
    chosen[0] = not literal
    for _ in range(top_k if literal else top_k - 1):
        best = -1
        for module in range(len(scores)):
            if not chosen[module] and (literal or rows[module]) and (best < 0 or scores[module] > scores[best]):
                best = module
        if best >= 0:
            chosen[best] = True


@kernel
def _listen(hidden: np.ndarray, query: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> None:
    """Adds the attention-weighted values of all modules to one module's state. `weights` is scratch space."""
    key_width = len(query)
    for other in range(len(weights)):
        weights[other] = dot(query, messages[other, key_width : 2 * key_width]) / F32(np.sqrt(key_width))
    highest, total = weights.max(), F32(0)
    for other in range(len(weights)):
        weights[other] = np.exp(weights[other] - highest)
        total += weights[other]
    for other in range(len(weights)):
        weight, value = weights[other] / total, messages[other, 2 * key_width :]
        for j in range(len(hidden)):
            hidden[j] += weight * value[j]

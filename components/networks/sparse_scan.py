"""mi-RIM on the CPU: the same function as `MiRIM.forward`, computing only the active modules."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from .kernels import add_product, dot, kernel, listening_weights, sigmoid, update_lstm
from .mirim import Inputs, MiRIM, Trace
from .scan_gradient import unwind
from .threads import map_in_threads

_spare: WeakKeyDictionary[MiRIM, list[np.ndarray]] = WeakKeyDictionary()
"""Memory that one training step leaves to the next, since fresh pages would cost a fifth of the step."""


def sparse_scan(network: MiRIM, inputs: Inputs) -> Trace:
    keys, gates, rows = network.project(inputs)
    weights = network.input_query, network.lstm_recurrent, network.lstm_bias, network.communication
    rule = network.top_k, network.literal_top_k
    tensors = keys, gates, *weights, network.initial_hidden, network.initial_cell
    spare = _spare.setdefault(network, []) if keys.requires_grad else None
    return Trace(*_Scan.apply(inputs.lengths.numpy(), rows.numpy(), rule, spare, *tensors))


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, lengths: np.ndarray, rows: np.ndarray, rule: tuple[int, bool], spare: Any, *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        arrays = [tensor.detach().numpy() for tensor in tensors]
        tokens, (_, modules, width, message_width) = len(rows), arrays[5].shape
        states = np.empty((tokens, 2, modules, width), np.float32)
        trace = states, np.zeros(states.shape[:3], bool), np.empty(states.shape[:3], np.float32)
        # The tape: gates, cells, states and messages. The logs of `unwind`: steps and messages.
        widths = 4 * width, width, width, message_width, 5 * width + arrays[0].shape[2], width + message_width
        taped = 0 if spare is None else tokens
        bounds = 2 * taped * modules * np.cumsum(widths)
        memory = spare.pop() if spare else np.empty(0, np.float32)
        memory = memory if len(memory) >= bounds[-1] else np.empty(bounds[-1], np.float32)
        parts = list(zip(np.split(memory, bounds), widths, strict=False))
        tape = [part.reshape(2, taped, modules, each) for part, each in parts[:4]]
        logs = [part.reshape(2, modules, taped, each) for part, each in parts[4:]]
        map_in_threads(lambda way: _scan(way, lengths, rows, _of(way, arrays), rule, trace, _of(way, tape)), [0, 1])
        context.kept = lengths, rows, arrays, trace, tape, logs, memory, spare
        outputs = tuple(map(torch.from_numpy, trace))
        context.mark_non_differentiable(*outputs[1:])
        return outputs

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        lengths, rows, arrays, trace, tape, logs, memory, spare = vars(context).pop("kept")
        keys, gates, input_query, recurrent, _, communication, initial_hidden, initial_cell = arrays
        modules, width, key_width = input_query.shape[1:]
        matrices = np.concatenate([input_query, recurrent], 3), communication
        transposed = [torch.from_numpy(each).mT.contiguous().numpy() for each in matrices]
        gradients = [np.zeros_like(each) for each in (keys, gates, initial_hidden, initial_cell)]
        counts, d_states = np.zeros((2, 2, modules), np.int64), d_outputs[0].contiguous().numpy()

        def run(way: int) -> None:
            weights = _of(way, arrays), _of(way, transposed)
            results = _of(way, gradients), _of(way, [*logs, counts])
            unwind(way, lengths, rows, *weights, trace, _of(way, tape), d_states, *results)

        map_in_threads(run, [0, 1])
        d_step, d_communication = (torch.empty(each.shape) for each in matrices)
        d_bias = torch.empty(2, modules, 4 * width)
        for way, module in np.ndindex(2, modules):
            steps, sent = (torch.from_numpy(logs[log][way, module, : counts[way, log, module]]) for log in (0, 1))
            d_step[way, module] = steps[:, :width].T @ steps[:, width:]
            d_bias[way, module] = steps[:, width + key_width :].sum(0)
            d_communication[way, module] = sent[:, :width].T @ sent[:, width:]
        spare.append(memory)
        d_keys, d_gates, *d_initial = map(torch.from_numpy, gradients)
        d_weights = d_step[..., :key_width], d_step[..., key_width:], d_bias, d_communication
        return None, None, None, None, d_keys, d_gates, *d_weights, *d_initial


def _of(direction: int, arrays: list[np.ndarray]) -> Any:
    return tuple(array[direction] for array in arrays)


@kernel
def _scan(
    direction: int,
    lengths: np.ndarray,
    rows: np.ndarray,
    arrays: tuple[np.ndarray, ...],
    rule: tuple[int, bool],
    trace: tuple[np.ndarray, np.ndarray, np.ndarray],
    tape: tuple[np.ndarray, ...],
) -> None:
    """Keeps on the tape, if that has room, what the gradient needs."""
    keys, input_gates, input_query, recurrent, bias, communication, initial_hidden, initial_cell = arrays
    states, active, attention = trace
    all_gates, cells, updated, all_messages = tape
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
                    for j in range(4 * width if len(cells) else 0):
                        all_gates[token, module, j] = gates[j]
                if chosen[module] or stale[module]:
                    messages[module] = 0
                    add_product(messages[module], hidden[module], communication[module])
                stale[module] = chosen[module]
                if len(cells):
                    for j in range(width):
                        cells[token, module, j], updated[token, module, j] = cell[module, j], hidden[module, j]
                    for j in range(messages.shape[1]):
                        all_messages[token, module, j] = messages[module, j]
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
    listening_weights(query, messages, weights)
    for other in range(len(weights)):
        weight, value = weights[other], messages[other, 2 * len(query) :]
        for j in range(len(hidden)):
            hidden[j] += weight * value[j]

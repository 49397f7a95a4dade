"""The gradient of the sparse scan: its steps undone in reverse, again for the active modules alone."""

import numpy as np

from .kernels import F32, add_product, dot, kernel, listening_weights, sigmoid, tanh


@kernel
def unwind(
    direction: int,
    lengths: np.ndarray,
    rows: np.ndarray,
    arrays: tuple[np.ndarray, ...],
    transposed: tuple[np.ndarray, np.ndarray],
    trace: tuple[np.ndarray, np.ndarray, np.ndarray],
    tape: tuple[np.ndarray, ...],
    d_states: np.ndarray,
    gradients: tuple[np.ndarray, ...],
    logs: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """`d_x` is the loss's gradient by x. The two products of each module are logged, each row holding the input and
    the output's gradient, so that their weights' gradients are one large product afterwards."""
    keys, input_gates, input_query, _, _, _, initial_hidden, initial_cell = arrays
    from_hidden, communication = transposed
    states, active, attention = trace
    all_gates, cells, updated, messages = tape
    d_keys, d_input_gates, d_initial_hidden, d_initial_cell = gradients
    step_log, message_log, counts = logs
    modules, width, key_width = input_query.shape
    d_messages = np.zeros((modules, messages.shape[2]), np.float32)
    weights, d_weights = np.empty(modules, np.float32), np.empty(modules, np.float32)
    query = np.empty(key_width, np.float32)
    start = 0
    for length in lengths:
        d_hidden, d_cell = np.zeros_like(initial_hidden), np.zeros_like(initial_cell)
        for step in range(length - 1, -1, -1):
            token = start + (length - 1 - step if direction else step)
            before, chosen = token + (1 if direction else -1), active[token, direction]
            for module in range(modules):
                for j in range(width):
                    d_hidden[module, j] += d_states[token, direction, module, j]
                if chosen[module]:
                    _unlisten(module, key_width, d_hidden[module], messages[token], d_messages, weights, d_weights)
            for module in range(modules):
                if chosen[module] or not step or active[before, direction, module]:  # its message was computed here
                    entry = message_log[module, counts[1, module]]
                    counts[1, module] += 1
                    for j in range(width):
                        entry[j] = updated[token, module, j]
                    for j in range(d_messages.shape[1]):
                        entry[width + j] = d_messages[module, j]
                    add_product(d_hidden[module], d_messages[module], communication[module])
                    d_messages[module] = 0
                if not chosen[module]:
                    continue
                entry = step_log[module, counts[0, module]]
                counts[0, module] += 1
                d_query, d_gates = entry[width : width + key_width], entry[width + key_width :]
                hidden = states[before, direction, module] if step else initial_hidden[module]
                cell = cells[before, module] if step else initial_cell[module]
                for j in range(width):
                    entry[j] = hidden[j]
                _unupdate(
                    all_gates[token, module], cell, cells[token, module], d_hidden[module], d_cell[module], d_gates
                )
                share, row = attention[token, direction, module], rows[token, module]
                d_score = dot(d_gates, input_gates[row]) * share * (F32(1) - share)
                query[:] = 0
                add_product(query, hidden, input_query[module])
                for j in range(key_width):
                    d_query[j], d_keys[row, j] = d_score * keys[row, j], d_score * query[j]
                for j in range(4 * width):
                    d_input_gates[row, j] = share * d_gates[j]
                d_hidden[module] = 0
                add_product(d_hidden[module], entry[width:], from_hidden[module])
        d_initial_hidden += d_hidden
        d_initial_cell += d_cell
        start += length


@kernel
def _unlisten(
    module: int,
    key_width: int,
    d_hidden: np.ndarray,
    messages: np.ndarray,
    d_messages: np.ndarray,
    weights: np.ndarray,
    d_weights: np.ndarray,
) -> None:
    listening_weights(messages[module, :key_width], messages, weights)
    for other in range(len(weights)):
        d_weights[other] = dot(d_hidden, messages[other, 2 * key_width :])
    mean = dot(weights, d_weights)
    for other in range(len(weights)):
        weight, d_value = weights[other], d_messages[other, 2 * key_width :]
        for j in range(len(d_hidden)):
            d_value[j] += weight * d_hidden[j]
        d_score = weight * (d_weights[other] - mean) / F32(np.sqrt(key_width))
        for j in range(key_width):
            d_messages[module, j] += d_score * messages[other, key_width + j]
            d_messages[other, key_width + j] += d_score * messages[module, j]


@kernel
def _unupdate(
    gates: np.ndarray,
    old_cell: np.ndarray,
    cell: np.ndarray,
    d_hidden: np.ndarray,
    d_cell: np.ndarray,
    d_gates: np.ndarray,
) -> None:
    """Undoes `update_lstm`: fills `d_gates`, and moves `d_cell` back a step. Short loops vectorise."""
    width, one = len(cell), F32(1)
    enter, forget, content = gates[:width], gates[width : 2 * width], gates[2 * width : 3 * width]
    d_enter, d_forget, d_content = d_gates[:width], d_gates[width : 2 * width], d_gates[2 * width : 3 * width]
    emit, d_emit = gates[3 * width :], d_gates[3 * width :]
    for j in range(width):
        emitted, squashed = sigmoid(emit[j]), tanh(cell[j])
        d_emit[j] = d_hidden[j] * squashed * emitted * (one - emitted)
        d_cell[j] += d_hidden[j] * emitted * (one - squashed * squashed)
    for j in range(width):
        entered, written = sigmoid(enter[j]), tanh(content[j])
        d_enter[j] = d_cell[j] * written * entered * (one - entered)
        d_content[j] = d_cell[j] * entered * (one - written * written)
    for j in range(width):
        kept = sigmoid(forget[j])
        d_forget[j] = d_cell[j] * old_cell[j] * kept * (one - kept)
        d_cell[j] *= kept

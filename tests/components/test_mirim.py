import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ontorim.components.networks.mirim import Inputs, MiRIM
from ontorim.components.networks.sparse_scan import sparse_scan

SCANS = {"batched": lambda network, inputs: network(inputs), "sparse": sparse_scan}


def by_the_paper(network, vectors, present, direction):
    """Equations 1 to 3 for one sequence, a token and a module at a time, with torch's own LSTM cell."""
    modules, width, key_width = len(vectors), network.hidden_width, network.key_width
    cells = []
    for m in range(modules):
        cells.append(cell := torch.nn.LSTMCell(network.lstm_input[m].shape[1], width))
        cell.weight_ih.data = network.lstm_input[m][direction].T
        cell.weight_hh.data = network.lstm_recurrent[direction, m].T
        cell.bias_ih.data, cell.bias_hh.data = network.lstm_bias[direction, m], torch.zeros(4 * width)
    h, c = list(network.initial_hidden[direction]), list(network.initial_cell[direction])
    states, activity = {}, {}
    for t in sorted(range(len(present)), reverse=bool(direction)):
        selected, null_attention = [], []
        for m in range(modules):
            rows = torch.stack([torch.zeros_like(vectors[m][t]), vectors[m][t] * present[t, m]])
            query = h[m] @ network.input_query[direction, m]
            attention = (rows @ network.input_keys[m][direction] @ query / math.sqrt(key_width)).softmax(0)
            selected.append(attention @ rows @ network.input_values[m][direction])
            null_attention.append(attention[0].item())
        ranked = sorted(range(modules), key=null_attention.__getitem__)
        if not network.literal_top_k:
            ranked = [0] + [m for m in ranked if m and present[t, m]]
        active = ranked[: network.top_k]
        for m in active:
            h[m], c[m] = cells[m](selected[m], (h[m], c[m]))
        messages = torch.stack([h[m] @ network.communication[direction, m] for m in range(modules)])
        queries, keys, values = messages.split([key_width, key_width, width], 1)
        for m in active:
            h[m] = h[m] + (keys @ queries[m] / math.sqrt(key_width)).softmax(0) @ values
        states[t], activity[t] = torch.stack(h), torch.tensor([m in active for m in range(modules)])
    return [torch.stack([values[t] for t in range(len(present))]) for values in (states, activity)]


def random_case(seed, widths, lengths, **options):
    torch.manual_seed(seed)
    network = MiRIM(widths, hidden_width=11, key_width=4, **options)
    torch.nn.init.normal_(network.initial_cell)
    present = torch.rand(sum(lengths), len(widths)) < 0.6
    present[:, 0] = True
    return network, [3 * torch.randn(sum(lengths), width) for width in widths], present


def inputs_of(vectors, present, lengths):
    return Inputs([rows[present[:, m]] for m, rows in enumerate(vectors)], present, torch.tensor(lengths))


@pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)
@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    widths=st.lists(st.integers(1, 30), min_size=1, max_size=7),
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    top_k=st.integers(1, 8),
    literal=st.booleans(),
)
@torch.no_grad()
def test_equals_the_papers_equations(scan, seed, widths, lengths, top_k, literal):
    network, vectors, present = random_case(seed, widths, lengths, top_k=top_k, literal_top_k=literal)
    trace = scan(network, inputs_of(vectors, present, lengths))
    for tokens in torch.arange(sum(lengths)).split(lengths):
        for direction in (0, 1):
            states, active = by_the_paper(network, [rows[tokens] for rows in vectors], present[tokens], direction)
            assert torch.equal(trace.active[tokens, direction], active)
            torch.testing.assert_close(trace.states[tokens, direction], states, atol=1e-4, rtol=0)


@pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)
def test_longer_sequences_in_the_batch_change_nothing(scan):
    network, vectors, present = random_case(0, [9, 5, 5], [20, 4, 11], top_k=2)
    together = scan(network, inputs_of(vectors, present, [20, 4, 11]))
    alone = scan(network, inputs_of([rows[20:24] for rows in vectors], present[20:24], [4]))
    for in_batch, by_itself in zip(together, alone, strict=True):
        torch.testing.assert_close(in_batch[20:24], by_itself)


@pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)
def test_an_inactive_sources_vector_changes_nothing(scan):
    network, vectors, present = random_case(1, [9, 5, 5, 5], [60], top_k=2)
    before = scan(network, inputs_of(vectors, present, [60]))
    assert not (before.active & ~present[:, None]).any()
    losers = present & ~before.active.any(1)
    assert losers.sum() > 10
    changed = [torch.where(losers[:, m, None], rows * 1.001, rows) for m, rows in enumerate(vectors)]
    assert torch.equal(scan(network, inputs_of(changed, present, [60])).states, before.states)
    assert torch.equal(scan(network, inputs_of(vectors, present & ~losers, [60])).states, before.states)


def test_gradients_reach_every_weight_but_no_inactive_input():
    network, vectors, present = random_case(2, [9, 5, 5], [30, 8], top_k=2)
    trace = network(inputs_of([rows.requires_grad_() for rows in vectors], present, [30, 8]))
    trace.states.square().sum().backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in network.parameters())
    assert torch.equal(torch.stack([rows.grad.any(1) for rows in vectors], 1), trace.active.any(1))


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    widths=st.lists(st.integers(1, 30), min_size=1, max_size=5),
    lengths=st.lists(st.integers(1, 7), min_size=1, max_size=3),
    top_k=st.integers(1, 5),
    literal=st.booleans(),
)
def test_the_sparse_gradient_equals_autograds(seed, widths, lengths, top_k, literal):
    network, vectors, present = random_case(seed, widths, lengths, top_k=top_k, literal_top_k=literal)
    leaves = [*(rows.requires_grad_() for rows in vectors), *network.parameters()]
    weights = torch.randn(sum(lengths), 2, len(widths), 11)
    by_autograd, by_kernel, with_used_memory = (
        torch.autograd.grad((scan(network, inputs_of(vectors, present, lengths)).states * weights).sum(), leaves)
        for scan in (*SCANS.values(), sparse_scan)
    )
    torch.testing.assert_close(by_kernel, by_autograd, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(with_used_memory, by_kernel)

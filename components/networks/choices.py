"""From scores to labels, by how many labels an item may have. Targets are 1, 0, or UNASKED."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

Choice = Literal["one", "at most one", "any", "at least one"]
UNASKED = -1
"""A label that the item cannot have, or that its corpus does not annotate."""
IMPOSSIBLE = -1e4
EVEN_VOTES = (0.6, 0.6)
_FEW_EXCEPTIONS = 0.02
_SOFTNESS = 0.5  # of a decision while thresholds are tuned, in log odds
_EVENNESS = 10.0
_PRIOR = 1.0  # how many errors it must save to move a threshold by one in log odds


def choice_for(counts: list[int]) -> Choice:
    """The rule that fits how many labels the training items have."""
    several, none = sum(count > 1 for count in counts), counts.count(0)
    if several > _FEW_EXCEPTIONS * (len(counts) - none):
        return "any" if none else "at least one"
    return "at most one" if none else "one"


def probabilities(scores: Tensor, choice: Choice) -> Tensor:
    if choice in ("any", "at least one"):
        return scores.sigmoid()
    return _with_none(scores, choice).softmax(1)[:, 1:]


def loss(scores: Tensor, targets: Tensor, choice: Choice) -> Tensor:
    """Of each item."""
    is_asked, is_true = targets != UNASKED, targets == 1
    if choice in ("any", "at least one"):
        return nn.functional.binary_cross_entropy_with_logits(scores, is_true.float(), is_asked, reduction="none").sum(
            1
        )
    classes = torch.cat([~is_true.any(1, keepdim=True), is_true], 1).float()
    scores = _with_none(scores.masked_fill(~is_asked, IMPOSSIBLE), choice)
    return nn.functional.cross_entropy(scores, classes / classes.sum(1, keepdim=True), reduction="none")


def decide(scores: Tensor, thresholds: Tensor, choice: Choice) -> Tensor:
    """Among labels that exclude each other, the one whose odds pass its threshold's by most wins."""
    margins = scores - thresholds.logit()
    is_best = nn.functional.one_hot(margins.argmax(1), margins.shape[1]) > 0
    passes = margins > 0
    return {"one": is_best, "at most one": is_best & passes, "any": passes, "at least one": is_best | passes}[choice]


def tune_votes(scores: Tensor, targets: Tensor, choice: Choice) -> list[float]:
    """The weights of two models' scores, [items, labels, 2], that make the targets likeliest; near even, by default."""
    votes, even = torch.tensor(EVEN_VOTES, requires_grad=True), torch.tensor(EVEN_VOTES)
    _minimise(lambda: loss(scores @ votes, targets, choice).sum() + _EVENNESS * (votes - even).square().sum(), [votes])
    return votes.detach().clamp(min=0.01).tolist()


def tune_thresholds(scores: Tensor, targets: Tensor, choice: Choice) -> Tensor:
    """Maximises a smoothed F1, micro and macro alike. A label with few examples stays near the others' threshold."""
    scores, is_true = scores.masked_fill(targets == UNASKED, IMPOSSIBLE), (targets == 1).float()
    gold = is_true.sum(0)
    shared, own = torch.zeros(1, requires_grad=True), torch.zeros(len(gold), requires_grad=True)

    def objective() -> Tensor:
        chosen = probabilities((scores - shared - own) / _SOFTNESS, choice)
        correct, total = 2 * (chosen * is_true).sum(0), chosen.sum(0) + gold
        f1 = (correct.sum() / total.sum() + (correct / total.clamp(min=1))[gold > 0].mean()) / 2
        return _PRIOR * (shared.square().sum() + own.square().sum()) - 2 * gold.sum() * f1

    if gold.any():
        _minimise(objective, [shared, own])
    return (shared + own).detach().sigmoid()


@torch.enable_grad()
def _minimise(objective: Callable[[], Tensor], numbers: list[Tensor]) -> None:
    optimiser = torch.optim.Rprop(numbers, 0.05, step_sizes=(1e-4, 0.3))
    for _ in range(40):
        optimiser.zero_grad()
        objective().backward()
        optimiser.step()


def _with_none(scores: Tensor, choice: Choice) -> Tensor:
    return nn.functional.pad(scores, (1, 0), value=IMPOSSIBLE if choice == "one" else 0.0)

"""Checks each network on CUDA against the CPU, and times it. Needs only torch, transformers and a checkout.

    python benchmarks/gpu.py [--device cuda] [--sentences 2048]

Weights are random, so nothing is downloaded. `--device cpu` runs the same checks without a card.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from transformers import BertConfig, BertModel

sys.path.insert(0, str(Path(__file__).parent.parent / "components"))

from networks.backbone import Shape
from networks.batch import TOKEN_FLAGS, Batch, Words
from networks.classifier import ClassifierNetwork
from networks.layer_mean import LayerMean
from networks.mirim import Inputs, MiRIM
from networks.pairs import PARTS, PairNetwork
from networks.tagger import TaggerNetwork

MINILM = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
MATCH_RATES = [0.2, 0.02, 0.04, 0.01, 0.5]
CPU = torch.device("cpu")

Stage = Callable[[torch.device], Callable[[], torch.Tensor]]
"""Moves a network and its input to a device, and gives the function that runs it."""


def stages(sentences: int) -> dict[str, tuple[int, Stage]]:
    """Each stage, with the number of tokens that it reads."""
    torch.manual_seed(0)
    lengths = torch.randint(5, 50, (sentences,))
    tokens = int(lengths.sum())
    matched = torch.rand(tokens, len(MATCH_RATES)) < torch.tensor(MATCH_RATES)
    matches = [torch.randn(int(count), 66) for count in matched.sum(0)]
    spelling, flags = torch.randint(2**30, (tokens, 8)), torch.rand(tokens, TOKEN_FLAGS).round()
    words = Words(torch.randn(tokens, 384), torch.randn(tokens, 384), spelling, flags, matched, matches)
    batch = Batch(words, lengths, lengths)
    pairs = batch._replace(roles=torch.randint(PARTS, (tokens, 6)))
    pieces = torch.randint(1000, 30_000, (max(sentences // 8, 1), 128))
    mask = (torch.arange(128) < torch.randint(90, 129, (len(pieces), 1))).long()
    encoder = LayerMean(BertModel(MINILM)).eval()
    mirim = MiRIM([384, *[66] * len(MATCH_RATES)], top_k=3)
    shape = Shape(2, 384, [66] * len(MATCH_RATES), roles=PARTS)
    tagger, classifier, pair_network = (
        build(shape).eval() for build in (TaggerNetwork, ClassifierNetwork, PairNetwork)
    )
    tagger.is_sparse = classifier.is_sparse = pair_network.is_sparse = False

    def encode(device: torch.device) -> Callable[[], torch.Tensor]:
        network, inputs = copy.deepcopy(encoder).to(device), (pieces.to(device), mask.to(device))
        return torch.no_grad()(lambda: network(*inputs)[inputs[1] > 0])

    def scan(device: torch.device) -> Callable[[], torch.Tensor]:
        network, moved = copy.deepcopy(mirim).to(device), words.to(device)
        present = torch.nn.functional.pad(moved.matched, (1, 0), value=True)
        return torch.no_grad()(lambda: network(Inputs([moved.encoded, *moved.matches], present, lengths)).states)

    def score(network: torch.nn.Module, batch: Batch, device: torch.device) -> Callable[[], torch.Tensor]:
        network, moved = copy.deepcopy(network).to(device), batch.to(device)
        return torch.no_grad()(lambda: network(moved))

    def learn(device: torch.device) -> Callable[[], torch.Tensor]:
        network, moved = copy.deepcopy(tagger).to(device), batch.to(device)
        tags = (torch.arange(9, device=device) == 0).expand(tokens, -1)
        return lambda: torch.autograd.grad(network.loss(moved, tags).sum() / tokens, network.word.weight)[0]

    return {
        "encoder": (int(mask.sum()), encode),
        "mi-RIM": (tokens, scan),
        "tagger": (tokens, partial(score, tagger, batch)),
        "classifier": (tokens, partial(score, classifier, batch)),
        "relations": (tokens, partial(score, pair_network, pairs)),
        "tagger's gradient": (tokens, learn),
    }


def timed(run: Callable[[], torch.Tensor], device: torch.device, repeats: int) -> tuple[torch.Tensor, float]:
    result = run().cpu()
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return result, (time.perf_counter() - start) / repeats


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--sentences", type=int, default=2048)
    options = parser.parse_args()
    if options.device.type == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no GPU; --device cpu runs the checks without one")
    failed = False
    for name, (tokens, stage) in stages(options.sentences).items():
        expected, cpu_seconds = timed(stage(CPU), CPU, 1)
        result, device_seconds = timed(stage(options.device), options.device, 5)
        # Rounding can tip a close top-k choice, which changes the rest of that sentence.
        agreeing = torch.isclose(result, expected, rtol=1e-2, atol=1e-2 * float(expected.std())).float().mean()
        failed |= bool(agreeing < 0.999)
        print(
            f"{name}: {agreeing:.3%} of values agree; tokens/s: CPU {tokens / cpu_seconds:,.0f}, "
            f"{options.device} {tokens / device_seconds:,.0f}"
        )
    return failed


if __name__ == "__main__":
    sys.exit(main())

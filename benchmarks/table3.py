"""Table 3 and Figures 2 and 3 of the mi-RIM paper, rerun. FOLDER keeps each run's result, so a stopped run goes on,
and several processes can share the work by `--tasks`. The plots are written there too."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from baselines import baseline
from table3_report import ALL_MODULES, KS, SEEDS, SWEPT, report
from tasks import BENCHMARKS, Benchmark

import ontorim
from ontorim.annotation import process
from ontorim.components.encoder.token_encoder import TokenEncoder
from ontorim.components.tasks.samples import collate, in_groups
from ontorim.components.tasks.trainable import Trainable
from ontorim.corpora.scoring import LabelledScore
from ontorim.evaluation import evaluate
from ontorim.loading import matching_pipeline
from ontorim.ontologies.bundles import BUNDLED
from ontorim.training.run import Run


@contextmanager
def remembered_encodings() -> Iterator[None]:
    """A task's runs read the same texts, and a frozen encoder gives each the same vectors."""
    encode, known = TokenEncoder._encode_quantised, {}

    def remembering(encoder: TokenEncoder, window: list[list[int]]) -> np.ndarray:
        key = encoder.id, *map(tuple, window)
        return known[key] if key in known else known.setdefault(key, encode(encoder, window))

    with patch.object(TokenEncoder, "_encode_quantised", remembering):
        yield


def scored(benchmark: Benchmark, score: LabelledScore) -> dict:
    resampled = (100 * score.resampled_summary()[benchmark.figure]).round(2).tolist()
    return {"score": 100 * score.summary()[benchmark.figure], "resampled": resampled}


def trained(benchmark: Benchmark, keep: Path | None = None, **settings: object) -> dict:
    train, tune, held = benchmark.splits
    chosen = {"language": benchmark.language, **settings}
    nlp = Run(benchmark.task, [train], [tune] if tune else [], chosen, given_entities=True).train()
    if keep:
        nlp.to_disk(keep)
    return scored(benchmark, evaluate(nlp, held, benchmark.task).score)


@torch.inference_mode()
def sparsity(pipeline: Path, benchmark: Benchmark) -> dict:
    """Over the sentences of 60 reported documents: the share of mi-RIM's parameters in modules that are active anywhere
    in one, and the network's time, as the least of three passes. The encoder's does not depend on k."""
    nlp = ontorim.load(pipeline)
    component = next(each for _, each in nlp.pipeline if isinstance(each, Trainable))
    with nlp.select_pipes(disable=component.name):
        readings = [component.read(doc) for _, doc in process(nlp, benchmark.splits[2][:60])]
    table, starts = component.table_of(readings)
    samples = [
        sample.shifted(start)
        for reading, start in zip(readings, starts, strict=True)
        for stretch in reading.stretches()
        for sample in component.samples(stretch)
    ]
    network, batches = component.trained.network, [collate(table, group) for group in in_groups(samples, 4_000)]
    mirim = network.mirim
    own = zip(mirim.input_keys, mirim.input_values, mirim.lstm_input, strict=True)
    alike = sum(each.numel() for each in mirim.parameters(recurse=False)) / len(mirim.input_keys)
    sizes = torch.tensor([alike + sum(each.numel() for each in weights) for weights in own])
    shares, seconds = [], []
    for batch in batches:
        active = network.trace(batch)[1].active.any(1)
        shares += [float(sizes[part.any(0)].sum() / sizes.sum()) for part in active.split(batch.lengths.tolist())]
    for _ in range(3):
        start = time.process_time()
        for batch in batches:
            network.predict(batch)
        seconds.append(time.process_time() - start)
    return {"parameters": float(np.mean(shares)), "microseconds": 1e6 * min(seconds) / sum(map(len, samples))}


def coverage(benchmark: Benchmark) -> dict:
    """The share of the reported documents' tokens that lie in a match of each source."""
    matched, tokens = Counter(), 0
    for _, doc in process(matching_pipeline(benchmark.language, None), benchmark.splits[2]):
        tokens += sum(not token.is_space for token in doc)
        matched.update({name: sum(not each.is_space for span in doc.spans[name] for each in span) for name in BUNDLED})
    return {name: 100 * matched[name] / tokens for name in BUNDLED}


def runs(name: str, folder: Path, tuned: bool) -> Iterator[tuple[str, Callable[[], dict]]]:
    benchmark = BENCHMARKS[name]
    yield "coverage", lambda: coverage(benchmark)
    yield "baseline", lambda: scored(benchmark, baseline(benchmark))
    for seed in SEEDS if name in SWEPT else SEEDS[:1]:
        yield f"text-{seed}", partial(trained, benchmark, seed=seed, sources=[])
        for k in KS if name in SWEPT else (3, ALL_MODULES):
            keep = folder / f"{name}-k{k}-{seed}" if name in SWEPT else None
            yield f"k{k}-{seed}", partial(trained, benchmark, keep, seed=seed, top_k=k)
    if tuned:
        yield "tuned-0", lambda: trained(benchmark, tuning="full")


def record(path: Path, measure: Callable[[], dict]) -> None:
    if not path.exists():
        start = time.perf_counter()
        path.write_text(json.dumps(result := measure()), encoding="utf-8")
        print(f"{path.stem}: {result.get('score', 0):.2f}, {time.perf_counter() - start:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="*", choices=list(BENCHMARKS), default=list(BENCHMARKS))
    parser.add_argument(
        "--tuned", nargs="*", default=["ChemProt", "DDI"], help="tasks to run with a fine-tuned encoder too"
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.tasks:
        with remembered_encodings():
            for run, measure in runs(name, options.folder, name in options.tuned):
                record(options.folder / f"{name}-{run}.json", measure)
    if set(options.tasks) == set(BENCHMARKS):  # and so nothing else is running
        torch.set_num_threads(1)
        with remembered_encodings():
            for name, seed, k in product(SWEPT, SEEDS, KS):
                measure = partial(sparsity, options.folder / f"{name}-k{k}-{seed}", BENCHMARKS[name])
                record(options.folder / f"{name}-sparsity{k}-{seed}.json", measure)
        report(options.folder)


if __name__ == "__main__":
    main()

"""Prints the results of table3.py as tables, and draws them."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from tasks import BENCHMARKS

from ontorim.ontologies.bundles import BUNDLED

ALL_MODULES = 1 + len(BUNDLED)
SWEPT = ("BC5CDR", "HoC")
SEEDS = (0, 1, 2)
KS = range(1, ALL_MODULES + 1)


def report(folder: Path) -> None:
    def results(name: str, run: str, key: str = "score") -> np.ndarray:
        """A value for each seed."""
        return np.array([json.loads(path.read_bytes())[key] for path in sorted(folder.glob(f"{name}-{run}*.json"))])

    def mean(name: str, run: str) -> str:
        return f"{scores.mean():.1f}" if len(scores := results(name, run)) else ""

    def gain(name: str, run: str, over: str) -> str:
        paired = results(name, run, "resampled").mean(0) - results(name, over, "resampled").mean(0)
        low, high = np.percentile(paired, [2.5, 97.5])
        return f"{results(name, run).mean() - results(name, over).mean():+.1f} ({low:+.1f} to {high:+.1f})"

    every = f"k{ALL_MODULES}"
    print_table(
        ["Task", "Baseline", "Text alone", "k=3", f"k={ALL_MODULES}", "Fine-tuned, k=3", "The paper"],
        [
            [name, *(mean(name, run) for run in ("baseline", "text", "k3", every, "tuned")), benchmark.paper]
            for name, benchmark in BENCHMARKS.items()
        ],
    )
    print_table(
        ["Task", "k=3 less text alone", f"k=3 less k={ALL_MODULES}", *BUNDLED],
        [
            [name, gain(name, "k3", "text"), gain(name, "k3", every)]
            + [f"{results(name, 'coverage', source)[0]:.1f}%" for source in BUNDLED]
            for name in BENCHMARKS
        ],
    )
    for title, names in (("the paper's tasks", [each for each in BENCHMARKS if each != "BC5CDR"]), ("all", BENCHMARKS)):
        gains = [results(name, "k3").mean() - results(name, "text").mean() for name in names]
        print(f"The sources' mean gain over {title}: {np.mean(gains):+.2f}\n")
    print_table(
        ["k", *(f"{name}, by seed" for name in SWEPT)],
        [[str(k), *(", ".join(f"{each:.1f}" for each in results(name, f"k{k}")) for name in SWEPT)] for k in KS],
    )

    titles = {
        "score": "F1",
        "parameters": "Fraction of parameters trained",
        "microseconds": "Network's time, µs a token",
    }
    figure, panels = plt.subplots(1, len(titles), figsize=(10, 3), layout="constrained")
    for panel, (key, title) in zip(panels, titles.items(), strict=True):
        for name, marker in zip(SWEPT, "os", strict=True):
            values = np.array([results(name, f"k{k}" if key == "score" else f"sparsity{k}", key) for k in KS])
            spread = [values.mean(1) - values.min(1), values.max(1) - values.mean(1)]
            panel.errorbar(KS, values.mean(1), np.maximum(spread, 0), marker=marker, capsize=3, label=name)
            print(f"{title}, {name}:", ", ".join(f"{each:.2f}" for each in values.mean(1)))
        panel.set(xlabel="k", title=title, xticks=KS, ylim=(None if key == "score" else 0, None))
    panels[0].legend()
    figure.savefig(folder / "sparsity.png", dpi=100)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()

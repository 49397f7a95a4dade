"""The tagger's F1 on BC5CDR's development set when all five bundled sources have one kind of vector.

FOLDER keeps the learned vectors between runs.
"""

import argparse
import os
from pathlib import Path
from statistics import mean

from common import abstracts, corpus

from ontorim.evaluation import evaluate
from ontorim.gold_corpora import read_gold
from ontorim.ontologies import catalog
from ontorim.ontologies.vectors import embedding
from ontorim.ontologies.vectors.settings import METHODS, WalkSettings
from ontorim.training.run import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", default=["structural", *METHODS])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args()
    gold = read_gold([corpus("bc5cdr") / "CDR_TrainingSet.PubTator.txt"])
    for method in options.methods:
        os.environ["ONTORIM_HOME"] = str(options.folder / method)
        for store in map(catalog.open_source, catalog.BUNDLED):
            if not store.vector_method.startswith(method):
                embedding.learn(store, WalkSettings.of(method, store.name), store.name)
        scores = []
        for seed in options.seeds:
            scores.append(100 * evaluate(train("ner", gold, seed=seed, dev_share=0), abstracts()).score.overall.f1)
            print(f"{method}, seed {seed}: F1 {scores[-1]:.2f}", flush=True)
        print(f"{method}: mean F1 {mean(scores):.2f}", flush=True)


if __name__ == "__main__":
    main()

"""Builds, trains and scores one pipeline with the paper's six sources, from the fullest data in ONTORIM_DATA.

UMLS is a stand-in, and DBpedia and ConceptNet are parts: see stand_ins.py. The pipeline is saved as FOLDER/pipeline.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

from common import abstracts, corpus, data
from stand_ins import conceptnet_lines, dbpedia_lines, write_umls

import ontorim
from ontorim.evaluation import evaluate
from ontorim.gold_corpora import read_gold
from ontorim.ontologies.catalog import add_source
from ontorim.training.run import train


def add_sources(ontologies: Path, folder: Path) -> list[str]:
    for name, lines in (("conceptnet.csv", conceptnet_lines), ("dbpedia.nt", dbpedia_lines)):
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(lines(ontologies / Path(name).stem))
    write_umls(ontologies, folder / "umls")

    def found(*patterns: str) -> list[Path]:
        return [path for pattern in patterns for path in sorted(ontologies.glob(pattern))]

    sources = {
        "wordnet": (found("wordnet/princeton*", "wordnet/*-spa.tab"), ""),
        "dbpedia": ([folder / "dbpedia.nt", *found("dbpedia/native/*.nt", "dbpedia/native/*_en.tql.bz2")], "parts"),
        "conceptnet": ([folder / "conceptnet.csv", *found("conceptnet/assertions*")], "parts"),
        "mesh": (found("mesh/mesh*_mappings.tsv.gz", "mesh/d2014*"), ""),
        "go": (found("go/go-basic.obo.gz"), ""),
        "umls": ([folder / "umls", ontologies / "umls"], "a stand-in"),
    }
    for name, (files, release) in sources.items():
        store = add_source(files, name, release=release)
        print(
            f"{name}: {len(store):,} concepts, {len(store.label_texts):,} labels, {len(store.arrays['edges']):,} edges"
        )
    return list(sources)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["ONTORIM_HOME"] = str(folder / "home")
    names = add_sources(data() / "ontologies", folder)
    gold = read_gold([corpus("bc5cdr") / "CDR_TrainingSet.PubTator.txt"])
    train("ner", gold, sources=names, dev_share=0).to_disk(folder / "pipeline")

    nlp, documents = ontorim.load(folder / "pipeline"), abstracts()
    matches: Counter[str] = Counter()
    for doc in nlp.pipe(document.text for document in documents):
        matches.update({name: len(doc.spans[name]) for name in names})
    print("Matches an abstract:", ", ".join(f"{name} {matches[name] / len(documents):.1f}" for name in names))
    print(f"F1 on BC5CDR's development set: {100 * evaluate(nlp, documents).score.overall.f1:.2f}")


if __name__ == "__main__":
    main()

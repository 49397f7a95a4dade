"""The paper's seven tasks and BC5CDR: their splits, official figures and the paper's own results."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from common import corpus

from ontorim.corpora.record import Document
from ontorim.gold_corpora import read_gold


@dataclass
class Benchmark:
    task: str
    archive: str
    train_path: str
    report_path: str | None  # without one, the documents are split by a hash of their ids
    figure: str = "micro_f1"
    paper: str = ""  # with frozen BERT: alone, with all sources at k=3, and at k=7
    language: str = "en"
    labels: tuple[str, ...] | None = None

    @cached_property
    def splits(self) -> tuple[list[Document], list[Document], list[Document]]:
        """To train on, to tune on (if empty, training cuts its own), and to report."""
        train, *report = (
            read_gold([corpus(self.archive) / path], self.task, self.labels)
            for path in filter(None, (self.train_path, self.report_path))
        )
        if report:
            return train, [], report[0]
        tenths = [int(hashlib.sha256(each.id.encode()).hexdigest(), 16) % 10 for each in train]
        train, tune, held = (
            [each for each, tenth in zip(train, tenths, strict=True) if tenth in own] for own in (range(7), [7], [8, 9])
        )
        return train, tune, held


BENCHMARKS = {
    "BB-Rel": Benchmark(
        "relations", "bb2019", "BioNLP-OST-2019_BB-rel_train", "BioNLP-OST-2019_BB-rel_dev", paper="58.3, 66.1, 64.1"
    ),
    "ChemProt": Benchmark(
        "relations", "chemprot", "chemprot_training", "chemprot_development", paper="68.3, 74.1, 70.9"
    ),
    "DDI": Benchmark(
        "relations",
        "ddi2013",
        "DDICorpus/Train",
        None,
        paper="85.7, 88.9, 87.2",
        labels=("advise", "effect", "int", "mechanism"),
    ),
    "LitCovid": Benchmark("textcat", "litcovid", "test.tsv", None, "macro_f1", "75.5, 81.3, 79.2"),
    "PPI": Benchmark("textcat", "bc6-pm-triage", "PMtask_Triage_TestSet.xml", None, "accuracy", "68.3, 73.3, 72.6"),
    "HoC": Benchmark(
        "textcat", "hoc", "document_level/train.tsv", "document_level/dev.tsv", "document_f1", "79.1, 84.3, 82.4"
    ),
    "LivingNER": Benchmark("ner", "livingner", "training", "valid", paper="85.3, 90.6, 88.9", language="es"),
    "BC5CDR": Benchmark("ner", "bc5cdr", "CDR_TrainingSet.PubTator.txt", "CDR_DevelopmentSet.PubTator.txt"),
}

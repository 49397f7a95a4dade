"""`ontorim evaluate`."""

import argparse
import json

from .options import Commands, add_device_option, add_input_options, add_labels_option, add_pipeline_option


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="score a pipeline's entities, by exact span and label")
    parser.add_argument("gold", nargs="+", metavar="GOLD", help="PubTator files or brat folders")
    add_pipeline_option(parser)
    add_input_options(parser)
    add_labels_option(parser)
    add_device_option(parser)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ontorim import load

    from ..evaluation import evaluate, read_gold
    from .display import print_table

    documents = read_gold(options.gold, options.input_format, options.encoding, options.labels)
    nlp = load(options.pipeline, device=options.device)
    if not any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise ValueError(f"the pipeline {options.pipeline} has no tagger; train one with `ontorim train ner`")
    score = evaluate(nlp, documents, options.labels)
    if options.json:
        print(json.dumps(score.as_dict(), indent=1))
        return
    rows = [
        [label, *(f"{100 * value:.2f}" for value in (each.precision, each.recall, each.f1)), f"{each.gold:,}"]
        for label, each in [*sorted(score.by_label.items()), ("all", score.overall)]
    ]
    print_table([["label", "precision", "recall", "F1", "gold"], *rows], right=[1, 2, 3, 4])

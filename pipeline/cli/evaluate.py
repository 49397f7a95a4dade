"""`ontorim evaluate`."""

import argparse
import json
from collections import Counter
from dataclasses import asdict

from .options import Commands, add_device_option, add_input_options, add_labels_option, add_pipeline_option


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="score a pipeline's entities, by exact span and label")
    parser.add_argument("gold", nargs="+", metavar="GOLD", help="annotated files or folders")
    add_pipeline_option(parser)
    add_input_options(parser)
    add_labels_option(parser)
    add_device_option(parser)
    parser.add_argument("--errors", action="store_true", help="also list each mistake")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ontorim import load
    from ontorim.components.tagger.features import Reading
    from ontorim.corpora.scoring import LabelledScore

    from ..evaluation import gold_entities, predictions, read_gold
    from ..mistakes import Mention, Mistake, find_mistakes
    from ..training.examples import gold_tags
    from .display import print_table

    documents = read_gold(options.gold, options.input_format, options.encoding, options.labels)
    nlp = load(options.pipeline, device=options.device)
    if not any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise ValueError(f"the pipeline {options.pipeline} has no tagger; train one with `ontorim train ner`")
    score, unrepresented = LabelledScore(), 0
    mistakes: list[Mistake] = []
    for document, doc, predicted in predictions(nlp, documents, options.labels):
        score.add(predicted, gold := gold_entities(document))
        mistakes += find_mistakes(document, predicted, gold)
        unrepresented += gold_tags(document, Reading(doc, []), sorted({label for label, _ in gold}))[1]
    if options.json:
        listed = {"errors": list(map(asdict, mistakes))} if options.errors else {}
        print(json.dumps({**score.as_dict(), "unrepresented": unrepresented, **listed}, indent=1))
        return

    def shown(mention: Mention | None) -> str:
        return f"{mention.start}-{mention.end} {mention.label} {mention.text[:40]}" if mention else "-"

    if options.errors and mistakes:
        rows = [[each.document, each.kind, shown(each.gold), shown(each.predicted), each.context] for each in mistakes]
        print_table([["document", "error", "gold", "predicted", "context"], *rows])
        print()
    intervals = {label: f"{100 * low:.1f}-{100 * high:.1f}" for label, (low, high) in score.intervals().items()}
    rows = [["label", "precision", "recall", "F1", "gold", "F1's 95% interval"]]
    for label, each in [*sorted(score.by_label.items()), (None, score.overall)]:
        shares = (f"{100 * value:.2f}" for value in (each.precision, each.recall, each.f1))
        rows.append([label or "all", *shares, f"{each.gold:,}", intervals.get(label, "-")])
    print_table(rows, right=[1, 2, 3, 4, 5])
    if kinds := Counter(each.kind for each in mistakes).most_common():
        print("\nErrors:", ", ".join(f"{count:,} {kind}" for kind, count in kinds))
    if unrepresented:
        print(f"{unrepresented:,} gold mention(s) are nested, discontinuous, misplaced or off token boundaries")

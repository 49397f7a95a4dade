"""`ontorim train`."""

import argparse
from pathlib import Path

from ..training.settings import NerSettings
from .options import Commands, add_device_option, add_input_options, add_labels_option, positive


def add_command(commands: Commands) -> None:
    tasks = commands.add_parser("train", help="train a pipeline").add_subparsers(required=True, metavar="TASK")
    parser = tasks.add_parser("ner", help="an entity tagger, from an annotated corpus")
    defaults = NerSettings()
    parser.add_argument("--train", required=True, nargs="+", metavar="PATH")
    parser.add_argument("--dev", nargs="+", metavar="PATH", help="chooses the epoch to keep (default: the last)")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    add_input_options(parser)
    add_labels_option(parser)
    parser.add_argument("--language", choices=["en", "es"], default=defaults.language)
    parser.add_argument("--encoder", metavar="NAME|DIR", help="a Hugging Face encoder (default: a MiniLM)")
    parser.add_argument(
        "--ontology", action="append", metavar="NAME|PATH", help="a source to listen to (default: all bundled ones)"
    )
    parser.add_argument("-k", "--top-k", type=positive, default=defaults.top_k, help="active modules (%(default)s)")
    parser.add_argument(
        "--literal-top-k", action="store_true", help="rank modules by attention alone, as the paper does"
    )
    parser.add_argument(
        "--hidden-width", type=positive, default=defaults.hidden_width, help="of a module (%(default)s)"
    )
    parser.add_argument("--epochs", type=positive, default=defaults.epochs, help="(%(default)s)")
    parser.add_argument("--seed", type=int, default=defaults.seed)
    parser.add_argument("--overwrite", action="store_true", help="write into DIR although it is not empty")
    add_device_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ..evaluation import read_gold
    from ..training.ner import train_ner

    if options.output.exists() and any(options.output.iterdir()) and not options.overwrite:
        raise ValueError(f"{options.output} is not empty; choose another folder, or pass --overwrite")
    train = read_gold(options.train, options.input_format, options.encoding, options.labels)
    dev = read_gold(options.dev, options.input_format, options.encoding, options.labels) if options.dev else []
    options.output.mkdir(parents=True, exist_ok=True)
    chosen = ("language", "encoder", "top_k", "literal_top_k", "hidden_width", "epochs", "seed", "device")
    settings = NerSettings(sources=options.ontology, **{name: getattr(options, name) for name in chosen})
    train_ner(train, dev, settings).to_disk(options.output)
    print(f"Saved {options.output}; use it as --pipeline {options.output}")

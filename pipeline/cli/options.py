"""Options that several subcommands have."""

import argparse
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="input_format",
        type=str.lower,
        choices=[
            "text",
            "bioc-xml",
            "bioc-json",
            "pubtator",
            "brat",
            "conll",
            "sentence-xml",
            "chemprot",
            "mention-table",
        ],
        metavar="FORMAT",
        help="the input's: %(choices)s (default: recognised)",
    )
    parser.add_argument("--encoding", default="utf-8", help="of the input, unless it is XML (default: %(default)s)")


def add_labels_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", nargs="+", metavar="LABEL", help="the labels to use (default: all but sources')")


def add_pipeline_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pipeline", default="en", metavar="NAME|DIR", help="en (default), es or a trained pipeline")


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")

"""`ontorim annotate`."""

import argparse
import sys
from pathlib import Path

from .options import Commands, add_device_option, add_input_options, add_pipeline_option, columns_of, positive


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("annotate", help="annotate text files, BioC, PubTator or a corpus")
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="files and folders; - or none for standard input")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .xml, .json or .jsonl file, or a folder (default: print the result)"
    )
    parser.add_argument(
        "--to",
        type=str.lower,
        choices=["bioc-xml", "bioc-json", "brat", "jsonl", "text"],
        help="the output's format (default: by its extension; brat for a folder)",
    )
    add_input_options(parser)
    add_pipeline_option(parser)
    parser.add_argument("--ontology", action="append", default=[], metavar="NAME|PATH", help="a further source")
    parser.add_argument("--no-model", action="store_true", help="matches only; of the --ontology sources, if given")
    parser.add_argument("--general", action="store_true", help="also give everyday-language matches (WordNet)")
    parser.add_argument("--segmenter", metavar="FILE|PACKAGE", help="another Stanza tokenizer")
    parser.add_argument("--overwrite", action="store_true", help="in a folder, replace files that exist and differ")
    parser.add_argument(
        "--workers", type=positive, default=1, metavar="N", help="processes (default: one, with threads)"
    )
    add_device_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ontorim import load
    from ontorim.corpora.inputs import find_inputs, read_documents
    from ontorim.corpora.outputs import WRITERS, Output
    from ontorim.ontologies.catalog import open_source

    from .display import show_documents, with_progress

    if not options.inputs and sys.stdin.isatty():
        raise ValueError("name a file or a folder, or pipe text in")
    path = Path(options.output) if options.output not in (None, "-") else None
    inputs = find_inputs(options.inputs or ["-"], options.input_format, skip=path)
    if options.to == ("text" if path else "brat"):
        raise ValueError("text is only printed; leave out -o" if path else "brat needs a folder; name one with -o")
    files = [file for source in inputs for file in source.files]
    output = Output(path, options.to, files, overwrite=options.overwrite) if path else None

    sources = list(map(open_source, options.ontology))
    nlp = load(
        options.pipeline,
        ontologies=sources,
        model=not options.no_model,
        device="cpu" if options.workers > 1 and options.device == "auto" else options.device,
        segmenter=options.segmenter,
    )
    from ..annotation import annotate

    general = options.general or [store.name for store in sources]
    read = read_documents(inputs, options.encoding, columns_of(options))
    documents = annotate(nlp, read, general=general, workers=options.workers)
    if output:
        output.write(with_progress(documents, inputs))
    elif options.to in WRITERS:
        WRITERS[options.to](documents if sys.stdout.isatty() else with_progress(documents, inputs), sys.stdout.buffer)
    else:
        show_documents(documents)

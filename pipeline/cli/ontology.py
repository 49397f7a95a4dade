"""`ontorim ontology`."""

import argparse
from pathlib import Path

from ontorim.ontologies.vectors.settings import METHODS

from .options import Commands, positive

_ADDING = """\
A NAME is downloaded: mesh, go, wordnet, conceptnet, dbpedia, medgen, hgnc,
ncbigene, ncbitaxon, or any OBO Foundry ontology (hp, mondo, chebi, ...).
UMLS needs your own copy: ontorim ontology add umls PATH.

A PATH is a file, folder, archive or http(s) address, compressed or not:
  OBO, OWL, OBO Graphs JSON, Babelon     SKOS and RDFS, in any RDF syntax
  MeSH XML, ASCII and trees, RDF         UMLS and MedGen RRF, Semantic Network
  WNDB, WN-LMF, OMW tables               DBpedia dumps, ConceptNet assertions
  HGNC, gene_info, NCBI's taxdump        GATE lists.def, term and edge lists
"""
_WALK_SETTINGS = ("size", "walks", "steps", "window", "p", "q", "seed", "workers")


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("ontology", help="add, search and look into knowledge sources")
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    adding = actions.add_parser(
        "add",
        help="download or compile a source, for use by name",
        description=_ADDING,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    adding.add_argument("sources", nargs="+", metavar="NAME|PATH")
    adding.add_argument("--name", help="make one source of this name (default: the file's or the publisher's)")
    for flags, kind, metavar, meaning in (
        (["--branch"], "branches", "ID", "keep this concept or MeSH tree number, and all below it"),
        (["--type", "--group"], "types", "TYPE", "keep this type: Diseases, T047, DISO, biological_process"),
        (["--language"], "languages", "CODE", "keep these labels (UMLS, ConceptNet: en,es by default; or all)"),
        (["--vocabulary"], "vocabularies", "SAB", "UMLS, MedGen: keep this vocabulary, such as MSH"),
        (["--taxon"], "taxa", "ID", "NCBI Gene: keep this species (a download has 9606 by default)"),
    ):
        values = (lambda text: [text]) if kind == "types" else _comma_separated  # a type's name may have commas
        adding.add_argument(*flags, dest=kind, action="extend", type=values, default=[], metavar=metavar, help=meaning)
    adding.add_argument("--no-download", action="store_true", help="NAME means the bundled or added copy")
    adding.set_defaults(run=add)

    actions.add_parser("list", help="list the sources").set_defaults(run=list_sources)

    showing = actions.add_parser("show", help="show a concept")
    showing.add_argument("id", metavar="ID", help="such as MESH:D003924")
    showing.set_defaults(run=show)

    searching = actions.add_parser("search", help="find concepts by words of their labels")
    searching.add_argument("text", nargs="+", metavar="TEXT")
    searching.add_argument("--limit", type=positive, default=20, metavar="N", help="(default: %(default)s)")
    searching.set_defaults(run=search)
    for each in (showing, searching):
        each.add_argument(
            "--ontology", action="append", metavar="NAME|PATH", help="where to look (default: everywhere)"
        )

    embedding = actions.add_parser("embed", help="learn or import a source's vectors, for models trained from now on")
    embedding.add_argument("source", metavar="NAME|PATH")
    origin = embedding.add_mutually_exclusive_group()
    origin.add_argument("--method", type=str.lower, choices=[*METHODS, "structural"], help="(default: rdf2vec)")
    origin.add_argument("--import", dest="vectors", type=Path, metavar="FILE", help="word2vec text or binary, or CSV")
    embedding.add_argument("--mapping", type=Path, metavar="FILE", help="a table of the file's keys and concept ids")
    embedding.add_argument("--name", help="keep the result under this name, and leave the source as it is")
    embedding.add_argument("--size", type=positive, help="numbers in a vector (default: the paper's, or else 100)")
    for name, meaning in (("walks", "from each node"), ("steps", "edges in a walk"), ("window", "of the skip-gram")):
        defaults = ", ".join(f"{method} {values[name]}" for method, values in METHODS.items())
        embedding.add_argument(f"--{name}", type=positive, metavar="N", help=f"{meaning} (default: {defaults})")
    embedding.add_argument("-p", type=float, help="node2vec's return parameter (default: 1)")
    embedding.add_argument("-q", type=float, help="node2vec's in-out parameter (default: 1)")
    embedding.add_argument("--seed", type=int, help="repeats a result only with --workers 1")
    embedding.add_argument("--workers", type=positive, metavar="N", help="threads (default: one for each core)")
    embedding.set_defaults(run=embed)

    removing = actions.add_parser("remove", help="forget an added source")
    removing.add_argument("name", metavar="NAME")
    removing.set_defaults(run=remove)


def _comma_separated(text: str) -> list[str]:
    return text.replace(",", " ").split()


def add(options: argparse.Namespace) -> None:
    from ontorim.ontologies import adding
    from ontorim.ontologies.download import Downloader
    from ontorim.ontologies.selection import Selection

    from .progress import download_progress

    selection = Selection(options.branches, options.types, options.languages, options.vocabularies, options.taxa)
    with download_progress() as progress:
        downloader = Downloader(progress)
        for plan in adding.plan_sources(options.sources, options.name, downloader):
            store = adding.add(plan, selection, None if options.no_download else downloader)
            print(
                f"{store.name}: {len(store):,} concepts, {len(store.label_texts):,} labels,"
                f" {len(store.arrays['edges']):,} edges; use it as --ontology {store.name}"
            )


def list_sources(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog

    from .display import print_table

    rows = [["name", "concepts", "labels", "languages", "origin", "vectors", "release"]]
    for store in map(catalog.open_source, catalog.source_names()):
        languages = sorted(store.languages, key=lambda code: (code not in ("en", "es"), code))
        shown = ", ".join(code or "any" for code in languages[:3]) + ", ..." * (len(languages) > 3)
        vectors = f"{store.vector_method.partition('-')[0]} {store.vectors.shape[1]}"
        release = "; ".join(filter(None, [store.provenance.release, store.provenance.restriction]))
        counts = f"{len(store):,}", f"{len(store.label_texts):,}"
        rows.append([store.name, *counts, shown, "bundled" if store.bundled else "added", vectors, release])
    print_table(rows, right=[1, 2])


def show(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog
    from ontorim.ontologies.keys import KeyFinder

    from .display import print_concept

    stores = list(map(catalog.open_source, options.ontology or catalog.source_names()))
    found = [(store, row) for store in stores if (row := KeyFinder(store).row(options.id)) is not None]
    if not found:
        raise ValueError(f"no concept {options.id} in {', '.join(store.name for store in stores)}")
    for number, (store, row) in enumerate(found):
        print(end="\n" if number else "")
        print_concept(store.concept_at(row), store)


def search(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog
    from ontorim.ontologies.search import search as search_source

    from .display import print_table

    text, stores = " ".join(options.text), list(map(catalog.open_source, options.ontology or catalog.source_names()))
    found = sorted(
        ((result, store) for store in stores for result in search_source(store, text)), key=lambda x: x[0].rank
    )
    if not found:
        raise ValueError(f"no label in {', '.join(store.name for store in stores)} has the words {text!r}")
    rows = []
    for result, store in found[: options.limit]:
        name = store.name_of(store.ids[result.row])
        rows.append([store.name, store.ids[result.row], name + f" ({result.label})" * (result.label != name)])
    print_table(rows)
    if len(found) > options.limit:
        print(f"... and more; --limit {len(found)} shows them")


def embed(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog
    from ontorim.ontologies.vectors import embedding
    from ontorim.ontologies.vectors.settings import WalkSettings

    from .progress import share_progress

    chosen = {name: value for name in _WALK_SETTINGS if (value := getattr(options, name)) is not None}
    if chosen and (options.vectors or options.method == "structural"):
        raise ValueError(f"{min(chosen)} is a setting of {' and '.join(METHODS)}")
    if options.mapping and not options.vectors:
        raise ValueError("--mapping goes with --import")
    store = catalog.open_source(options.source)
    name = catalog.checked_name(options.name or store.name)
    if options.vectors:
        store, coverage = embedding.take_over(store, options.vectors, options.mapping, name)
        print(coverage)
    elif options.method == "structural":
        store = embedding.reset(store, name)
    else:
        settings = WalkSettings.of(options.method or "rdf2vec", store.name, **chosen)
        with share_progress(f"Learning {settings.method} vectors") as advance:
            store = embedding.learn(store, settings, name, advance)
    method = store.vector_method.partition("-")[0]
    print(f"{name}: {method} vectors of {store.vectors.shape[1]} numbers, for models trained from now on")


def remove(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog

    catalog.remove_source(options.name)
    print(f"Removed {options.name}" + "; the bundled one is in use again" * (options.name.lower() in catalog.BUNDLED))

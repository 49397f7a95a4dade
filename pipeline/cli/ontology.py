"""`ontorim ontology`."""

import argparse

from .options import Commands


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("ontology", help="add, list and look into knowledge sources")
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    adding = actions.add_parser("add", help="compile OBO files or term lists, for use by name")
    adding.add_argument("sources", nargs="+", metavar="FILE|NAME")
    adding.add_argument("--name", help="what to call the source (default: the file's name)")
    adding.set_defaults(run=add)

    actions.add_parser("list", help="list the sources").set_defaults(run=list_sources)

    showing = actions.add_parser("show", help="show a concept")
    showing.add_argument("id", metavar="ID", help="such as MESH:D003924")
    showing.add_argument("--ontology", action="append", metavar="NAME|FILE", help="where to look (default: everywhere)")
    showing.set_defaults(run=show)

    removing = actions.add_parser("remove", help="forget an added source")
    removing.add_argument("name", metavar="NAME")
    removing.set_defaults(run=remove)


def add(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog
    from ontorim.ontologies.label_index import LabelIndex

    if options.name and len(options.sources) > 1:
        raise ValueError("--name names one source; add the files one at a time")
    for source in options.sources:
        is_bundled = source.lower() in catalog.BUNDLED and not options.name
        store = catalog.open_source(source) if is_bundled else catalog.add_source(source, options.name)
        LabelIndex(store)
        print(
            f"{store.name}: {len(store):,} concepts, {len(store.label_texts):,} labels;"
            f" use it as --ontology {store.name}"
        )


def list_sources(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog

    from .display import print_table

    rows = [["name", "concepts", "labels", "languages", "origin", "release"]]
    for store in map(catalog.open_source, catalog.source_names()):
        languages = ", ".join(sorted({kind.language or "any" for kind in store.label_kinds}))
        counts = f"{len(store):,}", f"{len(store.label_texts):,}"
        rows.append([store.name, *counts, languages, "bundled" if store.bundled else "added", store.provenance.release])
    print_table(rows, right=[1, 2])


def show(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog

    from .display import print_table

    sources = options.ontology or catalog.source_names()
    found = [(store, concept) for store in map(catalog.open_source, sources) if (concept := store.concept(options.id))]
    if not found:
        raise ValueError(f"no concept {options.id} in {', '.join(sources)}; an id has a prefix, as in MESH:D003924")
    for number, (store, concept) in enumerate(found):
        rows = [["id", concept.id + (" (obsolete)" if concept.obsolete else "")], ["source", store.name]]
        for label in concept.labels:
            notes = [
                label.scope if label.scope != "name" else "",
                label.language,
                label.origin and f"from {label.origin}",
            ]
            remark = ", ".join(filter(None, notes))
            rows.append(
                ["name" if label.scope == "name" else "synonym", label.text + (f" ({remark})" if remark else "")]
            )
        rows += [["definition", concept.definition]] if concept.definition else []
        rows += [["type", name] for name in concept.types]
        for relation, target in concept.edges:
            other = store.concept(target)
            rows.append([relation, f"{target} {other.name if other else ''}"])
        rows += [["xref", xref] for xref in concept.xrefs] + [["former id", former] for former in concept.former_ids]
        print(end="\n" if number else "")
        print_table(rows)


def remove(options: argparse.Namespace) -> None:
    from ontorim.ontologies import catalog

    catalog.remove_source(options.name)

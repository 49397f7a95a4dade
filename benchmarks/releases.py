"""The shipped tagger's F1 on BC5CDR's development set when other releases take the place of the bundled ones."""

import logging
import os
import tempfile

from common import abstracts, data

import ontorim
from ontorim.evaluation import evaluate
from ontorim.ontologies import catalog
from ontorim.ontologies.selection import Selection

SUPPLEMENTS = "mesh/mesh_supp_id_label_mappings.tsv.gz"
MESH_2014 = ["mesh/d2014.en_gb.bin.gz", "mesh/mtrees2014.bin.gz"]
SPANISH = "wordnet/wn-data-spa.tab"
RELEASES = {
    "MeSH's 2014 descriptors, and the 2024 supplements": ("mesh", [*MESH_2014, SUPPLEMENTS], Selection()),
    "the same, diseases only": ("mesh", [*MESH_2014, SUPPLEMENTS], Selection(branches=["C"])),
    "MeSH's 2014 descriptors alone": ("mesh", MESH_2014, Selection()),
    "Open English WordNet 2025": ("wordnet", ["wordnet/english-wordnet-2025.xml.gz", SPANISH], Selection()),
    "WordNet 3.0 with all its pointers": ("wordnet", ["wordnet/princeton-wordnet-3.0.tar.xz", SPANISH], Selection()),
}


def report(title: str) -> None:
    print(f"{title}: F1 {100 * evaluate(ontorim.load('en'), abstracts()).score.overall.f1:.2f}", flush=True)


def main() -> None:
    logging.basicConfig(format="  %(message)s")
    logging.getLogger("ontorim").setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as home:
        os.environ["ONTORIM_HOME"] = home
        report("as bundled")
        for title, (name, files, selection) in RELEASES.items():
            catalog.add_source([data() / "ontologies" / file for file in files], name, selection)
            report(title)
            catalog.remove_source(name)


if __name__ == "__main__":
    main()

"""`ontorim ontology add` on real files, start-up included, beside libraries that read the same file."""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import data

OBONET = {"obonet": "import obonet, sys; obonet.read_obo(sys.argv[1])"}
PEERS = {
    "go/goslim_generic.obo": OBONET,
    "go/go-basic.obo.gz": OBONET,
    "wordnet/english-wordnet-2025.xml.gz": {
        "wn": "import sys, wn; wn.config.data_directory = sys.argv[1] + '.wn'; wn.add(sys.argv[1], None)"
    },
    "mesh/mesh_subset.nt.gz": {"rdflib": "import rdflib, sys; rdflib.Graph().parse(sys.argv[1])"},
}


def cost(*command: object) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return "failed" if status else f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1000:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has obonet, wn and rdflib")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ONTORIM_HOME"] = folder
        ontology = sys.executable, "-m", "ontorim", "ontology"
        cost(*ontology, "search", "dog")  # unpacks the bundled sources
        for name, peers in PEERS.items():
            content, path = (
                (data() / "ontologies" / name).read_bytes(),
                Path(folder, Path(name).name.removesuffix(".gz")),
            )
            path.write_bytes(gzip.decompress(content) if name.endswith(".gz") else content)
            print(f"{path.name}: Ontorim {cost(*ontology, 'add', path)}")
            for peer, code in peers.items() if options.peers else ():
                print(f"{path.name}: {peer} {cost(options.peers, '-c', code, path)}")
        print("search in all of them:", cost(*ontology, "search", "heart attack"))


if __name__ == "__main__":
    main()

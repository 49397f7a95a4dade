"""Compiles generated sources as large as UMLS and DBpedia, then loads them and matches, beside MeSH.

The files are written to FOLDER once, which takes half an hour and 3 GB; the stores take another 6 GB. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path


def private_megabytes() -> float:
    """What a further worker would add: all but the pages of files, which workers share."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) / 1000


def use(source: str, launched: float) -> None:
    import ontorim

    nlp = ontorim.load("en", ontologies=[source], model=False)
    nlp("Metformin caused lactic acidosis.")
    ready = time.time() - launched

    from common import abstracts, seconds

    with nlp.select_pipes(disable="ontorim_gazetteer"):
        docs = list(nlp.pipe(document.text for document in abstracts()))
    first, second = (1000 * seconds(map(nlp.get_pipe("ontorim_gazetteer"), docs)) / len(docs) for _ in range(2))
    matches = sum(len(doc.spans[source]) for doc in docs) / len(docs)
    figures = {"ready in s": ready, "private MB": private_megabytes(), "matches an abstract": matches}
    print(json.dumps({**figures, "ms an abstract": first, "second pass": second}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the real size")
    parser.add_argument("--sources", nargs="+", default=["umls", "dbpedia"], choices=["umls", "dbpedia"])
    parser.add_argument("--steps", nargs="+", default=["compile", "use"], choices=["write", "compile", "use"])
    parser.add_argument("--use", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ["ONTORIM_HOME"] = str(options.folder / "home")
    if options.use:
        return use(options.use[0], float(options.use[1]))

    options.folder.mkdir(parents=True, exist_ok=True)
    for source in options.sources:
        path = options.folder / f"{options.scale}-{'umls.zip' if source == 'umls' else source}"
        if not path.exists():
            scratch = path.with_name("unfinished-" + path.name)
            code = f"from generated import *; write_{source}(Path({str(scratch.absolute())!r}), {options.scale})"
            subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parent)
            scratch.rename(path)
        if "compile" in options.steps:
            start = time.perf_counter()
            command = [sys.executable, "-m", "ontorim", "ontology", "add", source, str(path)]
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            if status:
                sys.exit(f"Compiling {source} failed")
            print(f"{source}: compiled in {time.perf_counter() - start:.0f} s, peak {usage.ru_maxrss / 1e6:.1f} GB")
    for source in ["mesh", *options.sources] if "use" in options.steps else []:
        for _ in range(2):  # the first run may unpack MeSH, and brings the files into the system's cache
            command = [sys.executable, __file__, str(options.folder), "--use", source, str(time.time())]
            figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        print(f"{source}:", ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))


if __name__ == "__main__":
    main()

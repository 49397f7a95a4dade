"""Files in UMLS's and DBpedia's formats, as large as the real ones.

Every label of the bundled sources is among their names, so that text matches at least as densely as it does there.
The other names are runs of those labels' words, spliced and with made-up words among them.
"""

import bz2
import random
import zipfile
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from pathlib import Path

from ontorim.ontologies.bundles import BUNDLED, open_bundled

_SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
_VOCABULARIES = ["MSH", "SNOMEDCT_US", "NCI", "LNC", "RXNORM", "MEDCIN", "NCBI", "MDR", "OMIM", "ICD10PCS"]


def names(generator: random.Random) -> Iterator[str]:
    real = [
        text for name in BUNDLED for text in open_bundled(name).label_texts if "|" not in text and text.isprintable()
    ]
    generator.shuffle(real)
    words = [text.split() for text in real if len(text) < 60]
    choice, draw = generator.choice, generator.random
    yield from real
    while True:
        made_up = ["".join(generator.choices(_SYLLABLES, k=4))] if draw() < 0.4 else []
        yield " ".join(choice(words)[: 1 + int(3 * draw())] + made_up + choice(words)[-1 - int(2 * draw()) :])


def write_umls(path: Path, scale: float) -> None:
    """At scale 1: 3.5 million concepts, 10 million names and 50 million relations, in a zip."""
    generator, concepts = random.Random(0), int(3_500_000 * scale)
    draw, texts = generator.random, names(generator)

    def skewed(limit: int) -> int:
        return int(limit * draw() ** 3)

    def name_rows() -> Iterator[str]:
        owners = sorted(chain(range(concepts), (skewed(concepts) for _ in range(int(6_500_000 * scale)))))
        for atom, (owner, text) in enumerate(zip(owners, texts, strict=False)):
            is_first = not atom or owners[atom - 1] != owner
            language, status = "ENG" if is_first or draw() < 0.85 else "SPA", "P" if is_first else "S"
            ids = f"L{atom:07}|PF|S{atom:07}|Y|A{atom:08}||M{owner:07}|"
            yield f"C{owner:07}|{language}|{status}|{ids}|{_VOCABULARIES[skewed(10)]}|PT|{owner}|{text}|0|N|256|\n"

    def relation_rows() -> Iterator[str]:
        """Nearly all are distinct, which the real ones are not."""
        for number in range(int(50_000_000 * scale)):
            first, kind = int(number / (50_000_000 * scale) * concepts), draw()
            if kind < 0.1:
                relation, label, second = "PAR", "inverse_isa", skewed(first // 2)
            elif kind < 0.2:
                relation, label, second = "CHD", "isa", first + int(draw() * (concepts - first))
            else:
                relation, label, second = "RO", f"relation_{skewed(900)}", int(draw() * concepts)
            ends = f"C{first:07}|A{number:08}|SCUI|{relation}|C{second:07}|A{second:08}|SCUI"
            yield f"{ends}|{label}|R{number:09}||NCI|NCI|||N||\n"

    def type_rows() -> Iterator[str]:
        for owner in range(concepts):
            yield f"C{owner:07}|T{(kind := skewed(127)):03}|A1.{kind}|Semantic Type {kind}|AT{owner:08}|256|\n"

    def definition_rows() -> Iterator[str]:
        for owner in range(0, concepts, 8):
            yield f"C{owner:07}|A{owner:08}|AT{owner:08}||MSH|{'; '.join(islice(texts, 6))}|N||\n"

    tables = {"MRCONSO": name_rows(), "MRSTY": type_rows(), "MRDEF": definition_rows(), "MRREL": relation_rows()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, rows in tables.items():
            with archive.open(f"2099AA/META/{name}.RRF", "w", force_zip64=True) as file:
                file.writelines(_blocks(rows))


def write_dbpedia(folder: Path, scale: float) -> None:
    """At scale 1: 16 million labels, 10 million of them of redirects, 5 million types, 35 million categories, 4.5
    million links among 2 million categories, and 22 million object properties, in bz2."""
    generator = random.Random(0)
    draw, seen = generator.random, set()
    titles = (text for text in names(generator) if not (set(text) & set('"\\<>%') or text in seen or seen.add(text)))
    labels = list(islice(titles, int(16_000_000 * scale)))
    seen.clear()
    articles, categories = int(6_000_000 * scale), int(2_000_000 * scale)

    def resource(number: int, kind: str = "") -> str:
        return f"<http://dbpedia.org/resource/{kind}{labels[number].replace(' ', '_')}>"

    def popular(limit: int, kind: str = "") -> str:
        return resource(int(limit * draw() ** 2), kind)

    def spread(total: float, among: int, kind: str = "") -> Iterator[str]:
        """Subjects, each several times in a row."""
        return (resource(int(step), kind) for step in accumulate([among / total / scale] * int(total * scale - 1)))

    label, kind = "<http://www.w3.org/2000/01/rdf-schema#label>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
    dbo, category = "<http://dbpedia.org/ontology/", "Category:"
    subject, broader = "<http://purl.org/dc/terms/subject>", "<http://www.w3.org/2004/02/skos/core#broader>"
    dumps = {
        "labels": (f'{resource(n)} {label} "{text}"@en .\n' for n, text in enumerate(labels)),
        "redirects": (
            f"{resource(n)} {dbo}wikiPageRedirects> {popular(articles)} .\n" for n in range(articles, len(labels))
        ),
        "instance-types": (f"{each} {kind} {dbo}Class{int(450 * draw())}> .\n" for each in spread(5e6, articles)),
        "categories": (f"{each} {subject} {popular(categories, category)} .\n" for each in spread(35e6, articles)),
        "skos": (
            f"{each} {broader} {popular(categories, category)} .\n" for each in spread(4.5e6, categories, category)
        ),
        "objects": (
            f"{each} {dbo}property{int(600 * draw())}> {popular(articles)} .\n" for each in spread(22e6, articles)
        ),
    }
    folder.mkdir()
    for name, lines in dumps.items():
        with bz2.open(folder / f"{name}_lang=en.ttl.bz2", "wb") as file:
            file.writelines(_blocks(lines))


def _blocks(lines: Iterable[str]) -> Iterator[bytes]:
    remaining = iter(lines)
    while block := "".join(islice(remaining, 100_000)):
        yield block.encode()

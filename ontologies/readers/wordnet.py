"""WordNet's database files (WNDB), with lemmas from an Open Multilingual Wordnet table. Glosses are not read."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from ..concept import Concept, Edge, Label

# One direction of each pointer between synsets; the files also list the inverse.
_RELATIONS = {
    "@": "is_a",
    "@i": "instance_of",
    "#m": "member_of",
    "#s": "substance_of",
    "#p": "part_of",
    "*": "entails",
    ">": "causes",
    ";c": "topic",
    "\\": "pertains_to",
    "&": "similar_to",
}


def read_wndb(lines_of: Callable[[str], Iterable[str]], translations: Iterable[str], language: str) -> list[Concept]:
    """Synsets, the most often tagged first, which puts a word's common senses before its rare ones."""
    translated = defaultdict(list)
    for line in translations:
        fields = line.rstrip("\n").split("\t")
        if len(fields) == 3 and fields[1].endswith("lemma"):
            translated[f"WN:{fields[0]}"].append(Label(fields[2], "exact", language))
    lexicographer_files = dict(line.split()[:2] for line in lines_of("lexnames"))
    uses: Counter[str] = Counter()
    for line in lines_of("index.sense"):
        key, offset, _, count = line.split()
        uses[_synset(offset, " nvara"[int(key.partition("%")[2][0])])] += int(count)

    concepts = []
    for part in ("noun", "verb", "adj", "adv"):
        for line in lines_of(f"data.{part}"):
            if line.startswith("  "):
                continue
            fields = line.partition("|")[0].split()
            pointers_at = 4 + 2 * int(fields[3], 16)
            words = [re.sub(r"\((a|p|ip)\)$", "", word).replace("_", " ") for word in fields[4:pointers_at:2]]
            pointers = [fields[pointers_at + 1 + 4 * i :][:3] for i in range(int(fields[pointers_at]))]
            concept = Concept(_synset(fields[0], fields[2]), types=[lexicographer_files[fields[1]]])
            concept.labels = [Label(words[0]), *(Label(word, "exact") for word in words[1:]), *translated[concept.id]]
            concept.edges = [
                Edge(_RELATIONS[symbol], _synset(offset, part_of_speech))
                for symbol, offset, part_of_speech in pointers
                if symbol in _RELATIONS and (symbol != "&" or fields[2] == "s")
            ]
            concepts.append(concept)
    return sorted(concepts, key=lambda concept: -uses[concept.id])


def _synset(offset: str, part_of_speech: str) -> str:
    return f"WN:{offset}-{part_of_speech.replace('s', 'a')}"

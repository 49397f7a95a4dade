"""Finds concepts by words of their labels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import distinct
from .concept import SCOPES
from .keys import KeyFinder
from .label_index import LabelIndex, encode_word, phrase_key
from .normaliser import label_key, stem
from .store import Store

_MOST_CANDIDATES = 20_000  # labels that are compared with the words, the shortest first
_CHUNK = 2**24
_ACCENTED = {"a": "áàâäÁ", "e": "éèêëÉ", "i": "íïÍ", "o": "óôöÓ", "u": "úüÚ", "ñ": "Ñ", "c": "çz"}


class Result(NamedTuple):
    rank: tuple[int, ...]  # lower is better, across sources too
    row: int
    label: str


def search(store: Store, text: str) -> list[Result]:
    """Current concepts with a label in which each of the words begins a word; the closest labels first."""
    words = [word for word in label_key(text) if word.isalnum()]
    if not words:
        raise ValueError("give a word to search for")
    if (":" in text or re.fullmatch(r"\w*[A-Za-z]\w*\d{5}", text)) and (row := KeyFinder(store).row(text)) is not None:
        return [Result((0,), row, store.concept_at(row).name)]
    whole = LabelIndex(store).labels(phrase_key(encode_word(word)[0] for word in label_key(text)))
    owners, kinds, obsolete = (store.arrays[name] for name in ("labels.concept", "labels.kind", "obsolete"))
    best: dict[int, Result] = {}
    for entry in (*(whole or ()), *_containing(store, words)):
        label, row = store.label_texts[entry], int(owners[entry])
        own = [word for word in label_key(label) if word.isalnum()]
        beginnings = [any(each.startswith(word) for each in own) for word in words]
        same = [stem(word) in map(stem, own) for word in words]
        if not obsolete[row] and all(map(max, beginnings, same)):
            scope = SCOPES.index(store.label_kinds[kinds[entry]].scope)
            result = Result((1, not all(same), len(own), own != words, scope, len(label)), row, label)
            best[row] = min(result, best.get(row, result))
    return sorted(best.values())


def _containing(store: Store, words: list[str]) -> list[int]:
    """The labels that hold the stems of the three longest words."""
    starts = store.arrays["labels.start"]
    stems = sorted({stem(word) for word in words}, key=lambda each: (-len(each), each))[:3]
    found = [distinct(starts.searchsorted(np.fromiter(_offsets(store, each), np.int64), "right") - 1) for each in stems]
    entries = found[0]
    for others in found[1:]:
        entries = np.intersect1d(entries, others, assume_unique=True)
    return entries[(starts[entries + 1] - starts[entries]).argsort(kind="stable")[:_MOST_CANDIDATES]].tolist()


def _offsets(store: Store, word: str) -> Iterator[int]:
    letters = ["|".join(re.escape(each) for each in letter + _ACCENTED.get(letter, "")) for letter in word]
    pattern = re.compile("".join(f"(?:{each})" for each in letters).encode())
    joined = store.arrays["labels"]
    for start in range(0, len(joined), _CHUNK):
        chunk = joined[start : start + _CHUNK + 4 * len(word)].tobytes().lower()
        yield from (start + match.start() for match in pattern.finditer(chunk))

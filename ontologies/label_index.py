"""Finds a source's labels by the stems of their words.

An Aho-Corasick automaton knows the first words of every label of several words, and says where in a text one may
start and how far it may reach. A memory-mapped table, sorted by a checksum of all the stems, then gives the labels.
Leaving one-word labels and long tails out of the automaton is what makes it quick to load.
"""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import ahocorasick
import numpy as np

from . import normaliser
from .arrays import Arrays, map_file, pack, split_strings
from .home import cached
from .store import Store

_VERSION = 2
_HEAD_WORDS = 3
_CODE_LENGTH = 2

logger = logging.getLogger("ontorim")


def encode_word(folded: str) -> tuple[bytes, str]:
    """A word's part of a table key, and its code in the automaton.

    The library scans a node's children one by one, so a code is two characters from small alphabets. The alphabets
    differ, so no match starts inside a code. Words may share a code: whoever looks up a label must compare it.
    """
    stem = normaliser.stem(folded).encode() + b" "
    checksum = crc32(stem)
    return stem, chr(1 + checksum % 61) + chr(64 + checksum // 61 % 61)


class LabelIndex:
    def __init__(self, store: Store) -> None:
        name = f"{store.digest}-{normaliser.VERSION}.{_VERSION}.index"
        arrays, _ = map_file(cached(name, lambda path: _build(store, path)))
        self._keys, self._labels, self._buckets = arrays["keys"].data, arrays["labels"].data, arrays["buckets"].data
        self.heads, self.reaches = arrays["heads"], arrays["reaches"]

    def labels(self, stems: bytes) -> memoryview | None:
        """The rows of the labels that may have these stems."""
        key = crc32(stems)
        keys, bucket_end = self._keys, self._buckets[(key >> 16) + 1]
        first = bisect_left(keys, key, self._buckets[key >> 16], bucket_end)
        if first == bucket_end or keys[first] != key:
            return None
        return self._labels[first : bisect_right(keys, key, first, bucket_end)]


class HeadAutomaton:
    """One automaton for several sources, since a pass over a text costs about the same however many it holds."""

    def __init__(self, indexes: Sequence[LabelIndex]) -> None:
        self._sources = len(indexes)
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        heads = np.concatenate([np.zeros(0, ">u8"), *(index.heads.view(">u8").ravel() for index in indexes)])
        heads, positions = np.unique(heads, return_inverse=True)
        characters = heads.astype(">u8").view(np.uint8).reshape(-1, 8)
        # A head's value is a number for its own length and its reach in each source; few such combinations occur.
        values = np.count_nonzero(characters, axis=1) // _CODE_LENGTH
        self._meanings: list[tuple[int, list[tuple[int, int]]]] = [(words, []) for words in range(_HEAD_WORDS + 1)]
        for source, index in enumerate(indexes):
            own, positions = np.split(positions, [len(index.reaches)])
            combinations, numbers = np.unique(values[own] << 32 | index.reaches, return_inverse=True)
            values[own] = len(self._meanings) + numbers
            for combination in combinations.tolist():
                words, reaches = self._meanings[combination >> 32]
                self._meanings.append((words, [*reaches, (source, combination & 0xFFFFFFFF)]))
        for start in range(0, len(heads), 10_000):
            codes = characters[start : start + 10_000].astype(np.uint32).view("U8").ravel().tolist()
            for head, value in zip(codes, values[start : start + 10_000].tolist(), strict=True):
                self._automaton.add_word(head, value)
        self._automaton.make_automaton()

    def reaches(self, codes: str) -> list[dict[int, int]]:
        """For each source: the words at which a label of several words may start, and the most words it may have."""
        found: list[dict[int, int]] = [{} for _ in range(self._sources)]
        if self._automaton.kind == ahocorasick.AHOCORASICK:
            # Of two heads at one word the longer comes later, and reaches further.
            for last, value in self._automaton.iter(codes):
                words, reaches = self._meanings[value]
                for source, reach in reaches:
                    found[source][last // _CODE_LENGTH + 1 - words] = reach
        return found


def _current_labels(store: Store) -> Iterator[tuple[int, str]]:
    texts = split_strings(store.arrays["labels"])
    for row in np.flatnonzero(store.arrays["obsolete"][store.arrays["labels.concept"]] == 0).tolist():
        yield row, texts[row]


def _build(store: Store, path: Path) -> None:
    logger.info("Indexing %s (first run only)", store.name)
    encode = cache(lambda word: encode_word(normaliser.fold(word)))
    rows, keys = [], []
    longest: dict[str, int] = {}
    for row, text in _current_labels(store):
        if words := normaliser.words_of(text):
            stems, codes = zip(*map(encode, words), strict=True)
            rows.append(row)
            keys.append(crc32(b"".join(stems)))
            head = "".join(codes[:_HEAD_WORDS])
            if len(words) > longest.get(head, 1):
                longest[head] = len(words)
    order = np.argsort(np.array(keys, np.uint32), kind="stable")
    sorted_keys = np.array(keys, np.uint32)[order]
    heads = sorted(longest)
    arrays: Arrays = {
        "keys": sorted_keys,
        "labels": np.array(rows, np.int32)[order],
        "buckets": np.searchsorted(sorted_keys >> 16, np.arange(2**16 + 1)).astype(np.int32),
        "heads": np.array(heads, "S8").view(np.uint8).reshape(-1, 8),
        "reaches": np.array([longest[head] for head in heads], np.int32),
    }
    path.write_bytes(pack(arrays, {}))

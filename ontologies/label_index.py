"""Finds a source's labels by the stems of their words.

An Aho-Corasick automaton knows the first words of every label of several words, and says where in a text one may
start and how far it may reach. A memory-mapped table, sorted by a checksum of all the stems, then gives the labels.
Leaving one-word labels and long tails out of the automaton is what makes it quick to load.
"""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zlib import crc32

import ahocorasick
import numpy as np

from . import normaliser
from .arrays import join_strings, map_file, pack, split_strings
from .home import cached
from .store import Store

_VERSION = 1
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
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for head, value in zip(split_strings(arrays["heads"]), arrays["head_values"].tolist(), strict=True):
            self._automaton.add_word(head, value)
        self._automaton.make_automaton()

    def reaches(self, codes: str) -> dict[int, int]:
        """For each word at which a label of several words may start, the most words that it may have."""
        if self._automaton.kind != ahocorasick.AHOCORASICK:
            return {}
        # Of two heads at one word the longer comes later, and reaches further.
        return {last // _CODE_LENGTH + 1 - (value & 3): value >> 2 for last, value in self._automaton.iter(codes)}

    def labels(self, stems: bytes) -> memoryview | None:
        """The rows of the labels that may have these stems."""
        key = crc32(stems)
        keys, bucket_end = self._keys, self._buckets[(key >> 16) + 1]
        first = bisect_left(keys, key, self._buckets[key >> 16], bucket_end)
        if first == bucket_end or keys[first] != key:
            return None
        return self._labels[first : bisect_left(keys, key + 1, first, bucket_end)]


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
    arrays = {
        "keys": sorted_keys,
        "labels": np.array(rows, np.int32)[order],
        "buckets": np.searchsorted(sorted_keys >> 16, np.arange(2**16 + 1)).astype(np.int32),
        "heads": join_strings(heads),
        "head_values": np.array([longest[head] << 2 | len(head) // _CODE_LENGTH for head in heads], np.int32),
    }
    path.write_bytes(pack(arrays, {}))

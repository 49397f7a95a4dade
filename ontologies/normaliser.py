"""The one rule by which both labels and text are split into words and made comparable.

A word is a run of letters, a run of digits, a Greek letter, a punctuation mark or a blank line. White space, hyphens
and apostrophes only separate, so `IL-2`, `IL 2` and `IL2` are the same two words.
"""

import re
import unicodedata
from itertools import accumulate

VERSION = 1  # raise it when `stem`, `fold` or the word rule changes, to renew cached indexes

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξοπρστυφχψω",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon "
        "phi chi psi omega".split(),
        strict=True,
    )
)
_SAME_AS = {**_GREEK, "alfa": "alpha", "’": "'", "′": "'"}
_SMALL_DIGITS = "²³¹⁰⁴-⁹₀-₉"
_LETTER = rf"[^\W\d_Α-Ωα-ωµ{_SMALL_DIGITS}]"
_WORD = re.compile(
    rf"({_LETTER}++(?:[\u0300-\u036f\xad]++{_LETTER}*+)*+(?:['’][sS]\b)?"
    rf"|[\d{_SMALL_DIGITS}]+"
    r"|[^\s\-‐‑‒–−_'’\xad\u200b\ufeff]|(?<=\d)['’]"
    r"|\n[^\S\n]*+\n|\r\r)"
)
_POSSESSIVES = ("'s", "’s", "'S", "’S")
_IRREGULAR_PLURALS = dict(
    pair.split(":")
    for pair in "mice:mouse lice:louse children:child women:woman men:man feet:foot teeth:tooth calves:calf "
    "nuclei:nucleus nucleoli:nucleolus villi:villus microvilli:microvillus glomeruli:glomerulus alveoli:alveolus "
    "bronchi:bronchus thrombi:thrombus emboli:embolus calculi:calculus fungi:fungus bacilli:bacillus loci:locus "
    "stimuli:stimulus foci:focus mitochondria:mitochondrion ganglia:ganglion spermatozoa:spermatozoon "
    "bacteria:bacterium cilia:cilium stereocilia:stereocilium flagella:flagellum epithelia:epithelium atria:atrium "
    "sera:serum ova:ovum septa:septum filopodia:filopodium lamellipodia:lamellipodium spermatogonia:spermatogonium "
    "larvae:larva vertebrae:vertebra fistulae:fistula matrices:matrix cortices:cortex testes:testis".split()
)
_NOT_PLURALS = frozenset({"news", "means", "aids", "lens", "ros", "pros", "cons"})


def split_words(text: str) -> tuple[list[str], list[int], list[int]]:
    """The words as written, where each starts, and where each ends."""
    parts = _WORD.split(text)
    offsets = list(accumulate(map(len, parts)))
    return parts[1::2], offsets[:-1:2], offsets[1::2]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def is_possessive(word: str) -> bool:
    return word.endswith(_POSSESSIVES)


def bare(word: str) -> str:
    return word[:-2] if word.endswith(_POSSESSIVES) else word


def fold(word: str) -> str:
    """Without case, accents or a possessive, and with Greek letters spelled out. `ñ` is a letter of its own."""
    word = bare(word)
    if word.isascii():
        word = word.lower()
    else:
        decomposed = unicodedata.normalize("NFKD", word).casefold().replace("n\u0303", "ñ")
        word = re.sub("[\u0300-\u036f\xad]", "", decomposed) or word
    return _SAME_AS.get(word, word)


def stem(folded: str) -> str:
    """What a singular shares with its plurals. So do some unrelated words, which `is_plural` tells apart."""
    folded = _IRREGULAR_PLURALS.get(folded, folded)
    return folded[:1] + folded[1:].rstrip("seiy").replace("z", "c")


def is_plural(plural: str, singular: str, language: str) -> bool:
    """Both words are folded."""
    if language == "es":
        return len(singular) > 2 and plural in (
            singular + ("s" if singular[-1] in "aeiou" else "es"),
            singular[:-1] + "ces" if singular[-1] == "z" else "",
        )
    if plural in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[plural] == singular
    if len(singular) < 2 or plural in _NOT_PLURALS:
        return False
    return (
        (plural == singular + "s" and singular[-1] != "s")
        or (plural == singular + "es" and singular.endswith(("s", "x", "z", "ch", "sh", "o")))
        or (plural == singular[:-1] + "ies" and singular[-1] == "y")
        or (plural == singular[:-2] + "es" and singular.endswith("sis") and len(singular) > 5)
    )


def is_acronym(label: str) -> bool:
    """Short and all in capitals, but for a plural `s`."""
    label = label.removesuffix("s")
    return label.isupper() and sum(map(str.isalnum, label)) <= 5


def label_key(label: str) -> tuple[str, ...]:
    return tuple(map(fold, words_of(label)))

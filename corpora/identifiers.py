"""Concept ids as PubTator and BioC corpora write them."""

import re

_BARE_NUMBER_PREFIXES = {"gene": "NCBIGene", "species": "NCBITaxon"}


def to_curies(identifiers: str, label: str) -> list[str]:
    """Adds the prefix that these corpora leave out. Drops `-1`, which means no concept, and ids of unknown origin."""
    curies = []
    for code in map(str.strip, re.split(r"[|;,+]", identifiers)):
        if re.fullmatch(r"[A-Za-z][\w.-]*:\S+", code):
            curies.append(code)
        elif re.fullmatch(r"[CD]\d{6,9}", code):
            curies.append(f"MESH:{code}")
        elif code.isdecimal() and label.lower() in _BARE_NUMBER_PREFIXES:
            curies.append(f"{_BARE_NUMBER_PREFIXES[label.lower()]}:{code}")
    return curies

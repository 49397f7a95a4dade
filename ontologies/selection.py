"""The part of a source that a user wants."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """A concept must lie in one of the branches and have one of the types. What is empty does not restrict."""

    branches: Sequence[str] = ()  # concept ids, or MeSH tree numbers
    types: Sequence[str] = ()  # names, or UMLS's type ids and semantic groups
    languages: Sequence[str] = ()  # of the labels
    vocabularies: Sequence[str] = ()  # UMLS's and MedGen's
    taxa: Sequence[str] = ()  # NCBI Gene's

    def __str__(self) -> str:
        return "; ".join(f"{kind} {', '.join(values)}" for kind, values in vars(self).items() if values)

    def __bool__(self) -> bool:
        return any(vars(self).values())

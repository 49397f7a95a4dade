"""Biomedical text annotation: `ontorim.load("en")` gives a spaCy pipeline."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

    from ontorim.ontologies.store import Store

__all__ = ["load"]


def load(
    name: str | os.PathLike[str] = "en",
    *,
    ontologies: "Iterable[str | os.PathLike[str] | Store] | str | os.PathLike[str]" = (),
    model: bool = True,
    device: str = "cpu",
    segmenter: str | os.PathLike[str] | None = None,
) -> "Language":
    """Loads a shipped pipeline, `en` or `es`, or a trained pipeline's folder.

    `ontologies` are further sources, by name or path. With `model=False` no network runs and nothing is downloaded,
    and any `ontologies` are the only sources. `device` is `cpu`, `cuda`, `cuda:N` or `auto`. `segmenter` names a Stanza
    tokenizer's file, or a Stanza package, to use in place of the pipeline's own.
    """
    from .loading import load_pipeline

    sources = [ontologies] if isinstance(ontologies, str | os.PathLike) else list(ontologies)
    return load_pipeline(os.fspath(name), sources, model=model, device=device, segmenter=segmenter)

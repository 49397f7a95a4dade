"""Assembles the shipped pipelines, and opens saved ones."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import spacy
from spacy.language import Language

from ontorim.components import factories
from ontorim.components.gazetteer.component import Gazetteer, Source
from ontorim.components.segmenter.tokenizer import Segmenter

LANGUAGES = ("en", "es")
GAZETTEER, TAGGER = "ontorim_gazetteer", "ontorim_tagger"
_NETWORKS = (TAGGER, "ontorim_classifier", "ontorim_relations")


def load_pipeline(
    name: str, sources: Sequence[Source], *, model: bool, device: str, segmenter: str | os.PathLike[str] | None
) -> Language:
    if name in LANGUAGES:
        nlp = matching_pipeline(name, [] if sources and not model else None)
        if model:
            nlp.add_pipe(TAGGER, config={"device": device})
    else:
        nlp = _open_saved(Path(name).expanduser(), model=model, device=device)
        if sources and (not model or GAZETTEER not in nlp.pipe_names):
            add = nlp.replace_pipe if GAZETTEER in nlp.pipe_names else nlp.add_pipe
            add(GAZETTEER, GAZETTEER, config={"sources": []})
    if sources:
        cast(Gazetteer, nlp.get_pipe(GAZETTEER)).add_sources(sources)
    if segmenter:
        nlp.tokenizer = Segmenter(nlp.vocab, str(nlp.lang), os.fspath(segmenter))
    for part in (nlp.tokenizer, *(component for _, component in nlp.pipeline)):
        if hasattr(part, "load"):
            part.load()
    return nlp


def matching_pipeline(language: str, sources: Sequence[Source] | None) -> Language:
    """Tokens, abbreviations and matches: of these sources, or else of the bundled ones."""
    if language not in LANGUAGES:
        raise ValueError(f"unknown language {language!r}; use {' or '.join(LANGUAGES)}")
    nlp = spacy.blank(language, config={"nlp": {"tokenizer": {"@tokenizers": factories.SEGMENTER}}})
    nlp.meta["name"] = "ontorim"
    nlp.add_pipe("ontorim_abbreviations")
    # Paths stay out of the config, which is saved with the pipeline and would expand a `$` in them.
    gazetteer = nlp.add_pipe(GAZETTEER, config={"sources": None if sources is None else []})
    cast(Gazetteer, gazetteer).add_sources(sources or ())
    return nlp


def _open_saved(folder: Path, *, model: bool, device: str) -> Language:
    if not (folder / "config.cfg").is_file():
        raise ValueError(f"unknown pipeline {str(folder)!r}; use {', '.join(LANGUAGES)} or a trained pipeline's folder")
    components = spacy.util.load_config(folder / "config.cfg")["components"]
    networks = [name for name, settings in components.items() if settings.get("factory") in _NETWORKS]
    overrides = {f"components.{name}.device": device for name in networks}
    return spacy.load(folder, exclude=[] if model else networks, config=overrides)

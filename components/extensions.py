"""`doc._.abbreviations` and `span._.concepts`. Both are views of values that survive `DocBin` and `n_process`."""

from typing import NamedTuple, cast

from spacy.tokens import Doc, Span

ABBREVIATIONS = "ontorim.abbreviations"
"""The key in `doc.user_data` of each abbreviation's character ranges."""


class Abbreviation(NamedTuple):
    long_form: Span
    short_form: Span
    mentions: list[Span]  # every use of the short form, the defining one included


def abbreviations(doc: Doc) -> list[Abbreviation]:
    def span(offsets: tuple[int, int]) -> Span:
        return cast(Span, doc.char_span(*offsets, alignment_mode="expand"))

    return [
        Abbreviation(span(long_form), span(short_form), [span(mention) for mention in mentions])
        for long_form, short_form, mentions in doc.user_data.get(ABBREVIATIONS, ())
    ]


def concepts(span: Span) -> list[str]:
    """Every candidate, best first. They are kept in the span's `id`, which is its own, unlike an extension's value."""
    candidates = span.id_.split()
    if candidates[:1] == [span.kb_id_]:
        return candidates
    return [span.kb_id_] if span.kb_id_ else []


def register_concepts(*, force: bool) -> None:
    if force or not Span.has_extension("concepts"):
        Span.set_extension("concepts", getter=concepts, force=True)


def register_abbreviations() -> None:
    """Only for a pipeline that has our component: scispaCy uses the same name."""
    Doc.set_extension("abbreviations", getter=abbreviations, force=True)

"""ConceptNet's assertions. A concept is a term of one language; its parts of speech are its types."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from ..concept import Addition, Concept, Label, Record
from ..identifiers import conceptnet_id
from .context import Context
from .files import SourceFile

_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adjective", "s": "adjective", "r": "adverb"}


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    context.provenance.general = True
    wanted = tuple("/c/" if code == "all" else f"/c/{code}/" for code in context.wanted_languages)
    seen: set[str] = set()
    for file in files:
        context.note_release(version[0] if (version := re.search(r"\d+(\.\d+)+", file.name)) else "")
        for _, relation, start, end, *_ in context.rows(file, "\t", 5):
            if not (start.startswith(wanted) or end.startswith(wanted)):
                continue
            for uri in (start, end):
                if uri.startswith(wanted) and uri not in seen and (concept_id := conceptnet_id(uri)):
                    seen.add(uri)
                    language, text, *sense = uri.split("/")[2:]
                    types = [_PARTS_OF_SPEECH[part] for part in sense[:1] if part in _PARTS_OF_SPEECH]
                    yield Concept(concept_id, [Label(text.replace("_", " "), "name", language)], types=types)
            if start in seen and end in seen:
                yield str(conceptnet_id(start)), _relation(relation), str(conceptnet_id(end))
            elif start in seen and relation == "/r/ExternalURL":
                yield Addition(str(conceptnet_id(start)), xrefs=[end])


@cache
def _relation(uri: str) -> str:
    """`/r/IsA` is `is_a`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|/", "_", uri.removeprefix("/r/")).lower()

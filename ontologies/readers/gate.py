"""A GATE gazetteer: `lists.def` and the lists that it names. Each entry is a concept, typed as its list is."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ..concept import Concept, Label
from .context import Context, language_code
from .files import SourceFile

# GATE's own settings name the separator, so it is known here by the `name=` that follows it.
_FEATURES = re.compile(r"[\t:;&|@][A-Za-z][\w.-]*=.*")


def listed_paths(definition: SourceFile) -> list[str]:
    with definition.open() as binary:
        names = [line.partition(":")[0].strip() for line in binary.read().decode("utf-8-sig", "replace").splitlines()]
    return [_beside(definition, name) for name in names if name and not name.startswith("#")]


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    lists = {posixpath.normpath(file.path): file for file in files}
    definitions = [file for file in files if file.extension == ".def"]
    if not definitions:
        for file in files:
            yield from _entries(file, context, [], "")
    for definition in definitions:
        for number, line in list(context.lines(definition)):
            name, major, minor, languages = (part.strip() for part in [*line.split(":"), "", "", ""][:4])
            if name.startswith("#"):
                continue
            if not (listed := lists.get(_beside(definition, name))):
                context.path = definition.path
                raise ValueError(f"line {number}: there is no list {name!r} in this folder or below it")
            types = [major, f"{major}:{minor}"][: bool(major) + bool(minor)]
            yield from _entries(listed, context, types, "" if "," in languages else language_code(languages))


def _beside(definition: SourceFile, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(definition.path), name))


def _entries(file: SourceFile, context: Context, types: list[str], language: str) -> Iterator[Concept]:
    for _, line in context.lines(file):
        if text := _FEATURES.sub("", line.strip()).strip():
            concept_id = f"{context.name}:{posixpath.splitext(file.name)[0]}/{text}"
            yield Concept(concept_id, [Label(text, "name", language)], types=types)

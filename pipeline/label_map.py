"""Renames a corpus's labels, from a TOML file."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from ontorim.corpora.record import Document


@dataclass(frozen=True)
class LabelMap:
    """`names` gives a label its new name, or "" to drop it. `exceptions` lists, for a new name, the last words of
    mentions that do not get it. Letter case is ignored."""

    names: dict[str, str]
    exceptions: dict[str, frozenset[str]]

    @classmethod
    def read(cls, path: Path) -> "LabelMap":
        try:
            tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        names, exceptions = tables.pop("labels", {}), tables.pop("except", {})
        if tables or not _holds(names, str) or not _holds(exceptions, list):
            raise ValueError(f'{path} may hold only [labels], with Old = "New", and [except], with New = ["word"]')
        return cls(
            {old.casefold(): new for old, new in names.items()},
            {label.casefold(): frozenset(str(word).casefold() for word in own) for label, own in exceptions.items()},
        )

    def apply(self, document: Document) -> None:
        for each in (*document.annotations, *document.relations):
            each.label = self._renamed(each.label)  # type: ignore[attr-defined]
        document.annotations = [
            each
            for each in document.annotations
            if each.label and not self._is_excepted(each.label, document.text_of(each))
        ]
        document.relations = [each for each in document.relations if each.label]
        document.labels = [replace(each, name=name) for each in document.labels if (name := self._renamed(each.name))]

    def _renamed(self, label: str) -> str:
        return self.names.get(label.casefold(), label)

    def _is_excepted(self, label: str, text: str) -> bool:
        return not self.exceptions.get(label.casefold(), frozenset()).isdisjoint(
            re.findall(r"\w+", text.casefold())[-1:]
        )


def _holds(table: object, kind: type) -> bool:
    return isinstance(table, dict) and all(isinstance(value, kind) for value in table.values())

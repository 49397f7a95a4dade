"""Babelon tables, which translate an OBO ontology."""

from collections.abc import Iterator, Sequence

from ..concept import SCOPES, Addition, Label
from .context import Context, language_code
from .files import SourceFile
from .spreadsheet import named_rows

_SCOPES = {"rdfs:label": "name", **{f"oboinowl:has{scope}synonym": scope for scope in SCOPES}}
_COLUMNS = ("subject_id", "translation_value", "translation_language")


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Addition]:
    for file in files:
        for row in named_rows(file, context, _COLUMNS):
            concept_id, text, language = (row[name] for name in _COLUMNS)
            scope = _SCOPES.get(row.get("predicate_id", "rdfs:label").lower())
            if concept_id and scope and row.get("translation_status", "").upper() != "NOT_TRANSLATED":
                yield Addition(concept_id, [Label(text, scope, language_code(language))])

"""The UMLS Metathesaurus and Semantic Network, and MedGen, in the Rich Release Format."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import itemgetter

from ..concept import Addition, Concept, Edge, Label, Record
from .context import Context, language_code
from .files import SourceFile

# MedGen's files name their fields in a header, which then takes the place of these.
_FIELDS = {
    "mrconso": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "mrrel": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 STYPE2 RELA RUI SRUI SAB SL RG DIR SUPPRESS CVF",
    "mrsty": "CUI TUI STN STY ATUI CVF",
    "mrdef": "CUI AUI ATUI SATUI SAB DEF SUPPRESS CVF",
    "mrcui": "CUI1 VER REL RELA MAPREASON CUI2 MAPIN",
    "mgconso": "CUI TS STT ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SUPPRESS",
    "mgrel": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 RELA RUI SAB SL SUPPRESS",
    "mgsty": "CUI TUI STN STY ATUI",
    "mgdef": "CUI DEF SAB SUPPRESS",
    "merged": "CUI1 CUI2",
}
_HEADER_NAMES = {"SOURCE": "SAB", "TO_CUI": "CUI2"}
_SUPPRESSED = frozenset("OEY")
_PREFIXES = {"MSH": "MESH", "NCBI": "NCBITaxon", "NCI": "NCIT", "ORDO": "Orphanet", "ORPHANET": "Orphanet"}
_CURIE = re.compile(r"[A-Z]+:\d+")
_UNLABELLED = {"RB": "broader", "SY": "synonym", "RQ": "possible_synonym", "RL": "like"}
_NOT_EDGES = frozenset({"SIB", "AQ", "QB", "XR", "DEL"})  # siblings, qualifiers, "not related", deleted


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    tables = _Tables(files, context)
    has_names = bool(tables.parts("mrconso", "mgconso"))
    if not has_names and not tables.parts("srdef"):
        raise ValueError("the names are missing: add the folder or zip that also holds MRCONSO.RRF or MGCONSO.RRF")
    for file in files:
        context.note_release(release[0].upper() if (release := re.search(r"(?i)20\d\da[a-d]\b", file.path)) else "")
    if has_names:
        yield from _metathesaurus(tables, context)
    yield from _semantic_network(tables, context, can_match=not has_names)


def _curie(cui: str) -> str:
    return "MEDGEN:" + cui if cui.startswith("CN") else "UMLS:" + cui


class _Tables:
    def __init__(self, files: Sequence[SourceFile], context: Context) -> None:
        self._files, self._context = files, context

    def parts(self, *tables: str) -> list[SourceFile]:
        """The full release cuts its largest tables into `.aa`, `.ab` and so on."""
        found = (file for file in self._files if re.split("[._]", file.name)[0] in tables)
        return sorted(found, key=lambda file: file.name)

    def rows(self, tables: str, wanted: str) -> Iterator[tuple[str, ...]]:
        """The wanted fields, which are empty where a table lacks them. Every field ends with a bar."""
        context, rest = self._context, ""
        pick: Callable[[list[str]], tuple[str, ...]]
        number = 0
        for file in self.parts(*tables.split()):
            names = _FIELDS[file.name.partition(".")[0]].split()
            if file.head.startswith("#"):
                header = file.head.splitlines()[0].upper().strip("#| ").split("|")
                header = [_HEADER_NAMES.get(name, name) for name in header]
                names = header if set(wanted.split()) & set(names) <= set(header) else names
            width, is_part = len(names), file.extension != ".rrf"
            pick = itemgetter(*(names.index(name) if name in names else width for name in wanted.split()))
            for number, line in context.lines(file):
                if line[0] == "#" and not rest:
                    continue
                fields = (rest + line).split("|")
                if len(fields) > width and not fields[width].strip():
                    rest = fields[width] = ""
                    yield pick(fields)
                elif (
                    len(fields) == width and fields[-1].strip() and line.endswith("\n") and fields[-2:-1] != fields[:1]
                ):
                    rest = ""  # only the last bar is missing
                    yield pick([*fields[:-1], fields[-1].strip(), ""])
                elif len(fields) <= width and (file.name == "mgdef.rrf" or (is_part and not line.endswith("\n"))):
                    rest += line  # a definition with line feeds, or a row that goes on in the next part
                else:
                    rest = ""
                    context.bad_line(number, line, f"not {width} fields that each end with '|'")
        if rest:
            raise ValueError(f"the file seems cut short in line {number}")


def _metathesaurus(tables: _Tables, context: Context) -> Iterator[Record]:
    wanted, vocabularies = context.wanted_languages, {name.upper() for name in context.vocabularies}
    language_of = cache(lambda code: language_code(code or "en"))
    language_of_vocabulary: dict[str, str] = {}
    current, concept = "", None
    fields = "CUI LAT TS STT ISPREF SAB CODE SDUI STR SUPPRESS"
    for cui, code, status, form, preferred, vocabulary, own_id, descriptor, text, suppress in tables.rows(
        "mrconso mgconso", fields
    ):
        language = language_of_vocabulary[vocabulary] = language_of(code)
        if suppress in _SUPPRESSED or (vocabularies and vocabulary.upper() not in vocabularies):
            continue
        if language not in wanted and "all" not in wanted:
            continue
        if cui != current or concept is None:
            if concept:
                yield concept
            current, concept = cui, Concept(_curie(cui))
        is_name = status == "P" and form == "PF" and preferred == "Y"
        concept.labels.append(Label(text, "name" if is_name else "exact", language))
        if xref := _xref(vocabulary, descriptor if vocabulary.startswith("MSH") and descriptor else own_id):
            concept.xrefs.append(xref)
    if concept:
        yield concept
    if unknown := vocabularies - {name.upper() for name in language_of_vocabulary}:
        raise ValueError(f"no vocabulary is named {min(unknown)}; it has {', '.join(sorted(language_of_vocabulary))}")
    known = {name for name in language_of_vocabulary if not vocabularies or name.upper() in vocabularies}

    aliases, numbers = context.provenance.type_aliases, {}
    for cui, type_id, number, name in tables.rows("mrsty mgsty", "CUI TUI STN STY"):
        if name not in numbers:
            numbers[name], aliases[name] = number, [type_id]
        yield Addition(_curie(cui), types=[name])

    in_other_languages = []  # a definition is in its vocabulary's language, and a concept keeps its first
    for cui, vocabulary, text, suppress in tables.rows("mrdef mgdef", "CUI SAB DEF SUPPRESS"):
        if suppress not in _SUPPRESSED and (not vocabularies or vocabulary in known):
            addition = Addition(_curie(cui), definition=" ".join(text.split()))
            if (language := language_of_vocabulary.get(vocabulary, "en")) == "en":
                yield addition
            elif language in wanted:
                in_other_languages.append(addition)
    yield from in_other_languages

    # A row says what its second concept is to its first.
    for first, kind, second, label, vocabulary, suppress in tables.rows(
        "mrrel mgrel", "CUI1 REL CUI2 RELA SAB SUPPRESS"
    ):
        if (
            first == second
            or kind in _NOT_EDGES
            or suppress in _SUPPRESSED
            or (vocabularies and vocabulary not in known)
        ):
            continue
        first, second = _curie(first), _curie(second)
        if kind == "PAR" or label == "inverse_isa":
            yield first, "is_a", second
        elif kind == "CHD" or label == "isa":
            yield second, "is_a", first
        elif label or kind == "RN":
            yield second, label or "broader", first
        else:
            yield first, _UNLABELLED.get(kind, "related"), second

    for former, kind, cui in tables.rows("mrcui merged", "CUI1 REL CUI2"):
        if cui and kind in ("SY", ""):
            yield Addition(_curie(cui), former_ids=[_curie(former)])


def _xref(vocabulary: str, code: str) -> str | None:
    if not code or code == "NOCODE":
        return None
    if ":" in code and _CURIE.fullmatch(code):
        return code
    return f"{'MESH' if vocabulary.startswith('MSH') else _PREFIXES.get(vocabulary, vocabulary)}:{code}"


def _semantic_network(tables: _Tables, context: Context, *, can_match: bool) -> Iterator[Record]:
    """Types and relations are concepts too. Beside the Metathesaurus their names, such as `Entity`, do not match."""

    def rows(table: str, width: int) -> list[list[str]]:
        return [row for file in tables.parts(table)[:1] for row in context.rows(file, "|", width)]

    aliases, ids = context.provenance.type_aliases, {}
    definitions = rows("srdef", 5)
    for kind, type_id, name, number, definition, *_ in definitions:
        ids[name] = ids[type_id] = f"STY:{type_id}"
        label = Label(name, "name" if can_match and kind == "STY" else "related")
        yield Concept(ids[name], [label], definition, types=["semantic type" if kind == "STY" else "semantic relation"])
        if kind == "STY":
            above = [row for row in definitions if f"{number}.".startswith(row[3] + ".") or row[3] == number[0]]
            aliases[name] = [alias for row in above for alias in row[1:3]]
    names = {row[1]: row[2] for row in definitions}
    stated = [row for row in rows("srstr", 4) if row[3] != "B"]  # B denies an inherited relation
    inherited = [row for row in rows("srstre1", 3) if not (stated and names.get(row[1]) == "isa")]
    for origin, relation, target, *_ in stated + inherited:
        if origin in ids and target in ids:
            relation = names.get(relation, relation)
            yield Addition(ids[origin], edges=[Edge("is_a" if relation == "isa" else relation, ids[target])])
    by_id = {type_id: name for name, known in aliases.items() for type_id in known[:1]} | names
    for group, group_name, type_id, *_ in rows("semgroups", 4):
        if type_id in by_id:
            aliases.setdefault(by_id[type_id], []).extend((group, group_name))

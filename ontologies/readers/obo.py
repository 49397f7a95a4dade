"""OBO 1.2 and 1.4 flat files."""

import re
from collections.abc import Iterator, Sequence

from ..concept import Concept, Edge, Label
from ..identifiers import known_curie
from .context import UNDECODABLE, Context
from .files import SourceFile

_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_TRAILER = re.compile(r"\s\{[\w:/.#-]+=.*\}(\s+!.*)?$|\s!(\s.*)?$")
# Real releases leave inner quotes unescaped, so the closing quote is known by what follows it.
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.|")*?)"\s*(?:(EXACT|NARROW|BROAD|RELATED)\b|\[|\{|!|$)', re.IGNORECASE)
_OLD_SYNONYM_TAGS = {f"{scope}_synonym": scope for scope in ("exact", "narrow", "broad", "related")}


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    for file in files:
        header: dict[str, str] = {}
        for kind, number, stanza in _stanzas(file, context, header):
            if not stanza.id:
                context.skip_line(number, f"a [{kind.title()}] without an id")
            elif kind == "term":
                stanza.types = stanza.types or header.get("default-namespace", "").split()
                yield stanza
            elif ":" in stanza.id and stanza.labels:
                context.relation_names[stanza.id] = relation_name(stanza.name)


def relation_name(label: str) -> str:
    return "_".join(label.split())


def _stanzas(file: SourceFile, context: Context, header: dict[str, str]) -> Iterator[tuple[str, int, Concept]]:
    """Terms and relations, each with its kind and first line. Fills `header` before the first."""
    stanza: Concept | None = None
    kind, first_line = "", 0
    for number, line in enumerate(context.text(file), 1):
        if "data-version" in header and kind == "term" and not line.endswith("\n"):  # publishers' tools end every line
            raise ValueError(f"the release seems cut short in line {number}; if it is whole, end that line")
        line = line.strip()
        if not line or line[0] == "!":
            continue
        if line[0] == "[":
            if stanza:
                yield kind, first_line, stanza
            kind, first_line = line[1:].partition("]")[0].lower(), number
            stanza = Concept("") if kind in ("term", "typedef") else None
        elif not line.isascii() and UNDECODABLE.search(line):
            context.skip_line(number, "not UTF-8")
        elif not (tagged := _TAG.fullmatch(line)):
            context.skip_line(number, "not of the form 'tag: value'")
        elif stanza:
            tag = tagged[1].lower()
            if tag == "id" and stanza.id:
                context.skip_line(number, "a second id; read as if [Term] stood before it")
                yield kind, first_line, stanza
                stanza = Concept("")
            try:
                _read_tag(stanza, tag, tagged[2])
            except (ValueError, IndexError):
                context.skip_line(number, f"malformed {tag}")
        elif not first_line:
            header[tagged[1]] = _plain(tagged[2])
            context.note_release(header.get("data-version"))
    if stanza:
        yield kind, first_line, stanza


def _read_tag(term: Concept, tag: str, value: str) -> None:
    if tag == "id":
        term.id = _id(_plain(value))
    elif tag == "name":
        term.labels.append(Label(_plain(value)))
    elif tag == "def":
        term.definition = _quoted(value)[0]
    elif tag == "synonym" or tag in _OLD_SYNONYM_TAGS:
        text, scope = _quoted(value)
        term.labels.append(Label(text, _OLD_SYNONYM_TAGS.get(tag) or scope or "related"))
    elif tag == "property_value" and (alternative := re.match(r'IAO:0000118\s+"((?:\\.|[^"\\])*)"', value)):
        term.labels.append(Label(_unescaped(alternative[1]).strip(), "unscoped"))
    elif tag == "is_a":
        term.edges.append(Edge("is_a", _id(_plain(value).split()[0])))
    elif tag == "relationship":
        relation, target = _plain(value).split()[:2]
        term.edges.append(Edge(relation, _id(target)))
    elif tag == "replaced_by":
        term.edges.append(Edge(tag, _id(_plain(value))))
    elif tag == "xref":
        term.xrefs.append(re.sub(r":\s+", ":", _plain(value)).split()[0])
    elif tag == "alt_id":
        term.former_ids.append(_plain(value))
    elif tag == "namespace":
        term.types.append(_plain(value))
    elif tag == "is_obsolete":
        term.obsolete = _plain(value).lower() == "true"


def _id(written: str) -> str:
    return (written.startswith("http") and known_curie(written)) or written


def _plain(value: str) -> str:
    return _unescaped(_TRAILER.sub("", value) if "!" in value or "{" in value else value).strip()


def _quoted(value: str) -> tuple[str, str]:
    """The text, and the scope after it if there is one."""
    if not (match := _QUOTED.match(value)):
        raise ValueError(value)
    return _unescaped(match[1]).strip(), (match[2] or "").lower()


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "W": " "}.get(match[1], match[1]), text)

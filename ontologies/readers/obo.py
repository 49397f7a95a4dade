"""OBO 1.2 and 1.4 flat files."""

import re
from collections.abc import Iterable, Iterator

from ..concept import Concept, Edge, Label, Provenance

_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_TRAILER = re.compile(r"\s\{[\w:/.#-]+=.*\}(\s+!.*)?$|\s!(\s.*)?$")
# Real releases leave inner quotes unescaped, so the closing quote is known by what follows it.
_QUOTED = re.compile(r'"((?:\\.|[^\\])*?)"\s*(?:(EXACT|NARROW|BROAD|RELATED)\b|\[|\{|!|$)', re.IGNORECASE)
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_OLD_SYNONYM_TAGS = {f"{scope}_synonym": scope for scope in ("exact", "narrow", "broad", "related")}


def read_obo(lines: Iterable[str], provenance: Provenance) -> Iterator[Concept]:
    term: Concept | None = None
    term_line = 0

    def finished() -> Iterator[Concept]:
        if term and term.id:
            yield term
        elif term:
            provenance.skip_line(term_line, "a [Term] without an id")

    for number, line in enumerate(lines, 1):
        if provenance.release and term and not line.endswith("\n"):  # publishers' tools end every line
            raise ValueError(f"the release seems cut short in line {number}; if it is whole, end that line")
        line = line.strip()
        if not line or line[0] == "!":
            continue
        if line[0] == "[":
            yield from finished()
            term, term_line = Concept("") if line.lower().startswith("[term]") else None, number
        elif not line.isascii() and _UNDECODABLE.search(line):
            provenance.skip_line(number, "not UTF-8")
        elif not (tagged := _TAG.fullmatch(line)):
            provenance.skip_line(number, "not of the form 'tag: value'")
        elif term:
            tag = tagged[1].lower()
            if tag == "id" and term.id:
                provenance.skip_line(number, "a second id; read as if [Term] stood before it")
                yield term
                term = Concept("")
            try:
                _read_tag(term, tag, tagged[2])
            except (ValueError, IndexError):
                provenance.skip_line(number, f"malformed {tag}")
        elif tagged[1] == "data-version":
            provenance.release = _plain(tagged[2])
    yield from finished()


def _read_tag(term: Concept, tag: str, value: str) -> None:
    if tag == "id":
        term.id = _plain(value)
    elif tag == "name":
        term.labels.append(Label(_plain(value)))
    elif tag == "def":
        term.definition = _quoted(value)[0]
    elif tag == "synonym" or tag in _OLD_SYNONYM_TAGS:
        text, scope = _quoted(value)
        term.labels.append(Label(text, _OLD_SYNONYM_TAGS.get(tag) or scope or "related"))
    elif tag == "is_a":
        term.edges.append(Edge("is_a", _plain(value).split()[0]))
    elif tag == "relationship":
        relation, target = _plain(value).split()[:2]
        term.edges.append(Edge(relation, target))
    elif tag == "replaced_by":
        term.edges.append(Edge(tag, _plain(value)))
    elif tag == "xref":
        term.xrefs.append(re.sub(r":\s+", ":", _plain(value)).split()[0])
    elif tag == "alt_id":
        term.former_ids.append(_plain(value))
    elif tag == "namespace":
        term.types.append(_plain(value))
    elif tag == "is_obsolete":
        term.obsolete = _plain(value).lower() == "true"


def _plain(value: str) -> str:
    return _unescaped(_TRAILER.sub("", value)).strip()


def _quoted(value: str) -> tuple[str, str]:
    """The text, and the scope after it if there is one."""
    if not (match := _QUOTED.match(value)):
        raise ValueError(value)
    return _unescaped(match[1]).strip(), (match[2] or "").lower()


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "W": " "}.get(match[1], match[1]), text)

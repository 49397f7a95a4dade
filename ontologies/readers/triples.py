"""RDF in any of its syntaxes, as plain tuples."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from .context import Context
from .files import SourceFile

Triple = tuple[str, str, str, str | None]
"""Subject, predicate, object, and a literal's language tag, which is None if the object is no literal.

Blank nodes start with `_:`.
"""

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
EXTENSIONS = (".owl", ".rdf", ".rdfs", ".skos", ".ttl", ".turtle", ".n3", ".trig", ".nt", ".nq", ".tql", ".jsonld")

_LARGEST_FOR_RDFLIB = 250_000  # bytes on disk; it reads the most dialects, but holds the graph and is slow
_NODE = r"(?:<([^>]*+)>|(_:\S+))"
_LINE = re.compile(
    rf'\s*+{_NODE}\s*+<([^>]*+)>\s*+(?:{_NODE}|"((?:[^"\\]++|\\.)*+)"(?:@([\w-]++)|\^\^<[^>]*+>)?)'
    r"\s*+(?:(?:<[^>]*+>|_:\S+)\s*+)?\.\s*+(?:#.*\s*)?"
)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U(00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})|(.))")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
_BASE = "http://local/"  # for relative IRIs, which would otherwise take the file's path


def declared_prefixes(file: SourceFile) -> dict[str, str]:
    """Namespaces to prefixes."""
    found = re.findall(r"""(?i)(?:prefix\s+([\w.-]+):\s*<|xmlns:([\w.-]+)\s*=\s*["'])([^>"']+)""", file.head)
    return {namespace: in_turtle or in_xml for in_turtle, in_xml, namespace in reversed(found)}


def read_triples(file: SourceFile, context: Context) -> Iterator[Triple]:
    start = file.head.lstrip()
    if re.search(r"<Ontology\b|^(Prefix|Ontology)[(:]", start[:2000]) and not re.search(r"<(\w+:)?RDF\b", start):
        raise ValueError("this OWL is not written as RDF; save it as RDF/XML or Turtle, or use its OBO file")
    if file.extension in (".nt", ".nq", ".tql") or file.format == "dbpedia":
        return _by_line(file, context)
    if start.startswith(("{", "[")) and file.extension in (".json", ".jsonld"):
        return _with_oxigraph(file, context, "jsonld")  # which, unlike rdflib, fetches no remote context
    if re.match(r"<(\?xml|!|[\w:]+\s)", start):
        # Only rdflib's XML parser limits how far entities may expand.
        is_plain = "<!DOCTYPE" not in start and re.search(r"<(\w+:)?RDF\b", re.sub(r"(?s)<!--.*?(-->|$)", "", start))
        is_large = is_plain and file.size > _LARGEST_FOR_RDFLIB
        return _with_oxigraph(file, context, "rdf") if is_large else _with_rdflib(file, context, "xml")
    syntax = {".n3": "n3", ".trig": "trig"}.get(file.extension, "ttl")
    return (_with_oxigraph if file.size > _LARGEST_FOR_RDFLIB else _with_rdflib)(file, context, syntax)


def _by_line(file: SourceFile, context: Context) -> Iterator[Triple]:
    """N-Triples and N-Quads. The libraries lose the lines after a bad one, and take at least twice as long."""
    for number, line in context.lines(file):
        if match := _LINE.fullmatch(line):
            iri, blank, predicate, target, blank_target, literal, language = match.groups()
            subject, value = iri or blank or "", target or blank_target or literal or ""
            if "\\" in line:
                subject, value = _unescaped(subject), _unescaped(value)
            yield subject, predicate, value, None if literal is None else language or ""
        elif not line.lstrip().startswith("#"):
            context.bad_line(number, line, "not a triple")


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        return _ESCAPED.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16))

    return _paired(_ESCAPE.sub(character, text))


def _paired(text: str) -> str:
    """Some tools escape a character as its two UTF-16 halves."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _with_rdflib(file: SourceFile, context: Context, syntax: str) -> Iterator[Triple]:
    import rdflib
    from rdflib.plugins.stores.memory import Memory

    found: list[Triple] = []

    def text(term: Any) -> str:
        return f"_:{term}" if isinstance(term, rdflib.BNode) else _paired(str(term))

    class InOrder(Memory):
        """A graph would give its triples in another order on each run."""

        def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
            language = (triple[2].language or "") if isinstance(triple[2], rdflib.Literal) else None
            found.append((text(triple[0]), text(triple[1]), text(triple[2]), language))

    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it warns of every odd date
    with context.open_unmarked(file) as binary:
        data = binary.read().lstrip()
    try:
        rdflib.Graph(InOrder()).parse(data=data, format=syntax, publicID=_BASE)
    except Exception as error:  # its parsers raise many kinds, AssertionError and IndexError among them
        raise ValueError(f"broken RDF, or cut short: {str(error)[:200]}") from error
    yield from found


def _with_oxigraph(file: SourceFile, context: Context, extension: str) -> Iterator[Triple]:
    from pyoxigraph import Literal, NamedNode, RdfFormat, parse

    with context.open_unmarked(file) as binary:
        try:
            for quad in parse(binary, RdfFormat.from_extension(extension), base_iri=_BASE, lenient=True):
                subject, value = quad.subject, quad.object
                origin = subject.value if isinstance(subject, NamedNode) else str(subject)
                if isinstance(value, Literal):
                    yield origin, quad.predicate.value, value.value, value.language or ""
                else:
                    yield (
                        origin,
                        quad.predicate.value,
                        value.value if isinstance(value, NamedNode) else str(value),
                        None,
                    )
        except SyntaxError as error:
            raise ValueError(f"broken RDF, or cut short: {error.msg}") from error
        if extension == "rdf":  # Oxigraph takes an end between two elements for the end of the file
            binary.seek(max(binary.tell() - 2_000, 0))
            if not re.search(rb"</(\w+:)?RDF\s*>", binary.read()):
                raise ValueError("the file is cut short: its last tag is missing")

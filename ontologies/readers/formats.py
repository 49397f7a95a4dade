"""Tells a file's format, by its name and its start, and hands a source's files to their readers."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..concept import Record
from . import (
    babelon,
    conceptnet,
    dbpedia,
    edge_list,
    gate,
    genes,
    mesh,
    obo,
    obo_graphs,
    term_list,
    umls,
    vocabulary,
    wordnet,
)
from .context import Context
from .files import FileError, SourceFile
from .triples import EXTENSIONS

Reader = Callable[[Sequence[SourceFile], Context], Iterable[Record]]
_RDF = rf".*({'|'.join(map(re.escape, EXTENSIONS))})"
_MESH_RDF = r"(?s)\A(?=.*?id\.nlm\.nih\.gov/mesh/vocab#).*?(/mesh/(\d{4}/)?|\bmesh\d*:)[A-Z]\d\d"
_DBPEDIA_DUMP = r"\A(\s|#.*\n)*+<https?://([a-z-]+\.)?dbpedia\.org/resource/[^>]*>\s+<[^>]*>.*\.\s"
_TABLE = r".*\.(csv|tsv|tab|txt)"


class Format(NamedTuple):
    name: str
    reader: Reader
    file_name: str  # a pattern for all of the name, in lower case and without compression
    head: str = ""  # a pattern to be found near the start
    family: str = ""  # what a source of such files is usually called
    adds: bool = False  # it adds to the concepts of other files


_HGNC_HEADER = r"(?im)^(?=.*\bhgnc[ _]id\b)(?=(.*[\t,;])?[ \"]*(approved )?symbol\b)(?!.*\b(label|term)s?\b)"
_NOTE = re.compile(r"(readme|licen[cs]es?|copying|notice|changelog|changes|citation)([-_.].*(?<!\.csv)(?<!\.tsv))?")
_TELLING_NAME = re.compile(rf"{_RDF}|{_TABLE}|.*\.(obo|json|xml)")
_GATE = Format("gate", gate.read, r".*\.lst")
FORMATS = (
    Format("obo", obo.read, r".*\.obo"),
    Format("obo-graphs", obo_graphs.read, r".*\.json", r'"graphs"\s*:'),
    Format("wn-lmf", wordnet.read, r".*\.xml", r"<LexicalResource\b", "wordnet"),
    Format("wndb", wordnet.read, r"data\.(noun|verb|adj|adv)|index\.sense", "", "wordnet"),
    Format("omw", wordnet.read, _TABLE, r"(?m)^\d{8}-[nvars]\t(\w+:)?lemma\t", "wordnet", adds=True),
    Format("ili-map", wordnet.read, _TABLE, r"\Ai\d+\t\d{8}-[nvars]\s", "wordnet", adds=True),
    Format("mesh-xml", mesh.read, ".*", r"<(Descriptor|Supplemental|Qualifier)Record(Set)?\b", "mesh"),
    Format("mesh-ascii", mesh.read, ".*", r"\A\s*\*NEWRECORD", "mesh"),
    Format("mesh-trees", mesh.read, r"mtrees.*|.*\.bin", r"\A.*;[A-Z]\d\d(\.\d+)*\s", "mesh", adds=True),
    Format("mesh-rdf", mesh.read, _RDF, _MESH_RDF, "mesh"),
    Format("mesh-table", mesh.read, r"mesh(_supp)?_id_label_mappings\.tsv", "", "mesh"),
    Format("dbpedia", dbpedia.read, _RDF, _DBPEDIA_DUMP, "dbpedia"),
    Format("conceptnet", conceptnet.read, ".*", r"\A\s*/a/\[/r/", "conceptnet"),
    Format("rrf", umls.read, r"mr(conso|rel|sty|def|cui)\.rrf(\.[a-z]{2})?", "", "umls"),
    Format("rrf", umls.read, r"(mg(conso|rel|sty|def)|merged)\.rrf", "", "medgen"),
    Format("semantic-network", umls.read, r"srdef|srstr|srstre1|semgroups.*\.txt", "", "umls", adds=True),
    Format("hgnc", genes.read_hgnc, _TABLE, _HGNC_HEADER, "hgnc"),
    Format("gene-info", genes.read_gene_info, ".*", r"\A#(Format: )?tax_id\sGeneID\sSymbol", "ncbigene"),
    Format("taxdump", genes.read_taxonomy, r"(names|nodes|merged)\.dmp", "", "ncbitaxon"),
    _GATE,
    Format("rdf", vocabulary.read, _RDF),
    Format("rdf", vocabulary.read, r".*\.xml", r"<(\w+:)?RDF\b"),
    Format("rdf", vocabulary.read, r".*\.json", r'"@(context|id)"'),
    Format("babelon", babelon.read, _TABLE, r"(?i)\btranslation[_ ]value\b", adds=True),
    Format("term-list", term_list.read, _TABLE),
)
_EDGE_LIST = Format("edge-list", edge_list.read, _TABLE, adds=True)

Recognised = list[tuple[SourceFile, Format]]


def recognise(files: Sequence[SourceFile], path: str) -> Recognised:
    """The ontology files among those at one path."""
    if definitions := [file for file in files if file.extension == ".def" and file.name != "mapping.def"]:
        listed = {name for file in definitions for name in gate.listed_paths(file)}
        return [(file, _GATE) for file in files if file in definitions or posixpath.normpath(file.path) in listed]
    files = [file for file in files if not (file.is_member and _NOTE.fullmatch(file.name))]
    # Opening a file in an archive may take long, and a release has many that we do not read.
    if any(_format_of(file, by_name_only=True) for file in files):
        files = [file for file in files if _format_of(file, by_name_only=True) or _TELLING_NAME.fullmatch(file.name)]
    found = [(file, each) for file in files if (each := _format_of(file))]
    if any(each.family for _, each in found):  # beside a publisher's files, plain text is its notes
        found = [(file, each) for file, each in found if (each.name, file.extension) != ("term-list", ".txt")]
    if not found:
        raise FileError(
            f"{path}: unknown ontology format; `ontorim ontology add --help` lists the known ones, "
            "and a file needs its format's extension"
        )
    for file, each in found:
        file.format = each.name
    return found


def read_records(found: Recognised, context: Context) -> Iterator[Record]:
    context.has_several_files = len(found) > 1
    try:
        for reader in dict.fromkeys(each.reader for _, each in sorted(found, key=lambda pair: pair[1].adds)):
            yield from reader([file for file, each in found if each.reader is reader], context)
    except FileError:
        raise
    except ValueError as error:
        raise FileError(f"{context.path or found[0][0].path}: {error}") from error


def _format_of(file: SourceFile, *, by_name_only: bool = False) -> Format | None:
    for each in FORMATS:
        if by_name_only and (each.head or not each.family):
            continue
        if re.fullmatch(each.file_name, file.name) and (not each.head or re.search(each.head, file.head)):
            return _EDGE_LIST if each.name == "term-list" and edge_list.find_header(file.head.splitlines()) else each
    return None

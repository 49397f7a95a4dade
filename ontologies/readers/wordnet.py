"""WordNet as WNDB or WN-LMF, with lemmas from the Open Multilingual Wordnet.

Everything is joined on Princeton's 3.0 ids, `WN:02084071-n`. Another release's synset has that id as a former one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from ..bundles import open_bundled
from ..concept import MERGED_INTO, Addition, Concept, Edge, Label, Record
from .context import Context, language_code
from .files import SourceFile

# Each relation, with its WNDB pointer and WN-LMF type, and then those of its inverse, which is turned round.
_RELATION_TABLE = """
    is_a @ hypernym ~ hyponym | instance_of @i instance_hypernym ~i instance_hyponym
    member_of #m holo_member %m mero_member | substance_of #s holo_substance %s mero_substance
    part_of #p holo_part %p mero_part | entails * entails ? is_entailed_by | causes > causes ? is_caused_by
    topic ;c domain_topic -c has_domain_topic | region ;r domain_region -r has_domain_region
    usage ;u exemplifies -u is_exemplified_by | pertains_to \\ pertainym | similar_to & similar | antonym ! antonym
    derivation + derivation | attribute = attribute | also ^ also | verb_group $ verb_group | participle < participle
"""
_RELATIONS = {
    code: (name, position > 1)
    for name, *codes in map(str.split, re.split(r"[|\n]", _RELATION_TABLE.strip()))
    for position, code in enumerate(codes)
}
_LEXICOGRAPHER_FILES = [
    f"{part}.{name}"
    for part, names in (
        ("adj", "all pert"),
        ("adv", "all"),
        (
            "noun",
            "Tops act animal artifact attribute body cognition communication event feeling food group location motive "
            "object person phenomenon plant possession process quantity relation shape state substance time",
        ),
        (
            "verb",
            "body change cognition communication competition consumption contact creation emotion motion perception "
            "possession social stative weather",
        ),
        ("adj", "ppl"),
    )
    for name in names.split()
]
_MOVED_BY_DEBIAN = "WN:00613018-v"  # one of many


def read(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    context.provenance.general = True

    def of(format: str) -> list[SourceFile]:
        return [file for file in files if file.format == format]

    princeton_ids = {row[0]: _synset("WN", row[1]) for file in of("ili-map") for row in context.rows(file, "\t", 2)}
    concepts, links = _read_wndb(of("wndb"), context)
    for file in of("wn-lmf"):
        princeton_ids = princeton_ids or _interlingual_index()
        links += _read_lmf(file, context, princeton_ids, concepts)
    is_joinable = any(each.id.startswith("WN:") or each.former_ids for each in concepts)
    if of("omw") and concepts and not is_joinable:
        raise ValueError("these lemmas belong to WordNet 3.0; for another release use its WN-LMF, which has ILI ids")
    yield from concepts
    yield from (Addition(origin, edges=[Edge(relation, target)]) for origin, relation, target in links)
    for file in of("omw"):
        yield from _read_lemmas(file, context)


def _synset(prefix: str, code: str) -> str:
    """An adjective satellite is `-s` in some files and `-a` in others."""
    return f"{prefix}:{code.strip().replace('-s', '-a')}"


def _link(origin: str, code: str, target: str) -> tuple[str, str, str]:
    relation, is_inverse = _RELATIONS.get(code, (code, False))
    return (target, relation, origin) if is_inverse else (origin, relation, target)


@cache
def _princeton_rows() -> dict[str, int]:
    """The bundled synsets stand in order of frequency."""
    return {concept_id: row for row, concept_id in enumerate(open_bundled("wordnet").ids)}


def _in_file_order(ids: Iterable[str]) -> list[str]:
    return sorted(ids, key=lambda concept_id: ("arvn".index(concept_id[-1]), concept_id))


def _interlingual_index() -> dict[str, str]:
    """Its ids number WordNet 3.0's adjectives, adverbs, verbs and nouns, each by offset."""
    return {f"i{number}": concept_id for number, concept_id in enumerate(_in_file_order(_princeton_rows()), 1)}


def _read_lemmas(file: SourceFile, context: Context) -> Iterator[Addition]:
    named = re.match(r"#[^\t]*\t(\w+)\t", file.head) or re.search(r"-([a-z]{3})\.\w+$", file.name)
    for code, kind, *values in context.rows(file, "\t", 3):
        language, _, kind = kind.rpartition(":")
        if not (language := language or (named[1] if named else "")):
            raise ValueError("neither the header nor the rows name the language")
        if kind == "lemma":
            text = values[0].replace("_", " ").strip()
            yield Addition(_synset("WN", code), [Label(text, "exact", language_code(language))])


def _read_wndb(files: Sequence[SourceFile], context: Context) -> tuple[list[Concept], list[tuple[str, str, str]]]:
    """Synsets, the most often tagged first, which puts a word's common senses before its rare ones."""
    data = {file.extension: file for file in files if file.name.startswith("data.")}
    if not data:
        return [], []
    licence = next(iter(data.values())).head[:5_000]
    version = match[1] if (match := re.search(r"WordNet (\d\.\d(\.\d)?) Copyright", licence)) else ""
    if "open english" in licence.lower():
        prefix, version = "OEWN", "Open English WordNet"
    else:
        prefix = "WN" if version == "3.0" else f"WN{version.replace('.', '')}" if version else context.name
    context.note_release(version)
    concepts, links = [], []
    for file in (data[part] for part in (".noun", ".verb", ".adj", ".adv") if part in data):
        for number, line in context.lines(file):
            if not line.startswith("  "):
                try:
                    concept, own_links = _wndb_synset(line, prefix)
                except (ValueError, IndexError):
                    context.bad_line(number, line, "not a synset")
                else:
                    concepts.append(concept)
                    links += own_links

    uses: Counter[str] = Counter()
    for file in (file for file in files if file.name == "index.sense"):
        for key, offset, _, count, *_ in context.rows(file, " ", 4):
            uses[f"{prefix}:{offset}-{' nvara'[int(key.partition('%')[2][:1])]}"] += int(count)
    concepts.sort(key=lambda concept: -uses[concept.id])
    ids = {concept.id for concept in concepts}
    if prefix == "WN" and _MOVED_BY_DEBIAN not in ids and len(ids) == len(_princeton_rows()):
        # Debian's copy has the same synsets in the same order, at other offsets.
        original = dict(zip(_in_file_order(ids), _in_file_order(_princeton_rows()), strict=True))
        for concept in concepts:
            concept.id = original[concept.id]
        links = [(original.get(start, start), relation, original.get(end, end)) for start, relation, end in links]
    if prefix == "WN" and not uses:
        _sort_by_frequency(concepts)
    return concepts, links


def _wndb_synset(line: str, prefix: str) -> tuple[Concept, list[tuple[str, str, str]]]:
    record, gloss = line.split("|", 1)
    fields = record.split()
    pointers_at = 4 + 2 * int(fields[3], 16)
    words = [re.sub(r"\((a|p|ip)\)$", "", word).replace("_", " ") for word in fields[4:pointers_at:2]]
    concept = Concept(
        _synset(prefix, f"{fields[0]}-{fields[2]}"),
        [Label(words[0]), *(Label(word, "exact") for word in words[1:])],
        gloss.partition('; "')[0].strip(),  # examples follow
        types=[_LEXICOGRAPHER_FILES[int(fields[1])]],
    )
    links = []
    for at in range(pointers_at + 1, pointers_at + 1 + 4 * int(fields[pointers_at]), 4):
        ends = concept.id, _synset(prefix, f"{fields[at + 1]}-{fields[at + 2]}")
        origin, target = ends[::-1] if fields[at] == "&" and fields[2] != "s" else ends  # from satellite to head
        links.append(_link(origin, fields[at], target))
    return concept, links


def _read_lmf(
    file: SourceFile, context: Context, princeton_ids: dict[str, str], concepts: list[Concept]
) -> list[tuple[str, str, str]]:
    """Adds to `concepts`, and returns the links. A relation between senses links their synsets."""
    lexicons = re.findall(r"<(?:Lexicon|LexiconExtension|Extends|Requires)\b[^>]*?\b(?:id|ref)=\"([^\"]+)", file.head)
    lemmas: defaultdict[str, list[tuple[set[str | None], Label]]] = defaultdict(list)
    synsets: list[tuple[dict[Any, Any], str, str]] = []
    synset_of_sense, links = {}, []
    for element in context.elements(file, "LexicalEntry", "Synset"):
        lexicon = next(element.iterancestors(), element)
        if (lexicon_id := lexicon.get("id", context.name)) not in lexicons:
            lexicons.append(lexicon_id)
        language = language_code(lexicon.get("language", "en"))
        if element.tag == "Synset":
            context.note_release(f"{lexicon.get('label', '')} {lexicon.get('version', '')}".strip())
            links += [
                (element.get("id"), each.get("relType"), each.get("target")) for each in element.iter("SynsetRelation")
            ]
            synsets.append((dict(element.items()), (element.findtext("Definition") or "").strip(), language))
            continue
        forms = [(each.get("writtenForm", ""), each.tag == "Lemma") for each in element.iter("Lemma", "Form")]
        for sense in element.iter("Sense"):
            synset_of_sense[sense.get("id")] = synset = sense.get("synset", "")
            labels = [Label(text, "exact" if is_lemma else "unscoped", language) for text, is_lemma in forms]
            lemmas[synset] += [({element.get("id"), sense.get("id")}, label) for label in labels]
            links += [(synset, each.get("relType"), each.get("target")) for each in sense.iter("SenseRelation")]

    @cache
    def curie(xml_id: str) -> str:
        lexicon = max((each for each in lexicons if xml_id.startswith(each + "-")), key=len, default="")
        return f"{lexicon.upper()}:{xml_id[len(lexicon) + 1 :]}" if lexicon else f"{lexicons[0].upper()}:{xml_id}"

    found = []
    for attributes, definition, language in synsets:
        first_member, ili = (attributes.get("members", "").split() or [""])[0], attributes.get("ili", "")
        own = lemmas[attributes.get("id", "")]
        labels = [label for _, label in sorted(own, key=lambda each: first_member not in each[0])]
        concept = Concept(curie(attributes.get("id", "")), [*(each._replace(scope="name") for each in labels[:1])])
        concept.labels += labels[1:]
        concept.definition, concept.types = definition, attributes.get("lexfile", "").split()
        concept.xrefs = [f"ILI:{ili}"] if ili[1:].isdecimal() else []
        if ili in princeton_ids and language == "en":
            concept.former_ids.append(princeton_ids[ili])
        elif ili in princeton_ids:
            concept.edges.append(Edge(MERGED_INTO, princeton_ids[ili]))
        found.append(concept)
    _sort_by_frequency(found)
    concepts += found
    return [
        _link(curie(origin), kind, curie(synset_of_sense.get(target, target)))
        for origin, kind, target in links
        if origin and kind and target
    ]


def _sort_by_frequency(concepts: list[Concept]) -> None:
    rows = _princeton_rows()
    concepts.sort(key=lambda concept: rows.get((concept.former_ids or [concept.id])[0], len(rows)))

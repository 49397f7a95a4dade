"""brat standoff: a `.txt` and an `.ann` for each document. BioNLP's has an `.a1` and an `.a2` instead."""

import logging
import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from .brat_conf import write_conf
from .file_names import FileNames
from .labels import label_annotations, take_annotation_labels
from .record import Annotation, Document, Passage, Range, Relation, quotes
from .replacing import differing_file, refuse_input, replacing
from .text import decode

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t?(.*)")
_NORMALISATION = re.compile(r"N\S*\t\S+ (\S+) (\S+)\t?(.*)")
_REFERENT = re.compile(r"N\S*\t(\S+) Annotation:(\S+) Referent:(\S+)\s*")
_DATABASES = {"NCBI_Taxonomy": "NCBITaxon"}
_RELATION = re.compile(r"(R\S*)\t(\S+) ([^\s:]+):(\S+) ([^\s:]+):(\S+)\s*")
_EQUIVALENCE = re.compile(r"\*\t(\S+)((?: \S+){2,})\s*")
_LABEL_NOTE = re.compile(r"#\S*\tAnnotatorNotes (\S+)\tSentence label(?: by Ontorim, score (\d[\d.e-]*))?\s*")
_LINE = re.compile(r"[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")

logger = logging.getLogger("ontorim")


def is_brat(path: Path) -> bool:
    if path.suffix == ".txt":
        return any(each.is_file() and each.stat().st_size for each in standoff_files(path)[1:])
    return path.suffix.lower() in (".ann", ".a1", ".a2")


def standoff_files(path: Path) -> list[Path]:
    """The text, and then its `.ann`, or else BioNLP's `.a1` and `.a2`. `path` is any of them."""
    parts = [path.with_suffix(suffix) for suffix in (".a1", ".a2") if path.with_suffix(suffix).is_file()]
    ann = path.with_suffix(".ann")
    return [path.with_suffix(".txt"), *(parts if parts and (path in parts or not ann.is_file()) else [ann])]


def read_brat(path: Path, name: str, encoding: str) -> Iterator[Document]:
    """Reads spans, their normalisations, relations, equivalences, and sentence labels as written here."""
    text_file, *annotation_files = standoff_files(path)
    document = Document(name, decode(text_file.read_bytes(), encoding))
    spans, links, triggers = {}, [], set()
    for file in annotation_files:
        lines = decode(file.read_bytes(), encoding).removeprefix("\ufeff").split("\n")
        for number, line in enumerate((line.rstrip("\r") for line in lines), 1):
            if span := _SPAN.fullmatch(line):
                fragments = [(int(start), int(end)) for start, end in map(str.split, span[3].split(";"))]
                if file.suffix == ".a1" and span[2] in ("Title", "Paragraph"):
                    document.passages.append(Passage(fragments[0][0], fragments[-1][1], {"type": span[2].lower()}))
                else:
                    placed = quotes(document.text, fragments, span[4])
                    spans[span[1]] = Annotation(span[2], fragments, id=span[1], quoted=span[4], placed=placed)
            elif link := _REFERENT.fullmatch(line):
                concept = link[3] if ":" in link[3] else f"{_DATABASES.get(link[1], link[1])}:{link[3]}"
                links.append((link[2], concept, ""))
            elif link := _NORMALISATION.fullmatch(line):
                links.append((link[1], link[2], link[3]))
            elif relation := _RELATION.fullmatch(line):
                arguments = [(relation[3], relation[4]), (relation[5], relation[6])]
                document.relations.append(Relation(relation[2], arguments, relation[1]))
            elif equivalence := _EQUIVALENCE.fullmatch(line):
                members = [("", member) for member in equivalence[2].split()]
                document.relations.append(Relation(equivalence[1], members, metadata={"kind": "equivalence"}))
            elif (note := _LABEL_NOTE.fullmatch(line)) and note[1] in spans:
                spans[note[1]].metadata = {"kind": "label", **({"score": note[2]} if note[2] else {})}
            elif re.match(r"[EAMN#*]\S*\t", line):
                document.unread += 1
                if file.suffix == ".a2" and (event := re.match(r"E\S*\t[^\s:]+:(\S+)", line)):
                    triggers.add(event[1])
            elif line.strip():
                raise ValueError(
                    f"line {number} of its {file.suffix} is not a brat annotation; a tab must follow the id"
                )
    for target, concept, concept_name in links:
        if target in spans:
            spans[target].concepts.append(concept)
            document.concept_names[concept] = concept_name
    for trigger in triggers & spans.keys():
        spans[trigger].metadata["kind"] = "trigger"
    document.annotations = list(spans.values())
    document.passages = _covering(document.passages, document.text)
    take_annotation_labels(document)
    yield document


def _covering(passages: list[Passage], text: str) -> list[Passage]:
    """The passages, if they are in order and hold all of the text: BioC would lose any that lay outside them."""
    bounds = [0, *(offset for each in passages for offset in (each.start, each.end)), len(text)]
    gaps = (text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return passages if bounds == sorted(bounds) and not "".join(gaps).strip() else []


def write_brat(
    documents: Iterable[Document], folder: Path, *, overwrite: bool = False, inputs: Container[Path] = ()
) -> None:
    """A file that exists and differs may hold someone's corrections, so it is replaced only on request."""
    names, left_out = FileNames(), 0
    for document in documents:
        name = names.claim(document.id)
        lines, unwritable = _standoff(document)
        left_out += unwritable
        files = {folder / f"{name}.txt": document.text.encode(), folder / f"{name}.ann": "".join(lines).encode()}
        changed = [path for path, content in files.items() if not path.exists() or path.read_bytes() != content]
        for path in changed:
            refuse_input(path, inputs)
            if path.exists() and path.stat().st_size and not overwrite:
                raise differing_file(path)
        for path in changed:
            with replacing(path) as scratch:
                scratch.write_bytes(files[path])
    folder.mkdir(parents=True, exist_ok=True)
    write_conf(folder)
    if left_out:
        logger.warning(
            "brat cannot hold %d of the annotations, relations and document labels; BioC and JSONL can", left_out
        )


def _standoff(document: Document) -> tuple[list[str], int]:
    """The lines of the `.ann`, and how many annotations, relations and labels have none."""
    lines, ids, spans, links = [], {}, 0, 0
    for annotation in (*document.annotations, *label_annotations(document)):
        if not (fragments := _on_single_lines(document.text, annotation.fragments) if annotation.placed else []):
            continue
        spans += 1
        ids[annotation.id] = span_id = f"T{spans}"
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        text = " ".join(document.text[start:end] for start, end in fragments)
        lines.append(f"{span_id}\t{_type_name(annotation.label)} {offsets}\t{text}\n")
        if annotation.metadata.get("kind") == "label":
            by_model = f" by Ontorim, score {annotation.metadata['score']}" if "score" in annotation.metadata else ""
            lines.append(f"#{spans}\tAnnotatorNotes {span_id}\tSentence label{by_model}\n")
        for concept in annotation.concepts:
            links += 1
            name = " ".join(document.concept_names.get(concept, "").split()) or text
            database, _, code = concept.partition(":")
            lines.append(f"N{links}\tReference {span_id} {_type_name(database)}:{code}\t{name}\n")
    anchored = [each for each in document.relations if all(target in ids for _, target in each.arguments)]
    relations, equivalences = [], []
    for relation in anchored:
        if relation.metadata.get("kind") == "equivalence" and len(relation.arguments) > 1:
            members = " ".join(ids[target] for _, target in relation.arguments)
            equivalences.append(f"*\t{_type_name(relation.label)} {members}\n")
        elif len(relation.arguments) == 2:
            relations.append(relation)
    for number, relation in enumerate(relations, 1):
        roles = [_type_name(role) for role, _ in relation.arguments if role]
        roles = roles if len(set(roles)) == 2 else ["Arg1", "Arg2"]
        arguments = [f"{role}:{ids[target]}" for role, (_, target) in zip(roles, relation.arguments, strict=True)]
        lines.append(f"R{number}\t{_type_name(relation.label)} {' '.join(arguments)}\t\n")
    written = spans + len(relations) + len(equivalences)
    return lines + equivalences, len(document.annotations) + len(document.relations) + len(document.labels) - written


def _on_single_lines(text: str, fragments: list[Range]) -> list[Range]:
    """A fragment may not hold a line break, so one that does is split, and trimmed."""
    return [
        (line.start() + len(line[0]) - len(line[0].lstrip()), line.start() + len(line[0].rstrip()))
        for start, end in fragments
        for line in _LINE.finditer(text, start, end)
        if line[0].strip()
    ]


def _type_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", label) or "Unlabelled"

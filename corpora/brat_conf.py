"""The configuration that brat needs to show a folder."""

import logging
import re
from itertools import cycle
from pathlib import Path

_MARK = "# Written by Ontorim, which rewrites it unless this line is removed.\n"
_COLOURS = ("#8fcfff", "#ffb3a7", "#b7e4a0", "#ffe08a", "#d9b8ff", "#9fe8df", "#ffc4e1", "#d8d8d8")
_USE = re.compile(
    r"^(?:T\S*\t(\S+)|R\S*\t(\S+ [^\s:]+):\S+ ([^\s:]+):|N\S*\t\S+ \S+ ([^\s:]+):|\*\t(\S+))", re.MULTILINE
)

logger = logging.getLogger("ontorim")


def write_conf(folder: Path) -> None:
    """Declares what every `.ann` in the folder uses, those of earlier runs included."""
    uses = {use for path in folder.glob("*.ann") for use in _USE.findall(path.read_text("utf-8", errors="replace"))}
    entities, databases, equivalences = (sorted({use[column] for use in uses} - {""}) for column in (0, 3, 4))
    relations = sorted({(*use[1].split(), use[2]) for use in uses if use[1]})
    files = {
        "annotation.conf": {
            "entities": entities,
            "relations": [
                *(f"{name}\t{first}:<ENTITY>, {second}:<ENTITY>" for name, first, second in relations),
                *(f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive" for name in equivalences),
                "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
            ],
            "events": [],
            "attributes": [],
        },
        "visual.conf": {
            "labels": [],
            "drawing": [f"{entity}\tbgColor:{colour}" for entity, colour in zip(entities, cycle(_COLOURS))],
        },
        "tools.conf": {
            "normalization": [
                f"{name}\t<URL>:https://bioregistry.io/{name}, <URLBASE>:https://bioregistry.io/{name}:%s"
                for name in databases
            ],
        },
    }
    for name, sections in files.items():
        path = folder / name
        if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
            logger.warning("%s was kept as it is, and may lack the new annotations' types", path)
            continue
        body = "".join("\n".join([f"\n[{section}]", *lines, ""]) for section, lines in sections.items())
        path.write_text(_MARK + body, encoding="utf-8", newline="\n")

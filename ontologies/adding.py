"""What `ontorim ontology add` makes of its arguments: which belong to one source, and where its files come from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from . import catalog, publishers
from .building import compile_part, describe
from .download import Downloader
from .readers.context import language_code
from .selection import Selection
from .store import Store


@dataclass
class Plan:
    """One source to add."""

    name: str
    family: str = ""
    published: list[str] = field(default_factory=list)  # names to download
    paths: list[Path] = field(default_factory=list)
    adds: bool = False  # its paths only add to another's concepts


def plan_sources(arguments: Sequence[str], name: str | None, downloader: Downloader) -> list[Plan]:
    """With a name, everything is one source. Otherwise a release's files go together, and translations join."""
    plans: list[Plan] = []
    for plan in (_plan(argument, downloader) for argument in arguments):
        same_family = [each for each in plans if plan.family and each.family == plan.family]
        if not (others := plans[:1] if name else same_family or (plans[-1:] if plan.adds else [])):
            others = [each for each in plans[-1:] if each.adds]
        if not others:
            plans.append(plan)
            continue
        other = others[0]
        if same_family:
            other.name = plan.family
        elif other.adds:
            other.name, other.family = plan.name, plan.family
        other.published += plan.published
        other.paths += plan.paths
        other.adds &= plan.adds
        if same_family and any(not each.adds for each in map(describe, other.paths if other.published else ())):
            other.published.remove(plan.family)  # `add umls PATH`: the name says what the files are
    for plan in plans:
        plan.name = catalog.checked_name(name or plan.name)
    return plans


def add(plan: Plan, selection: Selection, downloader: Downloader | None) -> Store:
    """Without a downloader, or for a source that has no address, a name means the copy at hand."""
    selection = replace(selection, languages=[language_code(code) for code in selection.languages])
    if len(plan.published) == 1 and not plan.paths:
        wanted = plan.published[0]
        has_no_address = wanted == "umls" or wanted not in (*publishers.NAMES, *catalog.BUNDLED)
        is_copy = selection or plan.name.lower() != wanted
        if (not downloader or (has_no_address and is_copy)) and (at_hand := catalog.installed(wanted)):
            if not is_copy:
                return at_hand
            return catalog.install(plan.name, lambda target: compile_part(at_hand, selection, target))
    paths, release = [], ""
    for wanted in plan.published:
        if not downloader:
            raise ValueError(f"{wanted} cannot be used without downloading it; name its files instead")
        files, release = publishers.download_release(wanted, selection, downloader)
        paths += files
    return catalog.add_source([*paths, *plan.paths], plan.name, selection, release)


def _plan(argument: str, downloader: Downloader) -> Plan:
    is_word = re.fullmatch(r"[A-Za-z]\w*", argument, re.ASCII) and not Path(argument).exists()
    is_known = argument.lower() in (*publishers.NAMES, *map(str.lower, catalog.source_names()))
    if is_word or (is_known and not Path(argument).is_file()):
        return Plan(argument.lower(), argument.lower(), published=[argument.lower()])
    is_address = urlsplit(argument).scheme in ("http", "https")
    path = downloader.fetch(argument) if is_address else catalog.existing_path(argument)
    description = describe(path)
    return Plan(description.name, description.family, paths=[path], adds=description.adds)

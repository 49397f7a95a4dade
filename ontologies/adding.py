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
    is_given: bool = False  # some of its paths have concepts of their own


def plan_sources(arguments: Sequence[str], name: str | None, downloader: Downloader) -> list[Plan]:
    """With a name, everything is one source. Otherwise a release's files go together, and translations join."""
    plans: list[Plan] = []
    for plan in (_plan(argument, downloader) for argument in arguments):
        for earlier in plans[-1:]:  # `add go go-basic.obo`
            if (
                plan.paths
                and earlier.published
                and re.match(rf"{re.escape(earlier.family)}\b", plan.name, re.IGNORECASE)
            ):
                plan.family = earlier.family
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
        other.is_given |= plan.is_given
        if same_family and other.is_given:  # `add umls PATH`: the name says what the files are
            other.published = [each for each in other.published if each != plan.family]
    for plan in plans:
        plan.name = catalog.checked_name(name or plan.name)
    return plans


def add(plan: Plan, selection: Selection, downloader: Downloader | None) -> Store:
    """Without a downloader, or to make a part of UMLS, a name means the copy at hand."""
    selection = replace(selection, languages=[language_code(code) for code in selection.languages])
    if len(plan.published) == 1 and not plan.paths:
        wanted = plan.published[0]
        is_copy = selection or plan.name.lower() != wanted
        if (not downloader or (wanted == "umls" and is_copy)) and (at_hand := catalog.installed(wanted)):
            if not is_copy:
                return at_hand
            return catalog.install(plan.name, lambda target: compile_part(at_hand, selection, target))
    paths, release = [], ""
    for wanted in plan.published:
        if not downloader:
            cause = "files cannot be joined to the copy at hand" if plan.paths else "there is no copy at hand"
            raise ValueError(f"without a download of {wanted}, {cause}; give all of its files instead")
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
    return Plan(
        description.name, description.family, paths=[path], adds=description.adds, is_given=not description.adds
    )

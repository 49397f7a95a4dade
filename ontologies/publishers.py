"""Where each publisher keeps its current release."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from .download import Downloader, NotFoundError
from .selection import Selection

UMLS_ADVICE = (
    "UMLS needs a licence, which is free: ask for one at https://uts.nlm.nih.gov, download a release from "
    "https://www.nlm.nih.gov/research/umls/licensedcontent/umlsknowledgesources.html, and run "
    "`ontorim ontology add umls PATH` with its zip or folder. MedGen needs no licence: `ontorim ontology add medgen`"
)
_NCBI = "https://ftp.ncbi.nlm.nih.gov"
_OBO = "https://purl.obolibrary.org/obo"
_DBPEDIA = "https://downloads.dbpedia.org/repo/dbpedia"
_DBPEDIA_FILES = {
    "generic/labels": ["labels_lang={}"],
    "generic/redirects": ["redirects_lang={}"],
    "generic/categories": ["categories_lang={}_articles", "categories_lang={}_skos"],
    "mappings/instance-types": ["instance-types_lang={}_specific"],
    "mappings/mappingbased-objects": ["mappingbased-objects_lang={}"],
}
_FIXED = {
    "go": [f"{_OBO}/go/go-basic.obo"],
    "hp": [
        f"{_OBO}/hp.obo",
        "https://raw.githubusercontent.com/obophenotype/hpo-translations/main/babelon/hp-es.babelon.tsv",
    ],
    "conceptnet": ["https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"],
    "medgen": [f"{_NCBI}/pub/medgen/{name}.RRF.gz" for name in ("MGCONSO", "MGSTY", "MGDEF", "MGREL", "MERGED")],
    "hgnc": ["https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"],
    "ncbitaxon": [f"{_NCBI}/pub/taxonomy/taxdump.tar.gz"],
}
NAMES = ("mesh", "wordnet", "dbpedia", "ncbigene", "umls", *_FIXED)


def download_release(name: str, selection: Selection, downloader: Downloader) -> tuple[list[Path], str]:
    """The files, and what to call the release if they do not say. Any other name is sought at the OBO Foundry."""
    if name == "umls":
        raise ValueError(UMLS_ADVICE)
    fetch, today = downloader.fetch, date.today()
    years = range(today.year + 1, today.year - 4, -1)  # a release may come out before its year begins
    if name == "mesh":
        folder = "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh"
        files = _first_found(fetch, ([f"{folder}/desc{year}.gz", f"{folder}/supp{year}.gz"] for year in years))
    elif name == "wordnet":  # the "plus" edition has proper nouns, as the bundled WordNet does
        editions = (f"{year}{kind}" for year in years for kind in ("-plus", ""))
        files = _first_found(
            fetch, ([f"https://en-word.net/static/english-wordnet-{each}.xml.gz"] for each in editions)
        )
        files.append(fetch("https://github.com/omwn/omw-data/releases/download/v2.0/omw-es-2.0.tar.xz"))
    elif name == "dbpedia":
        return _dbpedia(selection, downloader)
    elif name == "ncbigene":
        is_human = {taxon.rpartition(":")[2] for taxon in selection.taxa} <= {"9606"}
        table = "Mammalia/Homo_sapiens" if is_human else "All_Data"
        files = [fetch(f"{_NCBI}/gene/DATA/GENE_INFO/{table}.gene_info.gz")]
    elif name in _FIXED:
        files = list(map(fetch, _FIXED[name]))
    else:
        try:
            files = _first_found(fetch, ([f"{_OBO}/{name}.{extension}"] for extension in ("obo", "owl")))
        except NotFoundError as error:
            raise ValueError(
                f"{name!r} is not a file, nor one of {', '.join(NAMES)}, nor an ontology at https://obofoundry.org; "
                "for a source that you have added, pass --no-download"
            ) from error
    return files, f"downloaded {today}"


def _first_found(fetch: Callable[[str], Path], choices: Iterable[list[str]]) -> list[Path]:
    missing = []
    for addresses in choices:
        try:
            return list(map(fetch, addresses))
        except NotFoundError as error:
            missing.append(error.address)
    raise NotFoundError(missing[len(missing) > 2])


def _dbpedia(selection: Selection, downloader: Downloader) -> tuple[list[Path], str]:
    """Each kind of file has its own folder of versions, and the latest may lack a language."""
    files: list[Path] = []
    release = ""
    for language in [code for code in selection.languages if code != "all"] or ["en"]:
        for artifact, names in _DBPEDIA_FILES.items():
            folder = f"{_DBPEDIA}/{artifact}/"
            versions = sorted(set(re.findall(r"\b\d{4}\.\d\d\.\d\d\b", downloader.page(folder))), reverse=True)
            choices = [[f"{folder}{each}/{name.format(language)}.ttl.bz2" for name in names] for each in versions]
            if not choices:
                raise NotFoundError(folder)
            files += _first_found(downloader.fetch, choices)
            release = release or files[0].parent.name
    return files, release

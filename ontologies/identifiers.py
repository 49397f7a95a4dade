"""From IRIs to the CURIEs that concepts have as ids."""

import re
from urllib.parse import unquote

_NAMESPACES = {
    "http://www.w3.org/2002/07/owl#": "owl",
    "http://dbpedia.org/ontology/": "dbo",
    "http://www.wikidata.org/entity/": "wikidata",
    "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#": "NCIT",
    "http://linkedlifedata.com/resource/umls/id/": "UMLS",
}
_OBO = re.compile(r"https?://purl\.obolibrary\.org/obo/([A-Za-z]\w*(?=_\d+$)|[A-Za-z]\w*?)_([^/#]+)")
_LIKE_OBO = re.compile(r"https?://www\.(?:ebi\.ac\.uk/efo|orpha\.net/ORDO)/([A-Za-z]+)_(\w+)")
_IDENTIFIERS_ORG = re.compile(r"https?://identifiers\.org/([\w.]+)[:/](?:\1:)?(.+)", re.IGNORECASE)
_MESH = re.compile(r"https?://id\.nlm\.nih\.gov/mesh/(?:\d{4}/)?(\w[\w.]*)")
_DBPEDIA = re.compile(r"https?://(?:([a-z-]+)\.)?dbpedia\.org/resource/(?:(Category|Categoría):)?(.+)")
_CONCEPTNET = re.compile(r"(?:https?://(?:api\.)?conceptnet\.io)?/c/([^/]+/[^/]+).*")
_ENGLISH_DBPEDIA = "http://dbpedia.org/resource/"


def dbpedia_id(iri: str) -> str | None:
    """`dbr:Berlin`, `dbr-es:Berlín`; a category's prefix is `dbc`."""
    if iri.startswith(_ENGLISH_DBPEDIA) and "%" not in iri:  # nearly all of a dump
        title = iri[len(_ENGLISH_DBPEDIA) :]
        return "dbc:" + title[9:] if title.startswith("Category:") else "dbr:" + title
    if not (match := _DBPEDIA.fullmatch(unquote(iri))):
        return None
    return ("dbc" if match[2] else "dbr") + (f"-{match[1]}" if match[1] else "") + ":" + match[3]


def mesh_code(iri: str) -> str | None:
    return match[1] if (match := _MESH.fullmatch(iri)) else None


def conceptnet_id(uri: str) -> str | None:
    """`/c/en/test/n/wn/act` is `CN:en/test`."""
    return f"CN:{match[1]}" if (match := _CONCEPTNET.fullmatch(uri)) else None


def known_curie(iri: str) -> str | None:
    """For the publishers whose prefixes are settled."""
    if match := _OBO.fullmatch(iri) or _LIKE_OBO.fullmatch(iri):
        return f"{match[1]}:{match[2]}"
    if match := _IDENTIFIERS_ORG.fullmatch(iri):
        return f"{match[1].upper()}:{match[2]}"
    if code := mesh_code(iri):
        return f"MESH:{code}"
    for namespace, prefix in _NAMESPACES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri[len(namespace) :]}"
    return dbpedia_id(iri) or conceptnet_id(iri)


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the local name."""
    trimmed = iri.rstrip("/#")
    cut = 1 + max(trimmed.rfind("/"), trimmed.rfind("#")) or 1 + trimmed.rfind(":")
    return iri[:cut], iri[cut:]


class Prefixes:
    """Shortens any IRI. A namespace takes the prefix that its file declares, or else its own last word."""

    def __init__(self, used: dict[str, str], declared: dict[str, str] | None = None) -> None:
        """Both map namespaces to prefixes. `used` grows, and is stored with the source."""
        self._used, self._declared = used, declared or {}

    def curie(self, iri: str) -> str:
        if known := known_curie(iri):
            return known
        if "/" not in iri and "#" not in iri and ":" in iri:
            return iri
        namespace, local = split_iri(iri)
        if namespace not in self._used:
            words = re.findall(r"[A-Za-z][\w-]+", re.sub(r"\.(owl|rdf|ttl|org|com|net|edu|gov|eu)\b", "", namespace))
            prefix = self._declared.get(namespace) or (words or ["id"])[-1]
            taken = {known.lower() for known in self._used.values()}
            self._used[namespace] = f"{prefix}.{len(taken)}" if prefix.lower() in taken else prefix
        return f"{self._used[namespace]}:{local}"

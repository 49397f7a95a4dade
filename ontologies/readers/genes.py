"""Genes and species: HGNC, NCBI Gene's `gene_info`, and NCBI Taxonomy's dump."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..concept import Addition, Concept, Label, Record
from .context import Context, split_values
from .files import SourceFile
from .spreadsheet import named_rows

# A custom download's column names, to those of the complete set.
_HGNC_COLUMNS = {
    "approved_symbol": "symbol",
    "approved_name": "name",
    "alias_symbols": "alias_symbol",
    "alias_names": "alias_name",
    "previous_symbols": "prev_symbol",
    "previous_name": "prev_name",
    "ncbi_gene_id": "entrez_id",
    "uniprot_id": "uniprot_ids",
    "synonyms": "alias_symbol",
}
_HGNC_XREFS = {"entrez_id": "NCBIGene", "uniprot_ids": "UniProtKB", "omim_id": "OMIM"}
_TAXON_SCOPES = {
    "scientific name": "name",
    "genbank common name": "exact",
    "equivalent name": "exact",
    "synonym": "exact",
    "genbank synonym": "exact",
    "genbank acronym": "exact",
    "common name": "unscoped",
    "acronym": "unscoped",
    "blast name": "unscoped",
    "includes": "narrow",
    "in-part": "broad",
}
_NO_ORGANISMS = frozenset({"root", "all", "other", "unidentified", "unknown", "environmental samples"})


def read_hgnc(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    for file in files:
        for gene in named_rows(file, context, ("hgnc_id", "symbol"), _HGNC_COLUMNS):
            gene_id = "HGNC:" + gene["hgnc_id"].rpartition(":")[2]
            if re.search("(?i)withdrawn|merged", gene.get("status", "")):
                if len(successors := set(re.findall(r"HGNC:\d+", gene.get("name", "")))) == 1:
                    yield Addition(successors.pop(), former_ids=[gene_id])
                continue
            # The complete set puts bars between values. A custom download has commas, and then quotes names.
            symbols = split_values(gene.get("alias_symbol", "") + "|" + gene.get("prev_symbol", ""), "[|,]")
            names = split_values(
                gene.get("alias_name", "") + "|" + gene.get("prev_name", ""), r'\||", "|(?<="), |, (?=")'
            )
            yield Concept(
                gene_id,
                _gene_labels(gene["symbol"], gene.get("name", ""), symbols, (name.strip('"') for name in names)),
                xrefs=[
                    f"{prefix}:{code}"
                    for key, prefix in _HGNC_XREFS.items()
                    for code in split_values(gene.get(key, ""), "[|,]")
                ],
                types=split_values(gene.get("locus_type", "")),
            )


def read_gene_info(files: Sequence[SourceFile], context: Context) -> Iterator[Concept]:
    taxa = {taxon.rpartition(":")[2] for taxon in context.taxa}
    for file in files:
        for row in context.rows(file, "\t", 14):
            if (taxa and row[0] not in taxa) or row[2] == "NEWENTRY":  # a placeholder in every taxon
                continue
            taxon, gene, symbol, _, aliases, xrefs, _, _, name, kind, official, official_name, _, other_names = (
                "" if value == "-" else value for value in row[:14]
            )
            yield Concept(
                f"NCBIGene:{gene}",
                _gene_labels(
                    symbol, name, split_values(f"{official}|{aliases}"), split_values(f"{official_name}|{other_names}")
                ),
                # `HGNC:HGNC:5` names its database twice.
                xrefs=[re.sub(r"^(\w+:)\1", r"\1", xref).replace("MIM:", "OMIM:") for xref in split_values(xrefs)]
                + [f"NCBITaxon:{taxon}"],
                types=split_values(kind),
            )


def read_taxonomy(files: Sequence[SourceFile], context: Context) -> Iterator[Record]:
    def rows(name: str, width: int) -> Iterator[list[str]]:
        for file in (file for file in files if file.name == name):
            yield from ([field.strip() for field in row] for row in context.rows(file, "|", width + 1))

    if not any(file.name == "names.dmp" for file in files):
        raise ValueError("the names are missing: add the folder or archive that also holds names.dmp")
    for taxon, text, _, kind, *_ in rows("names.dmp", 4):
        if scope := _TAXON_SCOPES.get(kind):
            yield Concept(f"NCBITaxon:{taxon}", [Label(text, "related" if text in _NO_ORGANISMS else scope)])
    for taxon, parent, rank, *_ in rows("nodes.dmp", 3):
        yield Addition(f"NCBITaxon:{taxon}", types=[rank])
        if parent != taxon:
            yield f"NCBITaxon:{taxon}", "is_a", f"NCBITaxon:{parent}"
    for former, taxon, *_ in rows("merged.dmp", 2):
        yield Addition(f"NCBITaxon:{taxon}", former_ids=[f"NCBITaxon:{former}"])


def _gene_labels(symbol: str, name: str, aliases: Iterable[str], other_names: Iterable[str]) -> list[Label]:
    """In running text, `P` and `II` are hardly ever the genes that once had those symbols."""
    return [
        Label(symbol, cased=True),
        Label(name, "exact"),
        *(Label(alias, "unscoped" if len(alias) > 2 else "related", cased=True) for alias in aliases),
        *(Label(text, "unscoped") for text in other_names),
    ]

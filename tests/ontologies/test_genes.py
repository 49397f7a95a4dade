import tarfile

from ontorim.ontologies.concept import Label

GENE_INFO = (
    "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tchromosome\tmap_location\tdescription\ttype_of_gene\t"
    "Symbol_from_nomenclature_authority\tFull_name_from_nomenclature_authority\tNomenclature_status\t"
    "Other_designations\tModification_date\tFeature_type\n"
    "9606\t7157\tTP53\t-\tP53|LF\tMIM:191170|HGNC:HGNC:11998\t17\t17p\ttumor protein p53\tprotein-coding\tTP53\t"
    "tumor protein p53\tO\tantigen NY-CO-13\t2026\t-\n"
    "10090\t22059\tTrp53\t-\t-\t-\t11\t-\t-\tprotein-coding\t-\t-\t-\t-\t2026\t-\n"
    "9606\t1\tNEWENTRY\t-\t-\t-\t-\t-\tRecord to support submission\tother\t-\t-\t-\t-\t2026\t-\n"
)


def test_gene_info(build, write):
    path = write("Homo_sapiens.gene_info", GENE_INFO)
    human, mouse = build(path)
    assert [label[:2] for label in human.labels] == [
        ("TP53", "name"),
        ("tumor protein p53", "exact"),
        ("P53", "unscoped"),
        ("antigen NY-CO-13", "unscoped"),
        ("LF", "related"),
    ]
    assert (human.id, human.xrefs) == ("NCBIGene:7157", ["OMIM:191170", "HGNC:11998", "NCBITaxon:9606"])
    assert list(build(path, taxa=["10090"])) == [mouse]
    assert mouse.labels == [Label("Trp53", cased=True)]


def test_the_taxonomy_dump(build, write, tmp_path):
    tables = {
        "names.dmp": [
            ("1", "root", "", "scientific name"),
            ("9606", "Homo sapiens Linnaeus, 1758", "", "authority"),
            ("9606", "human", "", "genbank common name"),
            ("9606", "Homo sapiens", "", "scientific name"),
        ],
        "nodes.dmp": [("1", "1", "no rank", ""), ("9606", "1", "species", "HS")],
        "merged.dmp": [("63221", "9606")],
        "readme.txt": [("notes",)],
    }
    with tarfile.open(tmp_path / "taxdump.tar.gz", "w:gz") as archive:
        for name, rows in tables.items():
            archive.add(write(name, "".join("\t|\t".join(row) + "\t|\n" for row in rows)), name)
    store = build(tmp_path / "taxdump.tar.gz")
    root, human = store
    assert (root.labels, root.edges) == ([Label("root", "related")], [])
    assert human.labels == [Label("Homo sapiens"), Label("human", "exact")]
    assert (human.types, human.edges, store.row("NCBITaxon:63221")) == (["species"], [("is_a", root.id)], 1)


def test_hgncs_complete_set(build, write):
    header = "hgnc_id\tsymbol\tname\tlocus_type\tstatus\talias_symbol\talias_name\tentrez_id\n"
    row = 'HGNC:5\tA1BG\talpha-1-B glycoprotein\tRNA, micro\tApproved\t"ABG|GAB"\t"one, two|three"\t1\n'
    (gene,) = build(write("hgnc_complete_set.txt", header + row))
    assert [label.text for label in gene.labels] == [
        "A1BG",
        "alpha-1-B glycoprotein",
        "ABG",
        "GAB",
        "one, two",
        "three",
    ]
    assert (gene.types, gene.xrefs) == (["RNA, micro"], ["NCBIGene:1"])


def test_hgnc_as_a_spreadsheet_saves_it(build, write):
    text = 'My genes;;\r\n\r\nApproved symbol;Alias symbols;HGNC ID\r\nA1BG;"ABG, GAB";HGNC:5\r\n'
    (gene,) = build(write("genes.csv", text))
    assert (gene.id, [label.text for label in gene.labels]) == ("HGNC:5", ["A1BG", "ABG", "GAB"])


def test_real_hgnc(real, build):
    store = build(real / "obo/hgnc.tsv.gz")
    assert (len(store), store.concept("HGNC:25861").id) == (43_837, "HGNC:7945")

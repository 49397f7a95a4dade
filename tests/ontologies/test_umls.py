import gzip
import io
import zipfile

import pytest

from ontorim.ontologies.building import describe
from ontorim.ontologies.concept import Label


def name(cui, language, status, vocabulary, code, text, suppress="N"):
    return f"{cui}|{language}|{status}|L1|PF|S1|Y|A1||M1|{code}|{vocabulary}|PT|{code}|{text}|0|{suppress}|256|\n"


def relation(first, kind, second, label="", vocabulary="MSH", suppress="N"):
    return f"{first}|A1|SCUI|{kind}|{second}|A2|SCUI|{label}|R1||{vocabulary}|{vocabulary}|||{suppress}||\n"


TABLES = {
    "MRCONSO.RRF": name("C01", "SPA", "P", "MSHSPA", "D1", "Neumonía")
    + name("C01", "ENG", "S", "NCI", "C3", '"lung" inflammation')
    + name("C01", "ENG", "P", "MSH", "D1", "Pneumonia")
    + name("C01", "ENG", "S", "NCI", "C3", "old name", "O")
    + name("C01", "FRE", "P", "MSHFRE", "D1", "Pneumonie")
    + name("C02", "ENG", "P", "MSH", "D2", "Lung Diseases")
    + name("C03", "ENG", "P", "RXNORM", "723", "amoxicillin")
    + name("C04", "ENG", "P", "NCI", "C4", "withdrawn", "E"),
    "MRREL.RRF": relation("C01", "PAR", "C02")
    + relation("C01", "RO", "C03", "may_treat", "RXNORM")
    + relation("C01", "PAR", "C03", suppress="O")
    + relation("C01", "PAR", "C04")
    + relation("C01", "SY", "C01")
    + relation("C02", "CHD", "C01")
    + relation("C02", "SIB", "C03"),
    "MRSTY.RRF": "C01|T047|B2.2.1.2.1|Disease or Syndrome|AT1||\nC02|T047|B2.2.1.2.1|Disease or Syndrome|AT2||\n"
    "C03|T195|A1.4.1.1.1.1|Antibiotic|AT3||\n",
    "MRDEF.RRF": "C01|A1|AT1||MSHSPA|Infección.|N||\nC01|A1|AT1||MSH|Infection of the lung.|N||\n",
    "MRCUI.RRF": "C09|2020AA|SY|||C01|Y|\nC08|2020AA|DEL|||||\n",
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


@pytest.fixture
def meta(write):
    write("2026AA/README.txt", "Not a term list\n")
    return [write(f"2026AA/META/{table}", text) for table, text in TABLES.items()][-1].parent.parent


def test_the_metathesaurus(build, meta):
    store = build(meta)
    pneumonia, _, amoxicillin = store
    assert pneumonia.labels == [
        Label("Pneumonia"),
        Label("Neumonía", "name", "es"),
        Label('"lung" inflammation', "exact"),
    ]
    assert (pneumonia.definition, pneumonia.types) == ("Infection of the lung.", ["Disease or Syndrome"])
    assert (pneumonia.edges, amoxicillin.edges) == ([("is_a", "UMLS:C02")], [("may_treat", "UMLS:C01")])
    assert (pneumonia.xrefs, pneumonia.former_ids) == (["MESH:D1", "NCIT:C3"], ["UMLS:C09"])
    assert (store.provenance.release, describe(meta).name) == ("2026AA", "umls")


def test_both_kinds_of_release_zip(build, write, meta):
    plain = write("umls.zip", zipped({f"2026AA/META/{table}": text for table, text in TABLES.items()}))
    names, others = TABLES["MRCONSO.RRF"].encode(), dict(list(TABLES.items())[1:])
    parts = {"META/MRCONSO.RRF.ab.gz": gzip.compress(names[150:]), "META/MRCONSO.RRF.aa.gz": gzip.compress(names[:150])}
    rest = {f"META/{table}.gz": gzip.compress(text.replace("\n", "\r\n").encode()) for table, text in others.items()}
    full = write("full.zip", zipped({"2026aa-1-meta.nlm": zipped(parts), "2026aa-2-meta.nlm": zipped(rest)}))
    assert list(build(plain)) == list(build(full)) == list(build(meta))


def test_filters(build, write, meta):
    def labels(*paths, **selection):
        return [label.text for concept in build(meta, *paths, **selection) for label in concept.labels]

    assert labels(languages=["fr"]) == ["Pneumonie"]
    assert labels(vocabularies=["msh"]) == ["Pneumonia", "Lung Diseases"]
    assert labels(types=["t195"]) == labels(types=["antibiotic"]) == ["amoxicillin"]
    assert labels(write("SemGroups.txt", "CHEM|Chemicals & Drugs|T195|Antibiotic\n"), types=["CHEM"]) == ["amoxicillin"]
    with pytest.raises(ValueError, match=r"no type 'CHEM'.*SemGroups\.txt"):
        labels(types=["CHEM"])
    with pytest.raises(ValueError, match="no vocabulary is named MESH; it has MSH, "):
        labels(vocabularies=["MESH"])


def test_a_bad_row_is_reported_and_a_cut_table_refused(build, write, meta):
    write("2026AA/META/MRSTY.RRF", "C01|T047\n" + TABLES["MRSTY.RRF"])
    assert build(meta).provenance.problems == ["MRSTY.RRF, line 1: not 6 fields that each end with '|'"]
    write("2026AA/META/MRCONSO.RRF", TABLES["MRCONSO.RRF"][:-12])
    with pytest.raises(ValueError, match=r"MRCONSO\.RRF: the file seems cut short in line 8"):
        build(meta)
    with pytest.raises(ValueError, match="the names are missing"):
        build(meta / "META/MRREL.RRF")


def test_medgen(build, write):
    tables = {
        "MGCONSO": "#CUI|TS|STT|ISPREF|AUI|SAUI|SCUI|SDUI|SAB|TTY|CODE|STR|SUPPRESS|\n"
        "C01|P|PF|Y|A1||||HPO|PT|HP:0001945|Fever|N|\nCN02|P|PF|Y|A2||||GTR|PT|NOCODE|Odd fever|N|\n",
        "MGDEF": "#CUI|DEF|source|SUPPRESS|\nCN02|Two\n\nlines.|GTR|N|\n",
        "MGREL": "#CUI1|AUI1|STYPE1|REL|CUI2|AUI2|RELA|RUI|SAB|SL|SUPPRESS|\nCN02|A2|AUI|PAR|C01|A1||R1|GTR|GTR|N|\n",
        "MERGED": "#CUI|to_CUI|\nCN09|CN02|\n",
    }
    paths = [write(f"x/{table}.RRF.gz", gzip.compress(text.encode())) for table, text in tables.items()]
    fever, odd = build(*paths)
    assert (fever.id, fever.xrefs, describe(paths[0].parent).name) == ("UMLS:C01", ["HP:0001945"], "medgen")
    assert (odd.id, odd.definition, odd.edges) == ("MEDGEN:CN02", "Two lines.", [("is_a", "UMLS:C01")])
    assert odd.former_ids == ["MEDGEN:CN09"]


def test_the_semantic_network(real, build, records, meta):
    types = [each.types[0] for each in build(real / "umls")]
    assert (types.count("semantic type"), types.count("semantic relation")) == (127, 54)
    edges = [edge for each in records(real / "umls/SRDEF", real / "umls/SRSTR") for edge in each.edges]
    rows = [line.split("|") for line in (real / "umls/SRSTR").read_text().splitlines()]
    assert len(edges) == 597 - sum(row[3] == "B" or not row[2] for row in rows)  # blocked links, and the roots
    assert sum(len(each.edges) for each in records(real / "umls/SRDEF", real / "umls/SRSTRE1")) == 6_217
    assert list(build(meta, real / "umls", types=["DISO"]).ids) == ["UMLS:C01", "UMLS:C02"]
    assert list(build(meta, real / "umls", types=["Chemical"]).ids) == ["UMLS:C03"]  # a broader type

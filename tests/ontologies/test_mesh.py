import pytest

from ontorim.ontologies.concept import Label

DESCRIPTORS = """*NEWRECORD
MH = Neoplasms
PRINT ENTRY = Cancer|T191|NON|NRW|NLM (1999)|abcdef
ENTRY = Tumors
MN = C04
MS = New abnormal growth.
UI = D009369

*NEWRECORD
MH = Lung Tumours
UI = D008175
"""
SUPPLEMENTS = "*NEWRECORD\nNM = odd growth\nSY = OG|EN|NRW\nHM = *Neoplasms/genetics\nRN = 1-22-3\nUI = C000001\n"


def count(store, column):
    return len(store.arrays[f"{column}.concept"])


def comparable(store):
    return {each.id: (each.name, set(each.labels), each.definition, set(each.edges), set(each.xrefs)) for each in store}


def test_ascii_records_are_joined_by_heading(build, write):
    trees = write("mtrees2026.bin", "Neoplasms;C04\r\nLung Tumors;C04.588\r\n")
    store = build(trees, write("c2026.bin", SUPPLEMENTS), write("d2026.bin", DESCRIPTORS))
    neoplasms, lung, odd = map(store.concept, ("MESH:D009369", "MESH:D008175", "MESH:C000001"))
    assert neoplasms.labels == [Label("Neoplasms"), Label("Tumors", "exact"), Label("Cancer", "unscoped")]
    assert (neoplasms.definition, store.provenance.release) == ("New abnormal growth.", "2026")
    assert (lung.edges, lung.types) == ([("is_a", neoplasms.id)], ["Diseases"])
    assert (odd.edges, odd.xrefs) == ([("mapped_to", neoplasms.id)], ["CAS:1-22-3"])
    with pytest.raises(ValueError, match="together with the ASCII descriptors"):
        build(trees)
    with pytest.raises(ValueError, match=r"d\.bin: the file seems cut short"):
        build(write("d.bin", DESCRIPTORS[:-8]))


def test_xml_entities_are_not_expanded(build, write):
    secret = write("secret.txt", "secret")
    record = "<DescriptorUI>D000001</DescriptorUI><DescriptorName><String>a&x;</String></DescriptorName>"
    text = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{secret.as_uri()}">]><DescriptorRecordSet><DescriptorRecord>{record}'
    assert build(write("desc.xml", text + "</DescriptorRecord></DescriptorRecordSet>")).name_of("MESH:D000001") == "a"


def test_xml_and_rdf_give_the_same_records(real, build):
    descriptors, supplements = real / "mesh/desc-samples.xml", real / "mesh/supp-samples.xml"
    store = build(descriptors)
    assert (len(store), count(store, "labels")) == (43, 308)
    assert sum(xref.startswith("MESH.TREE:") for each in store for xref in each.xrefs) == 71
    store = build(supplements)
    assert (len(store), count(store, "labels")) == (19, 70)
    assert sum(edge.relation == "mapped_to" for each in store for edge in each.edges) == 40
    assert comparable(build(descriptors, supplements)) == comparable(build(real / "mesh/samples.nt.gz"))
    with pytest.raises(ValueError, match=r"desc2015-truncated\.xml: line 1001: broken XML, or cut short"):
        build(real / "mesh/desc2015-truncated.xml")


def test_real_ascii_files(real, build, records):
    assert len(build(real / "mesh/q2014.bin.gz")) == 83
    store = build(real / "mesh/d2013-excerpt.bin")
    assert (len(store), count(store, "labels")) == (11, 11 + 31)
    files = real / "mesh/d2014.en_gb.bin.gz", real / "mesh/mtrees2014.bin.gz"
    found = [each for each in records(*files) if not isinstance(each, tuple)]
    assert sum(bool(each.labels) for each in found) == 27_148
    assert sum(len(each.labels[1:]) for each in found) == 218_982
    assert sum(bool(each.definition) for each in found) == 26_143
    # The copy lacks the descriptor Hope, which stands in one row of the tree file.
    assert sum(len(each.xrefs) for each in found) == 55_611 - 1


def test_the_2024_descriptor_table(real, build, records):
    table = real / "mesh/mesh_id_label_mappings.tsv.gz"
    found = [each for each in records(table) if not isinstance(each, tuple)]
    assert (len(found), sum(len(each.labels[1:]) for each in found)) == (30_764, 137_409)
    assert sum(xref.startswith("MESH.TREE:") for each in found for xref in each.xrefs) == 64_457
    assert count(build(table), "edges") == 42_021

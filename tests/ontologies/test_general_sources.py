"""DBpedia and ConceptNet."""

import bz2

import pytest

from ontorim.ontologies.concept import Label
from ontorim.ontologies.graph import Graph

RESOURCE, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
LABEL, TYPE = "<http://www.w3.org/2000/01/rdf-schema#label>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
DUMPS = {
    "labels": f"""# started 2022-12-01T00:00:00Z
<{RESOURCE}Flu> {LABEL} "Flu"@en .
<{RESOURCE}Influenza> {LABEL} "Influenza"@en .
<{RESOURCE}M%C3%A9ni%C3%A8re_(disease)> {LABEL} "M\\u00E9ni\\u00E8re (disease)"@en .
not a triple
""",
    "redirects": f"<{RESOURCE}Flu> <{DBO}wikiPageRedirects> <{RESOURCE}Influenza> .\n",
    "other": f"""<{RESOURCE}Influenza> {TYPE} <{DBO}Disease> .
<{RESOURCE}Influenza> <http://purl.org/dc/terms/subject> <{RESOURCE}Category:Viral_diseases> .
<{RESOURCE}Influenza__Stage__1> {TYPE} <{DBO}Stage> .
<{RESOURCE}Ménière_(disease)> <{DBO}differentialDiagnosis> <{RESOURCE}Flu> .
<http://es.dbpedia.org/resource/Gripe> <http://www.w3.org/2002/07/owl#sameAs> <{RESOURCE}Influenza> .
""",
}


def test_dbpedias_dumps_make_one_source(build, write):
    store = build(*(write(f"{name}.ttl.bz2", bz2.compress(text.encode())) for name, text in DUMPS.items()))
    influenza, meniere, infobox_part = store
    assert not infobox_part.labels
    assert influenza.labels == [Label("Influenza"), Label("Flu", "exact"), Label("Gripe", "exact", "es")]
    assert (influenza.types, influenza.edges) == (["dbo:Disease"], [("in_category", "dbc:Viral_diseases")])
    assert store.concept("dbr:Flu") == influenza
    assert [label.text for label in meniere.labels] == ["Ménière (disease)", "Ménière"]
    assert meniere.edges == [("differentialDiagnosis", "dbr:Influenza")]
    assert (store.provenance.release, store.provenance.general) == ("2022-12-01", True)
    assert store.provenance.problems == ["labels.ttl.bz2, line 5: not a triple"]


def test_a_dump_that_is_cut_short_is_an_error(build, write):
    with pytest.raises(ValueError, match=r"a\.ttl: the file seems cut short in line 5"):
        build(write("a.ttl", DUMPS["other"][:-20]))
    with pytest.raises(ValueError, match=r"a\.ttl\.bz2 is damaged or cut short"):
        build(write("a.ttl.bz2", bz2.compress(DUMPS["other"].encode())[:-20]))


def test_real_dbpedia_files(real, build, records):
    folder = real / "dbpedia/native"
    found = records(folder / "esbm-2015-10-entities.nt")
    assert sum(label.scope == "name" for each in found for label in each.labels) == 125
    assert sum(edge.relation == "in_category" for each in found for edge in each.edges) == 646
    typing_edges = [edge for each in found for edge in each.edges if edge.relation == "type"]  # dbo:type
    assert sum(len(each.types) for each in found) + len(typing_edges) == 2_002
    assert len(build(folder / "lookup-redirects.nt").arrays["former_ids.concept"]) == 68
    assert len(build(folder / "mappingbased-objects_hy-excerpt.ttl").arrays["edges"]) == 781
    assert sum(bool(each.definition) for each in build(folder / "dbpedia_3.4_longabstract_en.nt")) == 22
    store = build(folder / "dbpedia_3.4_instancetype_en.nt")
    assert (len(store.arrays["types"]), store.name_of("dbr:!!!")) == (110, "!!!")
    assert build(folder / "faulty-char-instance-types_lang_ga.ttl.bz2").provenance.skipped_lines == 2


def assertion(relation, start, end):
    return f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{{}}\n"


def test_conceptnet_keeps_english_and_spanish_terms(build, write):
    rows = [
        ("IsA", "/c/en/head_cold/n/wn/state", "/c/en/illness"),
        ("Synonym", "/c/es/catarro/n", "/c/en/head_cold"),
        ("Synonym", "/c/fr/rhume", "/c/en/head_cold"),
        ("Antonym", "/c/en/illness", "/c/en/health"),
        ("ExternalURL", "/c/en/illness", "http://dbpedia.org/resource/Illness"),
    ]
    path = write("assertions-5.7.0.csv", "".join(assertion(*row) for row in rows))
    store = build(path)
    cold, illness, catarro, _ = store
    assert (cold.id, cold.name, cold.types) == ("CN:en/head_cold", "head cold", ["noun"])
    assert (cold.edges, catarro.edges) == ([("is_a", illness.id)], [("synonym", cold.id)])
    assert (catarro.labels[0].language, illness.xrefs) == ("es", ["http://dbpedia.org/resource/Illness"])
    assert len(Graph.of(store.arrays, store.header).relations) == len(store.arrays["edges"]) - 1  # not the antonym
    assert (len(build(path, languages=["fr"])), len(build(path, languages=["all"]))) == (1, 5)


@pytest.mark.parametrize(("year", "edges", "with_spanish"), [(2021, 764, 14), (2017, 1_996, 33)])
def test_real_conceptnet_files(real, records, year, edges, with_spanish):
    found = records(real / f"conceptnet/assertions-{year}.csv", languages=["all"])
    links = [each for each in found if isinstance(each, tuple)]
    links += [(each.id, "", xref) for each in found if not isinstance(each, tuple) for xref in each.xrefs]
    languages = [{origin[:6], target[:6]} for origin, _, target in links]
    assert (len(links), languages.count({"CN:en/"})) == (edges, 96)
    assert sum("CN:es/" in pair for pair in languages) == with_spanish

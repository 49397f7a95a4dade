import gzip
import json

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from ontorim.ontologies.concept import Concept, Edge, Label
from ontorim.ontologies.keys import KeyFinder
from ontorim.ontologies.readers import triples
from ontorim.ontologies.readers.context import Context
from ontorim.ontologies.readers.files import files_in

SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix signs: <http://example.org/signs/> .
signs:scheme a skos:ConceptScheme ; skos:prefLabel "Signs"@en .
signs:1 a skos:Concept ; skos:prefLabel "signo"@es, "sign"@en-GB ; skos:narrower signs:2 ; skos:inScheme signs:scheme .
signs:2 a skos:Concept ; xl:prefLabel signs:label ; skos:altLabel "pyrexia" ; skos:related signs:1 ;
    skos:scopeNote "A note."@en ; skos:definition "Calor."@es, "Heat."@en ;
    skos:exactMatch <http://id.nlm.nih.gov/mesh/D005334> .
signs:label a xl:Label ; xl:literalForm "fever"@en .
"""
SIGNS = [
    Concept("signs:1", [Label("sign"), Label("signo", "name", "es")]),
    Concept(
        "signs:2",
        [Label("fever"), Label("pyrexia", "exact", "")],
        "Heat.",
        [Edge("is_a", "signs:1"), Edge("related", "signs:1")],
        ["MESH:D005334"],
    ),
]


def comparable(concepts):
    return {
        each.id: (each.name, each.definition, each.types, each.obsolete, *map(set, lists))
        for each in concepts
        for lists in [(each.labels, each.edges, each.xrefs, each.former_ids)]
    }


def read(path):
    return list(triples.read_triples(files_in(path, None)[0], Context("x")))


@pytest.mark.parametrize("largest_for_rdflib", [0, 10**6])
@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("a.ttl", "turtle"),
        ("a.owl", "turtle"),
        ("a.rdf", "xml"),
        ("a.xml", "pretty-xml"),
        ("a.nt", "nt"),
        ("a.jsonld", "json-ld"),
    ],
)
def test_skos_in_every_syntax_and_by_either_parser(build, write, monkeypatch, name, syntax, largest_for_rdflib):
    monkeypatch.setattr(triples, "_LARGEST_FOR_RDFLIB", largest_for_rdflib)
    text = rdflib.Graph().parse(data=SKOS).serialize(format=syntax)
    store = build(write(name, "\ufeff" + text))
    assert comparable(store) == comparable(SIGNS)
    assert KeyFinder(store).row("<http://example.org/signs/2>") == store.row("signs:2")
    with pytest.raises(ValueError, match="cut short"):
        build(write(name, text.rstrip()[:-10]))


def test_the_files_of_a_vocabulary_make_one_graph(build, write):
    *rest, label = SKOS.splitlines(keepends=True)
    assert comparable(build(write("a.ttl", "".join(rest)), write("b.ttl", "".join([*rest[:3], label])))) == comparable(
        SIGNS
    )


def test_rdfs_instances_and_namespaces_with_the_same_last_word(build, write):
    store = build(
        write(
            "drugs.ttl",
            """@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
            <http://a.org/terms#1> a rdfs:Class ; rdfs:label "drug" .
            <http://b.org/terms#1> a <http://a.org/terms#1> ; rdfs:label "aspirin" ; rdfs:comment "A drug." .""",
        )
    )
    assert [(each.id, each.name, each.edges) for each in store] == [
        ("terms:1", "drug", []),
        ("terms.1:1", "aspirin", [("instance_of", "terms:1")]),
    ]


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=4, unique=True))
def test_lines_are_read_as_rdflib_writes_them(tmp_path_factory, texts):
    graph, node = rdflib.Graph(), rdflib.URIRef("http://example.org/ñ")
    for text in texts:
        graph.add((node, rdflib.RDFS.label, rdflib.Literal(text, "es")))
    (path := tmp_path_factory.mktemp("rdf") / "a.nt").write_bytes(graph.serialize(format="nt", encoding="utf-8"))
    assert sorted(read(path)) == sorted((str(node), str(rdflib.RDFS.label), text, "es") for text in texts)


def test_expanding_entities_and_remote_contexts_are_refused(build, write, monkeypatch):
    monkeypatch.setattr(triples, "_LARGEST_FOR_RDFLIB", 0)
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    body = f'<rdf:RDF xmlns:rdf="{triples.RDF}"><rdf:Description rdf:about="&e9;"/></rdf:RDF>'
    with pytest.raises(ValueError, match="amplification"):
        build(write("a.rdf", f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "aaaaaaaaaa">{entities}]>{body}'))
    context = write("context.json", json.dumps({"@context": {"label": triples.RDFS + "label"}}))
    with pytest.raises(ValueError, match="remote context"):
        build(write("a.jsonld", json.dumps({"@context": context.as_uri(), "@id": "http://x/1", "label": "a"})))


@pytest.mark.parametrize(("stem", "size"), [("go/go-nucleus", 176), ("obo/TopNodes_DOcancerslim", 58)])
def test_obo_owl_and_json_give_the_same_concepts(real, build, stem, size):
    obo, owl, graphs = (comparable(build(real / f"{stem}.{extension}")) for extension in ("obo", "owl", "json"))
    assert len(obo) == size
    assert obo == owl == graphs


def test_all_204_classes_resolve_and_obsolete_ones_are_marked(real, build):
    store = build(real / "go/go-nucleus.owl")
    classes = rdflib.Graph().parse(real / "go/go-nucleus.owl").subjects(rdflib.RDF.type, rdflib.OWL.Class)
    assert sum(KeyFinder(store).row(iri) is not None for iri in classes if isinstance(iri, rdflib.URIRef)) == 204
    store = build(real / "go/obsoletion_example.json")
    assert (store.concept("X:2").obsolete, store.concept("X:2").edges) == (True, [("replaced_by", "X:1")])
    assert store.concept("Y:2").id == "Y:1"


def test_dbpedias_ontology(real, build):
    store = build(real / "dbpedia/dbo-snapshots.ttl.gz")
    graph = rdflib.Graph().parse(data=gzip.decompress((real / "dbpedia/dbo-snapshots.ttl.gz").read_bytes()))
    assert len(store) == 790
    assert sum(edge.relation == "is_a" for each in store for edge in each.edges) == 813
    assert sum(label.language == "es" for each in store for label in each.labels) == 172
    assert len(set(read(real / "dbpedia/dbo-snapshots.ttl.gz"))) == len(graph) == 34_680
    assert len(build(real / "dbpedia/dbpedia.owl.gz")) == 763


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("mesh/samples.nt.gz", 7_001),
        ("mesh/vocabulary.ttl", 342),
        ("mesh/mesh_subset.nt.gz", 364_263),
        ("dbpedia/native/esbm-2015-10-entities.nt", 4_436),
        ("dbpedia/native/mappingbased-objects_en-excerpt.nt", 155),
        ("dbpedia/native/interlanguage_links_en.tql.bz2", 160),
    ],
)
def test_every_triple_is_read(real, name, size):
    assert len(read(real / name)) == size


def test_spanish_hpo(real, build):
    assert len(build(real / "obo/hp-es.babelon.tsv.gz")) == 19_932
    store = build(real / "obo/hp-es.babelon.tsv.gz", real / "obo/hp.obo.gz")
    assert len(store) == 19_484
    assert store.concept("HP:0001945").labels[:2] == [Label("Fever"), Label("Fiebre", "name", "es")]

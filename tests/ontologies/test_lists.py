"""GATE's lists, edge lists and Babelon tables."""

import pytest

from ontorim.ontologies.catalog import open_source
from ontorim.ontologies.concept import Label


def test_a_gate_gazetteer_is_named_by_its_folder_and_follows_its_lists(write):
    definition = write("annie/lists.def", "drugs.lst:drug:oral:es\r\n\r\nmore/signs.txt:sign\r\n")
    write("annie/drugs.lst", "ácido fólico:atc=B03:kind=x\r\n")
    write("annie/mapping.def", "drugs.lst:http://example.org/x.owl:Drug\n")
    write("annie/more/signs.txt", "ratio 1:2\n")
    store = open_source(definition)
    acid, ratio = store
    assert (store.name, acid.id, acid.types) == ("annie", "annie:drugs/ácido_fólico", ["drug", "drug:oral"])
    assert (acid.labels, ratio.labels) == ([Label("ácido fólico", "name", "es")], [Label("ratio 1:2", "name", "")])
    write("annie/drugs.lst", "aspirin\nibuprofen\n")
    assert len(open_source(definition)) == len(open_source(definition.parent)) == 3


def test_a_list_outside_the_folder_is_not_read(write):
    write("private.lst", "secret\n")
    with pytest.raises(ValueError, match=r"lists\.def: line 1: there is no list '\.\./private\.lst'"):
        open_source(write("annie/lists.def", "../private.lst:x\n"))


def test_annie(real, records):
    assert len(records(real / "gate.tar.xz")) == 80_766


@pytest.mark.parametrize(
    "text",
    [
        "source,relation,target\nX:2,is_a,X:1\nX:2,part of,Y:1\n",
        "\ufeffMy edges;;\r\n\r\nPredicate;Subject ID;Object ID\r\nrdfs:subClassOf;X:2;X:1\r\n;;\r\npart_of;X:2;Y:1",
        "child\tparent\ttype\nX:2\tX:1\t\nX:2\tY:1\tpart_of\n",
    ],
)
def test_edge_lists_as_people_save_them(build, write, text):
    store = build(write("edges.csv", text), write("terms.csv", "id,label,source,parent\nX:1,organ\nX:2,heart\n"))
    assert [(each.name, each.edges) for each in store] == [
        ("organ", []),
        ("heart", [("is_a", "X:1"), ("part_of", "Y:1")]),
    ]


def test_an_edge_list_of_names_stands_alone(build, write):
    store = build(write("edges.csv", "from,to\nheart attack,disease\n"))
    assert [(each.id, each.name) for each in store] == [("x:heart_attack", "heart attack"), ("x:disease", "disease")]
    with pytest.raises(ValueError, match=r"edges\.csv: line 3 lacks the start"):
        build(write("edges.csv", "from,to\na,b\n,c\n"))


def test_an_edge_names_its_ends_in_any_way(build, write):
    terms = write("terms.csv", "id,label\nHP:1,Sign\nHP:2,Fever\nHP:3,Cold\nHP:4,cold\n")
    rows = "e1,hp:2,a,SIGN\ne2,http://purl.obolibrary.org/obo/HP_2,b,HP_1\ne3,HP:9,c,HP:1\n"
    store = build(terms, write("edges.csv", "id,subject,predicate,object\n" + rows))
    assert (len(store), store.concept("HP:2").edges) == (4, [("a", "HP:1"), ("b", "HP:1")])
    assert store.provenance.problems == ["edges.csv, line 4: no other file names a concept HP:9"]
    with pytest.raises(ValueError, match="line 2: several concepts are called 'cold'"):
        build(terms, write("edges.csv", "child,parent\ncold,sign\n"))


@pytest.mark.parametrize(
    "text",
    [
        "id,description,parent\n1,fever,2\n2,head,\n3,child,2\n",
        "label,synonyms,parent\nfever,pyrexia,sign\nhead,caput,body\nchild,kid,parent\n",
        "HGNC ID\tSymbol\tlabel\n1\tA\tfever\n2\tB\thead\n3\tC\tchild\n",
    ],
)
def test_a_term_list_is_taken_for_no_other_table(build, write, text):
    assert [each.name for each in build(write("terms.csv", text))] == ["fever", "head", "child"]


def test_a_folder_is_read_whole_but_for_its_notes(build, write):
    for name in ("changes_in_vision.csv", "licensed.txt", "README.txt", "LICENSE-data.txt"):
        write(f"mine/{name}", f"{name}\n")
    store = build(write("mine/x.obo", "[Term]\nid: X:1\nname: x\n").parent)
    assert [each.name for each in store] == ["changes_in_vision.csv", "licensed.txt", "x"]


def test_babelon_columns_come_in_any_order(build, write):
    table = (
        "Subject_ID;translation_status;TRANSLATION_VALUE;predicate_id;Translation_Language\r\n"
        "X:1;OFFICIAL;fiebre;rdfs:label;es\r\nX:1;OFFICIAL;pirexia;oboInOwl:hasExactSynonym;ES\r\n"
        "X:1;NOT_TRANSLATED;fever;rdfs:label;es\r\n"
    )
    (fever,) = build(write("es.csv", table), write("x.obo", "[Term]\nid: X:1\nname: fever\n"))
    assert fever.labels == [Label("fever"), Label("fiebre", "name", "es"), Label("pirexia", "exact", "es")]

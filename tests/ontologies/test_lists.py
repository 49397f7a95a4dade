"""GATE's lists, edge lists and Babelon tables."""

import pytest

from ontorim.ontologies.catalog import open_source
from ontorim.ontologies.concept import Label


def test_a_gate_gazetteer_is_named_by_its_folder_and_follows_its_lists(write):
    definition = write("annie/lists.def", "drugs.lst:drug:oral:es\r\n\r\nmore/signs.txt:sign\r\n")
    write("annie/drugs.lst", "ácido fólico:atc=B03:kind=x\r\n")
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
    with pytest.raises(ValueError, match=r"edges\.csv: line 3 lacks one end"):
        build(write("edges.csv", "from,to\na,b\nc,\n"))


def test_babelon_columns_come_in_any_order(build, write):
    table = (
        "Subject_ID;translation_status;translation_value;predicate_id;translation_language\r\n"
        "X:1;OFFICIAL;fiebre;rdfs:label;es\r\nX:1;OFFICIAL;pirexia;oboInOwl:hasExactSynonym;ES\r\n"
        "X:1;NOT_TRANSLATED;fever;rdfs:label;es\r\n"
    )
    (fever,) = build(write("es.csv", table), write("x.obo", "[Term]\nid: X:1\nname: fever\n"))
    assert fever.labels == [Label("fever"), Label("fiebre", "name", "es"), Label("pirexia", "exact", "es")]

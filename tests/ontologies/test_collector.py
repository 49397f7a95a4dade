import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontorim.ontologies import collector
from ontorim.ontologies.compiler import to_columns, write_store
from ontorim.ontologies.concept import MERGED_INTO, SCOPES, Addition, Concept, Edge, Label, Provenance
from ontorim.ontologies.store import Store

ids = st.sampled_from([f"X:{number}" for number in range(6)])
words = st.sampled_from(["a", "b", "ñ"])
parts = (
    ids,
    st.lists(st.builds(Label, words, st.sampled_from(SCOPES[1:4]), st.sampled_from(["en", "es"])), max_size=3),
    words | st.just(""),
    st.lists(st.builds(Edge, words, ids), max_size=3),
    st.lists(words, max_size=2),
    st.lists(words, max_size=2),
)
any_record = st.builds(Concept, *parts) | st.builds(Addition, *parts) | st.tuples(ids, words, ids)


def compiled(folder, records, provenance=None):
    write_store(*to_columns(records, provenance or Provenance()), folder / "x.store")
    return Store(folder / "x.store", "x")


def plainly_merged(records):
    merged = {record.id: Concept(record.id) for record in records if type(record) is Concept}
    for record in records:
        if isinstance(record, tuple):
            if record[0] in merged and record[2] in merged:
                merged[record[0]].edges.append(Edge(*record[1:]))
        elif concept := merged.get(record.id):
            concept.definition = concept.definition or record.definition
            for name in ("labels", "edges", "xrefs", "types"):
                getattr(concept, name).extend(getattr(record, name))
    for concept in merged.values():
        labels = {}
        for label in sorted(concept.labels, key=lambda label: SCOPES.index(label.scope)):
            labels.setdefault((label.text, label.language), label)
        concept.labels = list(labels.values())
        for name in ("edges", "xrefs", "types"):
            setattr(concept, name, list(dict.fromkeys(getattr(concept, name))))
    return list(merged.values())


@given(st.lists(any_record, max_size=12))
def test_records_in_any_order_merge_as_they_would_in_a_dictionary(tmp_path_factory, records):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collector, "_CHUNK", 3)
        assert list(compiled(tmp_path_factory.mktemp("store"), records)) == plainly_merged(records)


def test_merged_concepts_lend_their_names_and_ids_and_cycles_stay_apart(tmp_path):
    def named(number, *edges):
        return Concept(f"X:{number}", [Label(f"name {number}")], edges=[Edge(*edge) for edge in edges])

    chain = [named(1, (MERGED_INTO, "X:2")), named(2, (MERGED_INTO, "X:3")), named(3), named(4, ("is_a", "X:1"))]
    cycle = [named(5, (MERGED_INTO, "X:6")), named(6, (MERGED_INTO, "X:7")), named(7, (MERGED_INTO, "X:5"))]
    store = compiled(tmp_path, chain + cycle)
    assert list(store.ids) == ["X:3", "X:4", "X:5", "X:6", "X:7"]
    assert store.concept("X:1").labels == [Label("name 3"), Label("name 1", "exact"), Label("name 2", "exact")]
    assert (store.concept("X:3").edges, store.concept("X:4").edges) == ([], [("is_a", "X:3")])


def test_an_addition_finds_its_concept_by_a_former_id_or_is_counted(tmp_path):
    additions = [Addition("X:9", [Label("fiebre", "name", "es")]), Addition("X:8", [Label("tos", "name", "es")])]
    store = compiled(tmp_path, [*additions, Concept("X:1", [Label("fever")], former_ids=["X:9"])])
    assert [label.text for concept in store for label in concept.labels] == ["fever", "fiebre"]
    assert store.provenance.stray_labels == 1


def test_too_many_ids_are_refused(monkeypatch):
    monkeypatch.setattr(collector, "MOST_IDS", 3)
    with pytest.raises(ValueError, match="up to 3 ids"):
        to_columns((Concept(f"X:{number}") for number in range(10**9)), Provenance())

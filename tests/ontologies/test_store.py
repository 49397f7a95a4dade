import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontorim.ontologies import arrays, bundles, catalog
from ontorim.ontologies.compiler import to_columns, write_store
from ontorim.ontologies.concept import Concept, Edge, Label, Provenance
from ontorim.ontologies.store import Store
from ontorim.recipes.sources import read_sources

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8)
ids = st.from_regex(r"[Xx]:[0-9ñ]{1,2}", fullmatch=True)
concepts = st.builds(
    Concept,
    ids,
    st.lists(st.builds(Label, texts, st.just("exact"), st.sampled_from(["en", "es"])), max_size=3, unique=True),
    texts | st.just(""),
    st.lists(st.builds(Edge, st.sampled_from(["is_a", "part_of"]), ids), max_size=3, unique=True),
    st.lists(texts, max_size=2, unique=True),
    st.lists(texts, max_size=2, unique=True),
)


def compiled(folder, rows):
    write_store(*to_columns(rows, Provenance()), folder / "x.store")
    return Store(folder / "x.store", "x")


@given(st.lists(concepts, min_size=1, max_size=8, unique_by=lambda concept: concept.id))
def test_concepts_come_back_as_they_went_in_even_with_cycles(tmp_path_factory, rows):
    store = compiled(tmp_path_factory.mktemp("store"), rows)
    assert list(store) == rows == [store.concept(concept.id) for concept in rows]
    assert np.allclose(np.linalg.norm(store.vectors / 127, axis=1), 1, atol=0.05)


def test_former_ids_and_other_letter_case_resolve(tmp_path):
    store = compiled(tmp_path, [Concept("X:1", obsolete=True), Concept("X:2", former_ids=["X:1", "X:3"])])
    assert [store.row(wanted) for wanted in ("X:1", "x:3", "X:2", "X:4")] == [1, 1, 1, None]
    assert pickle.loads(pickle.dumps(store)).digest == store.digest


def test_a_store_of_format_1_opens():
    store = Store(Path(__file__).parent / "format-1.store", "demo")
    assert store.concept("DEMO:2").edges == [("is_a", "DEMO:1")]
    assert store.name_of("DEMO:2") == "hemodialysis"


def test_a_newer_or_damaged_store_is_refused(write):
    with pytest.raises(ValueError, match="needs a newer Ontorim"):
        Store(write("new.store", arrays.pack({}, {"format": 99})), "new")
    with pytest.raises(ValueError, match="is damaged"):
        Store(write("cut.store", (Path(__file__).parent / "format-1.store").read_bytes()[:-40]), "cut")


def test_vectors_follow_the_graph_and_survive_a_new_release(tmp_path):
    def tree(size):
        return [Concept(f"X:{n}", edges=[Edge("is_a", f"X:{n // 4}")] if n > 3 else []) for n in range(1, size)]

    old = compiled(tmp_path, tree(200)).vectors / 127
    new = compiled(tmp_path, tree(250)[::-1]).vectors[::-1] / 127
    assert (old * new[: len(old)]).sum(1).min() > 0.95
    siblings, strangers = old[99] @ old[100], old[99] @ old[160]
    assert siblings > 0.6 > 0.4 > strangers


def test_an_edited_file_is_compiled_again_and_a_failed_add_keeps_the_old_source(write):
    assert len(catalog.add_source(write("mine.csv", "fever\n"))) == 1
    assert len(catalog.open_source(write("mine.csv", "fever\nrash\n"))) == 2
    with pytest.raises(ValueError, match="no named concept"):
        catalog.add_source(write("mine.csv", ""))
    assert len(catalog.open_source("MINE")) == 1
    catalog.remove_source("mine")
    with pytest.raises(ValueError, match="neither a file nor a known source"):
        catalog.open_source("mine")


def test_bundled_sources_are_whole():
    sizes = {name: len(catalog.open_source(name)) for name in catalog.BUNDLED}
    assert sizes == {"mesh": 30_764 + 323_304, "go": 47_261, "mondo": 23_964, "hgnc": 43_837, "wordnet": 117_659}
    breast = catalog.open_source("mesh").concept("MESH:D001943")
    assert Label("breast cancer", "exact", origin="doid") in breast.labels
    assert Edge("is_a", "MESH:D001941") in breast.edges


def test_the_recipe_builds_the_bundled_sources(data):
    for name, source in read_sources(data / "ontologies").items():
        built, header = to_columns(*source)
        bundled, bundled_header = bundles.read_bundle(bundles.FOLDER / f"{name}.xz")
        assert header["provenance"] == bundled_header["provenance"]
        assert all(np.array_equal(built[column], bundled[column]) for column in built)
        assert not bundled["definitions"].any()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontorim.ontologies.bundles import open_bundled
from ontorim.ontologies.compiler import to_columns, write_store
from ontorim.ontologies.concept import Concept, Edge, Label, Provenance
from ontorim.ontologies.restriction import restricted
from ontorim.ontologies.selection import Selection
from ontorim.ontologies.store import Store


def part(store, folder, **selection):
    write_store(*restricted(store, Selection(**selection)), folder / "part.store")
    return Store(folder / "part.store", "part")


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["is_a", "near"]), st.integers(0, 9)), unique=True), min_size=1, max_size=8
    )
)
def test_a_branch_is_its_root_and_all_below_it_unchanged(tmp_path_factory, graph):
    concepts = [
        Concept(
            f"X:{n}",
            [Label(f"name {n}")],
            f"about {n}",
            [Edge(name, f"X:{to}") for name, to in edges],
            [f"Y:{n}"],
            [f"t{n}"],
        )
        for n, edges in enumerate(graph)
    ]
    wanted = {"X:0"}
    for _ in concepts:
        wanted |= {each.id for each in concepts if any(("is_a", root) in each.edges for root in wanted)}
    folder = tmp_path_factory.mktemp("store")
    write_store(*to_columns(concepts, Provenance()), folder / "x.store")
    branch = part(whole := Store(folder / "x.store", "x"), folder, branches=["X:0"])
    assert list(branch) == [each for each in concepts if each.id in wanted]
    assert np.array_equal(branch.vectors, whole.vectors[[whole.row(each) for each in branch.ids]])


def test_meshs_diseases_by_letter_type_tree_number_and_id(tmp_path):
    mesh = open_bundled("mesh")
    diseases = set(part(mesh, tmp_path, branches=["C"]).ids)
    assert diseases == set(part(mesh, tmp_path, types=["diseases"]).ids)
    diabetes, rare_syndrome, metformin = "MESH:D003924", "MESH:C535331", "MESH:D008687"
    assert [each in diseases for each in (diabetes, rare_syndrome, metformin)] == [True, True, False]
    for root in ("c19.246", "D003920", "MESH:D003920"):
        store = part(mesh, tmp_path, branches=[root])
        assert store.row(diabetes) is not None
        assert len(store) < 500
    assert store.provenance.restriction == "branches MESH:D003920"


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"branches": ["GO:1"]}, "go has no concept or tree number 'GO:1'"),
        ({"types": ["process"]}, "no type 'process'; it has biological_process; cellular_component"),
        ({"branches": ["GO:0008150"], "types": ["cellular component"]}, "no named concept of go has"),
        ({"languages": ["es"]}, "no named concept of go has languages es"),
    ],
)
def test_an_empty_selection_is_an_error(selection, message):
    with pytest.raises(ValueError, match=message):
        restricted(open_bundled("go"), Selection(**selection))

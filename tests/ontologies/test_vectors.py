import gzip
from collections import Counter

import numpy as np
import pytest

from ontorim.ontologies.bundles import open_bundled
from ontorim.ontologies.graph import Graph
from ontorim.ontologies.vectors import walks
from ontorim.ontologies.vectors.published import import_vectors
from ontorim.ontologies.vectors.scaling import unit
from ontorim.ontologies.vectors.settings import WalkSettings

VECTORS = np.array([[0.5, -1.25, 2], [3, 0.25, -1]])
TERMS = "id,label,parent\nGO:0000001,a\nGO:0000002,b\nGO:0000003,c,GO:0000002\nGO:0000004,d\n"


def graph_of(store):
    return Graph.of(store.arrays, store.header)


def drawn(graph, start, *, directed, steps, p=1.0, q=1.0):
    walker = (*walks._adjacency(graph, directed=directed), steps, 1 / p, 1 / q)
    tokens, state = np.zeros(2 * steps + 1, np.int32), np.zeros(1, np.uint64)
    return Counter(tuple(tokens[: walks.draw_walk(tokens, start, walker, state)].tolist()) for _ in range(20_000))


def test_rdf2vec_walks_follow_edges_and_name_their_relations(build, write):
    graph = graph_of(build(write("e.csv", "from,relation,to\na,r,b\nb,s,c\na,s,c\nd,r,a\n")))
    names = [*(name[2:] for name in graph.ids), *graph.relation_names]
    assert {"".join(names[token] for token in walk) for walk in drawn(graph, 0, directed=True, steps=4)} == {
        "arbsc",
        "asc",
    }


def test_node2vec_walks_have_the_papers_bias(build, write):
    graph = graph_of(build(write("e.csv", "from,to\na,b\nb,c\nc,a\nb,d\n")))
    found = drawn(graph, 0, directed=False, steps=2, p=0.5, q=4)
    back, near, far = (found[0, 1, node] for node in (0, 2, 3))
    assert np.allclose(np.array([back, near, far]) / (back + near + far), np.array([2, 1, 0.25]) / 3.25, atol=0.02)


@pytest.mark.parametrize("method", ["rdf2vec", "node2vec"])
def test_learned_vectors_tell_branches_apart_and_repeat_on_one_thread(build, write, method):
    rows = "".join(f"X:{n},n{n},{f'X:{n // 4}' if n > 3 else ''}\n" for n in range(1, 256))
    graph = graph_of(build(write("tree.csv", "id,label,parent\n" + rows)))
    settings = WalkSettings.of(method, "mesh", workers=1)
    vectors = walks.learn_vectors(graph, settings)
    assert vectors.shape == (255, 64)
    leaves = vectors[63:].astype(np.float32)
    nearest = (leaves @ leaves.T - 1e6 * np.eye(192)).argmax(1)
    assert np.mean(nearest // 16 == np.arange(192) // 16) > 0.95
    assert np.array_equal(vectors, walks.learn_vectors(graph, settings))


def lines(keys, separator=" ", end="\n"):
    return "".join(separator.join([key, *map(str, row)]) + end for key, row in zip(keys, VECTORS, strict=True))


CURIES = ["GO:0000001", "GO:0000002"]
BINARY = [key.encode() + b" " + row.astype("<f4").tobytes() for key, row in zip(CURIES, VECTORS, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        "2 3\n" + lines(CURIES, end=" \n"),
        lines(["<http://purl.obolibrary.org/obo/GO_0000001>", "go_0000002"]),
        b"2 3\n" + b"".join(BINARY),
        b"2 3\n" + b"\n".join(BINARY) + b"\n",
        '"","V1","V2","V3"\n' + lines(['"0000001"', '"0000002"'], ","),
        "id,0,1,2\n" + lines(CURIES, ","),
        "\ufeffMy vectors\r\n\r\n" + lines(CURIES, ";", "\r\n").replace(".", ","),
        lines(CURIES, "\t"),
    ],
)
def test_every_layout_and_kind_of_key_gives_the_same_vectors(build, write, content):
    vectors, coverage = import_vectors(build(write("go.csv", TERMS)), write("vectors", content))
    assert np.allclose(vectors / 127, [*unit(VECTORS), unit(VECTORS)[1], [0, 0, 0]], atol=0.01)
    assert str(coverage).startswith("2 of 4 concepts (50.0%) are in the file; 1 more take their ancestors'")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 3\n" + lines(CURIES), "promises 3 vectors but has 2"),
        (b"2 3\n" + b"".join(BINARY)[:-2], "promises 2 vectors but has 1"),
        (lines(CURIES) + "GO:0000003 1.0\n", "line 3: 1 numbers, where 3 are needed"),
        (lines(CURIES) + "GO:0000003 1.0 nan 2\n", "line 3: a number is not finite"),
        ("GO:0000003,1.0,n/a,2\n" + lines(CURIES, ","), "line 1: could not convert .*n/a"),
        ("GO:0000003,1.0,,2\n" + lines(CURIES, ","), "line 1: could not convert"),
        (lines(["7", "8"]), "the first is '7', an id is 'GO:0000001', and a --mapping file"),
        (b"\x80\x04\x95pickled", "could run code"),
    ],
)
def test_unusable_vectors_are_refused(build, write, content, message):
    with pytest.raises(ValueError, match=message):
        import_vectors(build(write("go.csv", TERMS)), write("vectors", content))


def test_a_mapping_that_could_be_read_in_two_ways_needs_a_header(build, write):
    store, file = build(write("go.csv", TERMS)), write("vectors", lines(["0", "1"]))
    rows = "0,1,GO:0000001\n1,0,GO:0000002\n"
    vectors, _ = import_vectors(store, file, write("mapping.csv", "n,Key,concept\n" + rows))
    assert np.allclose(vectors[:2] / 127, unit(VECTORS)[::-1], atol=0.01)
    with pytest.raises(ValueError, match="may hold the vectors' keys; head the right one 'key'"):
        import_vectors(store, file, write("mapping.csv", rows))


def test_published_files(real, build, write):
    folder, go = real / "vectors", open_bundled("go")
    mapping = folder / "go2vec-term-id-cellular-component.txt"
    vectors, coverage = import_vectors(go, folder / "go2vec-term-graph-cellular-component-100d.emb.gz", mapping)
    assert (vectors.shape[1], coverage.keys, coverage.unknown) == (100, 4_191, 0)
    with gzip.open(folder / "go2vec-term-graph-cellular-component-100d.emb.gz", "rt") as file:
        (first,) = (np.array(line.split()[1:], float) for line in file if line.startswith("1 "))
    assert np.allclose(vectors[go.row("GO:0000015")] / 127, unit(first[None]), atol=0.01)

    dbpedia = build(write("a.csv", "id,label\ndbr:Institute_of_Gerontology,x\n"))
    vectors, coverage = import_vectors(dbpedia, folder / "kgvec2go-dbpedia-sample.w2v")
    assert (vectors.shape, coverage.keys, coverage.covered) == ((1, 200), 20, 1)
    conceptnet = build(write("a.csv", "id,label\nCN:af/1_konings,x\nCN:en/##,y\n"))
    for name, row in (("numberbatch-excerpt.txt", 0), ("numberbatch-en-excerpt.txt", 1)):
        assert import_vectors(conceptnet, folder / name)[0].any(axis=1).nonzero()[0].tolist() == [row]

import gzip
from collections import Counter

import pytest

from ontorim.ontologies.catalog import open_source
from ontorim.ontologies.concept import Concept, Edge, Label

OBO = r"""format-version: 1.2
! a comment in the header
data-version: 2026-01-01

[Term]
id: X:1
name: organ ! a remark
namespace: anatomy
def: "A \"part\" of the body." [Rhea: 1]
alt_id: X:9

[Term]
id: X:2
synonym: "the "pump" organ" EXACT layperson [X:ref "quoted"] {source="me"}
name: heart {comment="x"}
synonym: "cardiac" RELATED []
xref: MESH: D006321 "Heart"
is_a: X:1 {inferred="true"} ! organ
relationship: part_of X:7 ! body
this line is broken

[Term]
id: X:3
name: obsolete thing
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_reads_every_field_and_reports_the_bad_line(write, caplog, line_end):
    store = open_source(write("x.obo", "\ufeff" + OBO.replace("\n", line_end)))
    assert list(store) == [
        Concept("X:1", [Label("organ")], 'A "part" of the body.', types=["anatomy"], former_ids=["X:9"]),
        Concept(
            "X:2",
            [Label("heart"), Label('the "pump" organ', "exact"), Label("cardiac", "related")],
            edges=[Edge("is_a", "X:1"), Edge("part_of", "X:7")],
            xrefs=["MESH:D006321"],
        ),
        Concept("X:3", [Label("obsolete thing")], obsolete=True),
    ]
    assert (store.name, store.provenance.release, store.provenance.skipped_lines) == ("x", "2026-01-01", 1)
    assert "line 20" in caplog.text


def test_an_undecodable_line_costs_only_itself(write):
    store = open_source(write("x.obo", b'[Term]\nid: X:1\nname: fever\nsynonym: "f\xe9ver" EXACT []\n'))
    assert store.concept("X:1").labels == [Label("fever")]
    assert store.provenance.problems == ["line 4: not UTF-8"]


def test_a_download_cut_short_is_an_error(write):
    with pytest.raises(ValueError, match=r"x\.obo\.gz is damaged or cut short"):
        open_source(write("x.obo.gz", gzip.compress(OBO.encode())[:-30]))
    with pytest.raises(ValueError, match="cut short in line 7"):
        open_source(write("x.obo", OBO[: OBO.index("organ") + 3]))


def test_a_file_without_terms_is_an_error(write):
    with pytest.raises(ValueError, match="holds no named concept; line 1"):
        open_source(write("x.obo", "<html>Not found</html>"))


@pytest.mark.parametrize(
    ("file", "terms", "obsolete", "parents"),
    [
        ("go/go-basic.obo.gz", 47_261, 3_472, 70_759),
        ("obo/hp.obo.gz", 19_484, 450, 23_392),
        ("obo/doid.obo.gz", 13_982, 2_481, 15_995),
        ("obo/CL.obo.zip", 2_164, 96, 2_869),
        ("obo/OntoBiotope_BioNLP-ST-2019.obo", 3_602, 0, 3_986),
    ],
)
def test_real_releases_have_their_published_counts(data, file, terms, obsolete, parents):
    store = open_source(data / "ontologies" / file)
    concepts = list(store)
    relations = Counter(edge.relation for concept in concepts for edge in concept.edges)
    assert (len(concepts), sum(each.obsolete for each in concepts), relations["is_a"]) == (terms, obsolete, parents)
    assert store.provenance.skipped_lines == 0

import csv

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

import ontorim
from ontorim.components.gazetteer.component import Gazetteer
from ontorim.components.gazetteer.lookup import Rules
from ontorim.ontologies import label_index


@pytest.fixture
def matches(tmp_path):
    """Matches a text against labels whose ids are their positions."""

    def run(labels, text, language="en"):
        with (path := tmp_path / "terms.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "label"), *((f"X:{n}", label) for n, label in enumerate(labels))])
        doc = ontorim.load(language, ontologies=[path], model=False)(text)
        assert doc.text == text
        assert list(doc.spans) == ["terms"]
        return [(span.text, span.start_char, *span._.concepts) for span in doc.spans["terms"]]

    return run


def brute_force(labels, tokens, same_word):
    """Tries every label at every token. A token may hold several words."""
    found, start = [], 0
    while start < len(tokens):
        for end in range(len(tokens), start, -1):
            words = "-".join(tokens[start:end]).split("-")
            ids = {
                f"X:{number}"
                for number, label in enumerate(labels)
                if len(label) == len(words) and all(map(same_word, label, words))
            }
            if ids:
                found.append((start, end, ids))
                start = end - 1
                break
        start += 1
    return found


words = st.sampled_from(["cell", "cells", "Cell", "stem", "rat", "rate", "rates", "7"])


@pytest.mark.parametrize(("plain", "most_heads"), [(False, 100), (True, 100), (False, 0)])
@given(
    labels=st.lists(st.lists(words, min_size=1, max_size=5), min_size=1, max_size=12),
    tokens=st.lists(st.lists(words, min_size=1, max_size=2).map("-".join), max_size=20),
    planted=st.lists(st.tuples(st.integers(0, 11), st.integers(0, 20)), max_size=3),
)
def test_equals_brute_force(tmp_path_factory, plain, most_heads, labels, tokens, planted):
    for label, position in planted:
        tokens[position:position] = labels[label % len(labels)]
    path = tmp_path_factory.mktemp("terms") / "terms.csv"
    path.write_text("id,label\n" + "".join(f"X:{n},{' '.join(label)}\n" for n, label in enumerate(labels)))

    def same_word(first, second):
        first, second = first.lower(), second.lower()
        return first == second or (not plain and (first + "s" == second or first == second + "s"))

    with pytest.MonkeyPatch.context() as patch:  # a source with more heads stays out of the automaton
        patch.setattr(label_index, "MOST_HEADS", most_heads)
        patch.setenv("ONTORIM_HOME", str(path.parent))
        doc = Gazetteer([path], Rules("en", plain=plain))(Doc(spacy.vocab.Vocab(), words=tokens))
    found = [(span.start, span.end, set(span.id_.split())) for span in doc.spans["terms"]]
    assert found == brute_force(labels, tokens, same_word)


@pytest.mark.parametrize(
    ("label", "text", "expected"),
    [
        ("lung cancer", "lung  cancer", ("lung  cancer", 0)),
        ("lung cancer", "of lung\r\n  cancer", ("lung\r\n  cancer", 3)),
        ("lung cancer", "lung\u00a0cancer", ("lung\u00a0cancer", 0)),
        ("fever", "\n fever", ("fever", 2)),
        ("fever", "\ufefffever", ("fever", 1)),
        ("flu", "a\r\nflu", ("flu", 3)),
        ("asthma", "İ asthma", ("asthma", 2)),
        ("flu", "😷 flu", ("flu", 2)),
        ("asthma", "word " * 600 + "asthma", ("asthma", 3000)),
        ("asthma", "a-" * 300 + " asthma", ("asthma", 601)),
        ("WAS", "WAS was low", ("WAS", 0)),
        ("CAT", "The cat had a CAT scan", ("CAT", 14)),
        ("DIABETES", "She has diabetes.", ("diabetes", 8)),
        ("SSRI", "Two SSRIs failed", ("SSRIs", 4)),
        ("TNF-α", "TNF alpha rose", ("TNF alpha", 0)),
        ("TNF-α", "TNF‐alpha rose", ("TNF‐alpha", 0)),
        ("TNF alpha", "TNF-α rose", ("TNF-α", 0)),
        ("TNF alpha", "TNFα rose", ("TNFα", 0)),
        ("IL-2", "IL2 rose", ("IL2", 0)),
        ("Crohn's", "She has Crohn’s.", ("Crohn’s", 8)),
        ("Crohn disease", "Crohn’s disease", ("Crohn’s disease", 0)),
        ("patient", "The patient's leg", ("patient", 4)),
        ("tumor", "Two tumors grew", ("tumors", 4)),
        ("biopsy", "Two biopsies", ("biopsies", 4)),
        ("Neoplasms", "A neoplasm", ("neoplasm", 2)),
        ("cell nucleus", "The cell nuclei", ("cell nuclei", 4)),
        ("Hypertension, Pulmonary", "See Hypertension, Pulmonary.", ("Hypertension, Pulmonary", 4)),
    ],
)
def test_matches(matches, label, text, expected):
    assert matches([label], text) == [(*expected, "X:0")]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("fever", ""),
        ("fever", " \n\t "),
        ("in", "in mice"),
        ("ova", "an oval lesion"),
        ("rat", "the rates rose"),
        ("aid", "AIDS spread"),
        ("AIDS", "hearing aids"),
        ("nas", "Na was 140"),
        ("WAS", "THE PATIENT WAS SEEN"),
        ("Hypertension, Renal", "hypertension, renal and hepatic failure"),
        ("heart attack", "a heart. Attack it"),
        ("heart attack", "the heart\n\nattack"),
        ("Hypertension, Pulmonary", "hypertension, pulmonary edema"),
    ],
)
def test_does_not_match(matches, label, text):
    assert matches([label], text) == []


def test_spanish_accents_and_plurals(matches):
    labels = ["neumonía", "ano", "infección", "con"]
    assert matches(labels, "Un año con neumonia e infecciones", "es") == [
        ("neumonia", 11, "X:0"),
        ("infecciones", 22, "X:2"),
    ]
    assert matches(["año", "ano"], "Un an\u0303o", "es") == [("an\u0303o", 3, "X:0")]


def test_the_leftmost_longest_wins(matches):
    assert matches(["cell", "stem cell niche"], "stem cell") == [("cell", 5, "X:0")]
    assert matches(["heart", "attack rate", "heart attack"], "heart attack rate") == [("heart attack", 0, "X:2")]


def test_every_concept_is_kept_in_a_fixed_order(matches):
    assert matches(["chest pains", "Chest Pain", "chest pain"], "chest pain") == [
        ("chest pain", 0, "X:1", "X:2", "X:0")
    ]


def test_sources_on_the_same_words_keep_their_own_concepts(en):
    doc = en("Ghrelin up-regulated gluconeogenesis in breast cancer.")
    found = {name: {span.text: span._.concepts for span in group} for name, group in doc.spans.items()}
    assert found["go"]["gluconeogenesis"] == ["GO:0006094"]
    assert found["mesh"]["gluconeogenesis"] == ["MESH:D005943"]
    assert found["mesh"]["breast cancer"] == ["MESH:D001943"]
    assert found["mondo"]["breast cancer"] == ["MONDO:0007254"]


def test_the_documents_own_definition_wins(matches):
    text = "CSR needs AID. We studied class-switch recombination (CSR) in CSR mutants."
    found = matches(["CSR", "class switch recombination", "CSR mutant"], text)
    assert [(match[0], match[2]) for match in found] == [
        ("CSR", "X:1"),
        ("class-switch recombination", "X:1"),
        ("CSR", "X:1"),
        ("CSR mutants", "X:2"),
    ]
    assert matches(["CSR"], text) == []
    assert len(matches(["CSR"], "CSR is low.")) == 1


def test_gene_symbols_keep_their_case_and_their_meaning(en):
    doc = en("The impact of IMPACT and breast cancer 1 (BRCA1) was large (P < 0.05).")
    assert [(span.text, span.kb_id_) for span in doc.spans["hgnc"]] == [
        ("IMPACT", "HGNC:20387"),
        ("BRCA1", "HGNC:1100"),
    ]


def test_spanish_text_matches_spanish_and_english_biomedical_labels_only(en, es):
    doc = es("Fiebre con salbutamol, y un dog.")
    assert [span.text for span in doc.spans["wordnet"]] == ["Fiebre"]
    assert "salbutamol" in [span.text for span in doc.spans["mesh"]]
    assert not en("fiebre").spans["wordnet"]


def test_spanish_words_are_not_taken_for_short_english_synonyms(es):
    doc = es("Tras dos meses y un día, la TAC de la zona y la urea eran normales.")
    assert {span.text for name in ("mesh", "go", "mondo", "hgnc") for span in doc.spans[name]} == {"urea"}


def test_no_match_crosses_a_passage(en):
    doc = en(en.tokenizer("A view on the breast cancer is common", [0, 21]))
    assert {"breast", "cancer"} <= {span.text for span in doc.spans["mesh"]}


def test_options_alone_in_a_blank_pipeline(write):
    path = write(
        "x.obo",
        '[Term]\nid: X:1\nname: WAS\nsynonym: "bruise" RELATED []\n\n[Term]\nid: X:2\nname: It\nis_obsolete: true',
    )

    def found(**config):
        nlp = spacy.blank("en")
        nlp.add_pipe("ontorim_gazetteer", config={"sources": [str(path)], **config})
        doc = nlp("It was a bruise")
        return [span.text for span in doc.spans["x"]]

    assert (found(), found(plain=True), found(scopes=["name", "related"])) == ([], ["was"], ["bruise"])
    with pytest.raises(ValueError, match="unknown label scope"):
        found(scopes=["all"])


def test_a_document_of_two_million_characters(matches):
    assert len(matches(["asthma"], "Her asthma was mild. " * 100_000)) == 100_000

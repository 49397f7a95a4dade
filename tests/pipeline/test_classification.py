import json
from dataclasses import replace

import pytest
import spacy
import toy
from spacy.tokens import DocBin

from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.evaluation import evaluate
from ontorim.training.run import Run, train

SMALL = {"sources": [], "hidden_width": 8, "epochs": 3}
BOTH = "A biopsy showed a carcinoma. We thank the nurses. Blood cultures grew bacteria."


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    train("textcat", toy.topics(0, 80), **SMALL).to_disk(folder)
    return folder


def test_any_number_of_labels_with_tuned_thresholds(topics):
    nlp = spacy.load(topics)
    assert evaluate(nlp, toy.topics(1, 30), "textcat").score.summary()["accuracy"] > 0.9
    docs = list(nlp.pipe([BOTH, "", "It rained that day."], n_process=2, batch_size=1))
    assert [sorted(doc._.labels) for doc in docs] == [["cancer", "infection"], [], []]
    assert docs[0].cats == pytest.approx(nlp(BOTH).cats) and docs[1].cats == {"cancer": 0, "infection": 0}
    assert 0.5 not in nlp.get_pipe("ontorim_classifier").trained.rules["thresholds"].values()


def test_the_end_of_a_long_text_counts(topics):
    nlp, opening = spacy.load(topics), "The tumour spread to the lymph nodes. " * 600
    assert nlp(opening)._.labels == ["cancer"]
    assert "infection" in nlp(opening + "Blood cultures grew bacteria. " * 300)._.labels


@pytest.mark.parametrize("name", ["out.jsonl", "out.xml", "out.json"])
def test_labels_reach_the_exports_once(topics, name, cli, write, tmp_path):
    assert cli("annotate", write("a.txt", BOTH), "--pipeline", topics, "-o", tmp_path / name)[0] == 0
    assert cli("annotate", tmp_path / name, "--pipeline", topics, "-o", tmp_path / f"again-{name}")[0] == 0
    [document] = read_documents(find_inputs([tmp_path / f"again-{name}"]))
    assert sorted((each.name, each.score > 0.5) for each in document.labels) == [("cancer", True), ("infection", True)]


def test_yes_or_no_from_a_table_with_named_columns(cli, write, tmp_path):
    def table(name, seed):
        rows = [f"{each.text};{'yes' if 'cancer' in str(each.labels) else 'no'}" for each in toy.topics(seed, 60)]
        return write(name, "\r\n".join(["Note;Onco", *rows]))

    columns, model = ("--text-column", "note", "--label-column", "onco"), tmp_path / "model"
    options = "--no-ontology", "--hidden-width", "8", "--epochs", "3"
    status, _, errors = cli("train", "textcat", "--train", table("train.csv", 0), *columns, "-o", model, *options)
    assert status == 0, errors
    scores = json.loads(cli("evaluate", table("test.csv", 1), *columns, "--pipeline", model, "--json")[1])
    assert min(scores["summary"]["accuracy"], scores["matthews"], scores["auc_ipr"]) > 0.85
    doc = spacy.load(model)(BOTH)
    assert (doc._.labels, sum(doc.cats.values())) == (["yes"], pytest.approx(1))
    wrong = write("wrong.csv", "text,label\nThe melanoma recurred. It rained that day.,no\n")
    assert "1 missed, 1 spurious" in cli("evaluate", wrong, "--pipeline", model, "--errors")[1]


def test_one_kind_of_example_is_refused(cli, write, tmp_path):
    table = write("a.csv", "text,label\nflu,sick\ncold,sick\n")
    assert "at least two kinds" in cli("train", "textcat", "--train", table, "-o", tmp_path / "m", "--no-ontology")[2]


def test_sentences(cli, write, tmp_path):
    nlp = train("textcat", toy.topics(0, 60, "sentence"), **SMALL)
    stored = DocBin(store_user_data=True, docs=[nlp(BOTH.replace(". ", ".\n  "))]).to_bytes()
    [doc] = DocBin().from_bytes(stored).get_docs(nlp.vocab)
    assert [sentence._.labels for sentence in doc.sents] == [["cancer"], [], ["infection"]]
    assert next(doc.sents)._.cats["cancer"] > 0.5
    for level in ("sentence", "document"):
        assert evaluate(nlp, toy.topics(1, 20, level), "textcat").score.overall.f1 > 0.9
    nlp.to_disk(tmp_path / "model")
    cli("annotate", write("a.txt", BOTH), "--pipeline", tmp_path / "model", "-o", tmp_path / "brat")
    assert "\tcancer 0 28\t" in (tmp_path / "brat" / "a.ann").read_text()


def test_tasks_share_one_pass_of_the_encoder(topics, monkeypatch):
    nlp = Run("ner", [toy.entities(0, 20)], chosen=SMALL, start=str(topics)).train()
    text = "We removed the heart from dogs. The melanoma recurred."
    together, windows = nlp(text), []
    encoder = nlp.get_pipe("ontorim_tagger").encoder
    encode = type(encoder)._encode_quantised
    monkeypatch.setattr(type(encoder), "_encode_quantised", lambda *given: windows.append(given) or encode(*given))
    assert [doc.cats for doc in nlp.pipe([text, text])] == [pytest.approx(spacy.load(topics)(text).cats, abs=1e-5)] * 2
    assert (len(windows), together._.labels, together.ents[0].text) == (2 + 1, ["cancer"], "heart")


def test_runs_that_would_lose_a_label_or_never_see_it_absent_are_refused(topics, cli, write, tmp_path):
    cancer, other = (write(f"{name}.csv", f"text,label\nflu,{name}\ncold,{name}\n") for name in ("cancer", "other"))
    command = "train", "textcat", "-o", tmp_path / "m", "--train", cancer
    assert "give all classes' files to one --train" in cli(*command, "--train", other, "--no-ontology")[2]
    assert "would forget infection" in cli(*command, other, "--pipeline", topics)[2]


def test_a_classifier_learns_on_and_takes_labels_in_any_case(topics):
    documents = toy.topics(3, 30)
    for each in documents:
        each.labels = [replace(label, name=label.name.upper()) for label in each.labels]
    nlp = Run("textcat", [documents], chosen={"sources": ["go"], "epochs": 2}, start=str(topics)).train()
    assert sorted(nlp(BOTH)._.labels) == ["cancer", "infection"]

import re
from pathlib import Path

import pytest
import spacy
import toy
from spacy.cli.package import package
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example

import ontorim

GUIDE = Path(__file__).parents[2] / "docs" / "spacy.md"
TEXT = "In the liver, aspirin was raised by lithium."


def references(nlp, documents):
    for document in documents:
        doc = nlp.make_doc(document.text)
        spans = {each.id: doc.char_span(*each.fragments[0], each.label) for each in document.annotations}
        doc.ents = list(spans.values())
        doc._.relations = [(each.label, *(spans[id] for _, id in each.arguments)) for each in document.relations]
        doc.cats = {"harm": float("damaged" in doc.text), "other": float("damaged" not in doc.text)}
        yield doc


def test_spacy_train_and_package_with_the_documented_config(en, write, tmp_path, python):
    spacy.blank("en").add_pipe("ontorim_relations")
    for seed, name in enumerate(("train", "dev")):
        DocBin(store_user_data=True, docs=references(en, toy.relations(seed, 60))).to_disk(tmp_path / f"{name}.spacy")
    config = write("config.cfg", re.search(r"```ini\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1])
    overrides = {f"paths.{name}": str(tmp_path / f"{name}.spacy") for name in ("train", "dev")}
    overrides |= {"training.max_steps": 80, "training.eval_frequency": 80, "training.batcher.size": 100}
    train(config, tmp_path / "out", overrides=overrides)
    meta = spacy.util.load_meta(tmp_path / "out" / "model-last" / "meta.json")
    assert min(meta["performance"][name] for name in ("ents_f", "cats_micro_f", "relations_f")) > 0.9

    (tmp_path / "packages").mkdir()
    package(tmp_path / "out" / "model-last", tmp_path / "packages", name="drugs", version="1.0.0", create_sdist=False)
    built = tmp_path / "packages" / "en_drugs-1.0.0"
    assert any(each.startswith("ontorim") for each in spacy.util.load_meta(built / "meta.json")["requirements"])
    script = f"import en_drugs; doc = en_drugs.load()({TEXT!r}); print(doc._.labels, doc._.relations[0][:3])"
    (built / "en_drugs" / "meta.json").write_bytes((built / "meta.json").read_bytes())  # as its setup.py does
    result = python("-c", script, PYTHONPATH=str(built))
    assert result.stdout.strip() == "['other'] ('raises', lithium, aspirin)", result.stderr


def test_training_another_component_leaves_the_shipped_tagger_alone():
    nlp = ontorim.load("en")
    nlp.add_pipe("textcat")
    examples = [Example.from_dict(nlp.make_doc("flu"), {"cats": {"a": 1.0, "b": 0.0}})]
    before = [(entity.text, entity.label_) for entity in nlp.get_pipe("ontorim_tagger")(nlp.make_doc(TEXT)).ents]
    losses = nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    assert (losses["ontorim_tagger"], [(each.text, each.label_) for each in nlp(TEXT).ents]) == (0, before)


def test_an_untrained_component_says_so():
    nlp = spacy.blank("en")
    nlp.add_pipe("ontorim_classifier")
    with pytest.raises(ValueError, match="ontorim train textcat"):
        nlp("flu")

import json
import random

import pytest
import spacy

from ontorim.components.networks.crf import UNKNOWN
from ontorim.corpora.brat import write_brat
from ontorim.corpora.record import Annotation, Document
from ontorim.evaluation import evaluate
from ontorim.training.examples import gold_tags

ORGANS = ["liver", "left kidney", "heart", "spleen", "small intestine", "lung", "pancreas", "thyroid gland"]
ANIMALS = ["rats", "guinea pigs", "mice", "dogs", "rabbits"]
FRAMES = ["We removed the {0} from {1}.", "In {1}, the {0} was enlarged.", "The {0} of old {1} weighed more."]


def corpus(seed, size):
    generator = random.Random(seed)
    for number in range(size):
        mentions = {"Organ": generator.choice(ORGANS), "Animal": generator.choice(ANIMALS)}
        text = generator.choice(FRAMES).format(*mentions.values())
        spans = [
            Annotation(label, [(text.index(words), text.index(words) + len(words))])
            for label, words in mentions.items()
        ]
        yield Document(str(number), text, annotations=spans)


def test_train_then_evaluate_and_load(cli, write, tmp_path):
    write_brat(corpus(0, 30), tmp_path / "train")
    write_brat(corpus(1, 10), tmp_path / "dev")
    write_brat(corpus(2, 10), tmp_path / "test")
    terms = write("organs.csv", "\n".join(ORGANS))
    options = "--train", tmp_path / "train", "--dev", tmp_path / "dev", "-o", tmp_path / "model", "--ontology", terms
    status, _, errors = cli("train", "ner", *options, "--epochs", "3", "--hidden-width", "16")
    assert status == 0, errors
    assert "is not empty" in cli("train", "ner", *options)[2]
    terms.unlink()

    scores = json.loads(cli("evaluate", tmp_path / "test", "--pipeline", tmp_path / "model", "--json")[1])
    assert (scores["gold"], list(scores["labels"])) == (20, ["Animal", "Organ"])
    assert scores["f1"] > 0.9
    nlp = spacy.load(tmp_path / "model")
    assert nlp.meta["performance"]["f1"] > 0.9
    assert [entity.label_ for entity in nlp("We removed the heart from dogs.").ents] == ["Organ", "Animal"]


def test_mentions_that_tags_cannot_hold_are_counted_and_never_taught_as_outside(en):
    mentions = [[(0, 11)], [(5, 11)], [(16, 20), (31, 37)], [(43, 47)]]
    document = Document(
        "d",
        "lung cancer and skin or breast tumors with antiviral",
        annotations=[Annotation("D", each) for each in mentions],
    )
    tags, unrepresented = gold_tags(document, en.get_pipe("ontorim_tagger").read(en(document.text)), ["D"])
    assert (tags.tolist(), unrepresented) == ([1, 3, 0, UNKNOWN, 0, 0, UNKNOWN, 0, UNKNOWN], 3)


def test_scores_are_exact_by_span_and_label(en):
    gold = [Annotation("Chemical", [(0, 7)]), Annotation("Disease", [(15, 20)]), Annotation("Disease", [(0, 7)])]
    score = evaluate(en, [Document("d", "Aspirin caused asthma.", annotations=gold)]).overall
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 2, 1 / 3, 0.4))


def test_evaluating_needs_gold_and_a_tagger(cli, write):
    assert "holds no gold annotation" in cli("evaluate", write("a.txt", "flu"))[2]
    assert "has no tagger" in cli("evaluate", write("b.txt", "1|t|flu\n1\t0\t3\tflu\tD\n"), "--pipeline", "es")[2]


def test_the_shipped_model_on_bc5cdr_dev(cli, unpacked):
    scores = json.loads(cli("evaluate", unpacked("corpora/bc5cdr") / "CDR_DevelopmentSet.PubTator.txt", "--json")[1])
    assert scores["gold"] == 9591
    assert scores["f1"] >= 0.865

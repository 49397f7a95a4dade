from pathlib import Path

import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ontorim.components.networks import choices
from ontorim.components.networks.backbone import Shape
from ontorim.components.networks.batch import TOKEN_FLAGS, Batch, Words, WordTable
from ontorim.components.networks.classifier import ClassifierNetwork, pool, to_scores
from ontorim.components.networks.tagger import TaggerNetwork


def random_words(count, widths):
    matched = torch.rand(count, len(widths)) < 0.5
    matches = [torch.randn(int(rows), width) for rows, width in zip(matched.sum(0), widths, strict=True)]
    spelling, flags = torch.randint(1000, (count, 3)), torch.rand(count, TOKEN_FLAGS)
    return Words(torch.randn(count, 6), torch.randn(count, 6), spelling, flags, matched, matches)


def shape(labels, widths):
    return Shape(labels, 6, widths, hidden_width=8, text_width=10, spelling_rows=20, spelling_width=4)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.integers(1, 9), min_size=1, max_size=5))
@torch.no_grad()
def test_a_texts_score_is_the_same_from_its_parts(seed, lengths):
    torch.manual_seed(seed)
    network, lengths = ClassifierNetwork(shape(3, [5])).eval(), torch.tensor(lengths)
    batch = Batch(random_words(int(lengths.sum()), [5]), lengths, lengths.sum()[None])
    attention, plain, attended = (
        network.evidence(torch.nn.functional.gelu(network.read(batch))).view(-1, 3, 3).unbind(2)
    )
    [parts] = network.predict(batch)
    for scores in (network(batch), to_scores(pool(torch.from_numpy(parts), torch.tensor([len(parts)])))):
        torch.testing.assert_close(scores[0], (attention.softmax(0) * attended).sum(0) + plain.mean(0))


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.integers(0, 11), min_size=1, max_size=20))
def test_a_table_gives_each_word_its_own_matches(seed, positions):
    torch.manual_seed(seed)
    parts = [random_words(5, [2, 3]), random_words(7, [2, 3])]
    taken = WordTable(parts).take(torch.tensor(positions))
    for source in (0, 1):
        rows = iter(torch.cat([part.matches[source] for part in parts]).tolist())
        by_word = [next(rows) if matched else None for part in parts for matched in part.matched[:, source]]
        assert taken.matches[source].tolist() == [by_word[position] for position in positions if by_word[position]]


@torch.no_grad()
def test_a_grown_network_keeps_what_it_knew():
    torch.manual_seed(0)
    old, grown = TaggerNetwork(shape(1, [5])).eval(), TaggerNetwork(shape(2, [5, 7])).eval()
    old.mirim.communication[..., 32:] = 0  # a new module takes a share of the attention that is paid to the others
    grown.inherit(old)
    words, lengths = random_words(12, [5, 7]), torch.tensor([12])
    before = old(Batch(words._replace(matched=words.matched[:, :1], matches=words.matches[:1]), lengths, lengths))
    torch.testing.assert_close(grown(Batch(words, lengths, lengths))[:, :5], before)


def test_how_many_labels_an_item_may_have():
    counts = {"one": [1, 1], "at most one": [0, 1], "any": [0, 2], "at least one": [1, 2]}
    assert {choices.choice_for(own) for own in counts.values()} == counts.keys()
    scores, even = torch.tensor([[2.0, 1.0], [-1.0, -2.0]]), torch.full([2], 0.5)
    for choice, own in counts.items():
        assert choices.choice_for(own) == choice
        assert choices.decide(scores, even, choice).sum(1).tolist() == own[::-1]


def test_thresholds_move_to_where_f1_is_best_as_far_as_the_evidence_goes():
    torch.manual_seed(0)
    targets = (torch.rand(2000, 2) < 0.2).to(torch.int8)
    scores = 3 * targets + torch.randn(2000, 2) + torch.tensor([-4.0, 0.0])
    many, few = (choices.tune_thresholds(scores[:size], targets[:size], "any").logit() for size in (2000, 8))
    torch.testing.assert_close(many, torch.tensor([-2.1, 1.9]), atol=0.4, rtol=0)
    assert few.abs().max() < 1


def test_a_tagger_of_format_1_gives_what_it_gave():
    nlp = spacy.blank("en")
    nlp.add_pipe("ontorim_tagger").from_disk(Path(__file__).parent / "format-1-tagger")
    doc = nlp("In guinea pigs, the left kidney was enlarged.")
    assert [(each.text, each.label_) for each in doc.ents] == [("guinea pigs", "Animal"), ("left kidney", "Organ")]

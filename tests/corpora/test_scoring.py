import json
import random
from statistics import correlation, harmonic_mean, mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontorim.corpora.scoring import ClassScore, interpolated_auc, matthews

LABELS = st.sets(st.sampled_from("abc"))
DOCUMENTS = st.lists(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=3), min_size=1, max_size=6)


def scored(documents):
    """A document is a list of units, and a unit is its predicted and its gold labels."""
    score = ClassScore()
    for units in documents:
        sides = ({(label, place) for place, unit in enumerate(units) for label in unit[side]} for side in (0, 1))
        score.add(*sides, range(len(units)))
    return score


def f1_of_means(pairs):
    def share(part, other):
        return len(part & other) / len(part) if part else float(not other)

    return pairs and harmonic_mean([mean(share(*pair[::step]) for pair in pairs) for step in (1, -1)])


@given(DOCUMENTS)
def test_the_summary_agrees_with_its_definitions(documents):
    def f1(labels):
        sizes = sum(len(found & labels) + len(right & labels) for found, right in units)
        return 2 * sum(len(found & right & labels) for found, right in units) / max(sizes, 1)

    units = [unit for document in documents for unit in document]
    pooled = [[set().union(*side) for side in zip(*document, strict=True)] for document in documents]
    assert scored(documents).summary() == pytest.approx(
        {
            "micro_f1": f1(set("abc")),
            "macro_f1": mean([f1({label}) for label in set().union(*(right for _, right in units))] or [0]),
            "document_f1": f1_of_means([pair for pair in pooled if pair[1]]) or 0,
            "instance_f1": f1_of_means(units),
            "accuracy": mean(found == right for found, right in units),
        }
    )


def test_intervals_are_those_of_a_plain_bootstrap():
    generator = random.Random(0)
    documents = [[[set(generator.sample("abc", generator.randrange(3))) for _ in "pg"]] for _ in range(60)]
    score = scored(documents)
    resamples = [scored(generator.choices(documents, k=60)).summary() for _ in range(200)]
    for name, bounds in score.summary_intervals().items():
        values = sorted(each[name] for each in resamples)
        assert bounds == pytest.approx((values[5], values[-6]), abs=0.04)
    described = json.loads(json.dumps(score.as_dict()))
    assert described["summary"]["micro_f1"] == pytest.approx(described["f1"])
    assert described["summary_intervals"]["micro_f1"] == pytest.approx(described["f1_interval"])


def test_nothing_to_score_gives_zeros():
    assert set(ClassScore().summary().values()) == {0}
    assert ClassScore().summary_intervals() == {}
    assert scored([[(set(), set())]] * 2).summary_intervals()["accuracy"] == (1, 1)
    assert (matthews([], []), interpolated_auc([], [])) == (0, 0)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_matthews_is_the_correlation_of_the_two_sides(pairs):
    predicted, gold = zip(*pairs, strict=True)
    varies = len(set(predicted)) == len(set(gold)) == 2
    assert matthews(predicted, gold) == pytest.approx(correlation(predicted, gold) if varies else 0, abs=1e-9)


@given(st.lists(st.tuples(st.sampled_from([0, 0.2, 0.5, 0.9, 1]), st.booleans()), min_size=1))
def test_interpolated_auc_is_the_mean_best_precision_that_reaches_each_positive(pairs):
    precision = {threshold: mean(right for score, right in pairs if score >= threshold) for threshold, _ in pairs}
    best = [max(value for at, value in precision.items() if at <= score) for score, right in pairs if right]
    assert interpolated_auc(*zip(*pairs, strict=True)) == pytest.approx(mean(best or [0]))

import json
import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ontorim.corpora.record import Document
from ontorim.corpora.scoring import LabelledScore
from ontorim.tasks.mistakes import find_mistakes

GOLD = "1|t|Aspirin and metformin caused severe asthma in winter.\n" + "".join(
    f"1\t{start}\t{end}\t{text}\t{label}\n"
    for start, end, text, label in [
        (0, 7, "Aspirin", "Disease"),
        (29, 42, "severe asthma", "Disease"),
        (46, 49, "win", "Disease"),
    ]
)


def test_intervals_agree_with_a_plain_bootstrap():
    generator, score = random.Random(0), LabelledScore()
    documents = [[{(label, generator.randrange(4)) for label in "aaab"} for _ in range(2)] for _ in range(60)]
    for predicted, gold in documents:
        score.add(predicted, gold)
    resamples = [generator.choices(documents, k=60) for _ in range(3_000)]
    f1 = [sum(2 * len(p & g) for p, g in each) / sum(len(p) + len(g) for p, g in each) for each in resamples]
    intervals = score.intervals()
    assert np.allclose(intervals[None], np.percentile(f1, [2.5, 97.5]), atol=0.01)
    assert all(intervals[label][0] < each.f1 < intervals[label][1] for label, each in score.by_label.items())


@given(
    st.dictionaries(st.integers(0, 6), st.sampled_from("ab")),
    st.sets(st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 4))),
)
def test_every_wrong_or_missed_mention_is_listed_once(labels, spans):
    predicted = {(label, ((2 * place, 2 * place + 2),)) for place, label in labels.items()}
    gold = {(label, ((start, start + length),)) for label, start, length in spans}
    mistakes = list(find_mistakes(Document("d", "abcdefghijklmnopq"), predicted, gold))
    for side, expected in (("gold", gold - predicted), ("predicted", predicted - gold)):
        listed = [(each.label, ((each.start, each.end),)) for mistake in mistakes if (each := getattr(mistake, side))]
        assert sorted(listed) == sorted(expected)


def test_the_command_lists_errors_and_counts_what_tags_cannot_hold(cli, write):
    path = write("gold.pubtator", GOLD)
    scores = json.loads(cli("evaluate", path, "--json", "--errors", "--labels", "Chemical", "Disease")[1])
    assert [each["kind"] for each in scores["errors"]] == ["label", "spurious", "boundary", "missed"]
    assert (scores["gold"], scores["unrepresented"], scores["f1_interval"]) == (3, 1, None)
    output = cli("evaluate", path, path, "--errors")[1]
    assert "boundary  29-42 Disease severe asthma  36-42 Disease asthma" in output
    assert "2 gold mention(s) are nested" in output

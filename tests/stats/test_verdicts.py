import numpy as np
import pytest

from headwise.stats.bootstrap import RESAMPLES
from headwise.stats.bootstrap_after_choice import FOLDS, Resamples
from headwise.stats.verdicts import verdicts, verdicts_of_tests


@pytest.mark.parametrize(
    ("value", "low", "high", "sentences", "verdict"),
    [
        (5, 1, 9, 500, "above"),
        (-5, -9, -1, 500, "below"),
        (5, -1, 11, 500, "unclear"),
        (5, 1, 9, 29, "none"),
        (100, 100, 100, 500, "none"),
        (np.nan, np.nan, np.nan, 500, "none"),
        (0.2, 0.04, 0.36, 500, "unclear"),  # its interval prints as 0.0 to 0.4
        (5, 4, 40, 500, "unclear"),  # so lopsided that its short side cannot be trusted
    ],
)
def test_one_estimate(value, low, high, sentences, verdict):
    assert verdicts(value, low, high, sentences) == verdict


def test_a_verdict_that_stands_alone_falls_among_many_tests_but_not_among_untestable_ones():
    # 2.45 standard errors give p = 0.015, and 4.9 give 0.000001.
    value = np.array([5, 10] + [0] * 8)
    assert list(verdicts(value, value - 4, value + 4, 500)[:2]) == ["unclear", "above"]
    assert list(verdicts(value, value - 4, value + 4, [500] * 2 + [5] * 8)[:2]) == ["above", "above"]


def test_holms_steps_worked_by_hand():
    # Against 0.05 ÷ 4, 3, 2 and 1: the third fails, and so the fourth is not looked at.
    found = verdicts_of_tests(np.log10([0.012, 0.016, 0.03, 0.04, np.nan]), 100)
    assert list(found) == ["above", "above", "unclear", "unclear", "none"]


def test_a_choice_equals_a_plain_loop():
    random, resamples = np.random.default_rng(0), Resamples.of(60, 1)
    sentences, counts = np.sort(random.permutation(60)[:40]), random.integers(1, 4, 40)
    scores = random.binomial(counts[:, None], 0.5, (40, 7))
    choice, fold = resamples.choose(scores, counts, sentences), resamples.fold[sentences]
    held_out = sum(scores[fold == f, scores[fold != f].sum(0).argmax()].sum() for f in range(FOLDS))
    assert choice.mean.value == held_out / counts.sum()
    for draw in 0, RESAMPLES - 1:
        times = resamples.times[draw, sentences]
        best = np.repeat(scores, times, axis=0).sum(0).argmax()
        assert choice.candidates[draw] == best
        assert choice.mean.draws[draw] == scores[times == 0, best].sum() / counts[times == 0].sum()

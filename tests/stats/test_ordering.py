import numpy as np
import pytest

from headwise.stats.bootstrap import resampled_sums
from headwise.stats.ordering import clear_order, contenders, paired_differences, unpaired_differences
from headwise.stats.verdicts import judged


def test_an_unpaired_difference_by_hand():
    row = unpaired_differences(["a", "b"], [10, 20], [5, 16], [13, 32]).iloc[0]
    assert row.tolist() == ["a", "b", 10, pytest.approx(10 - 5), pytest.approx(10 + 13)]


def test_pairing_orders_scores_whose_own_intervals_overlap():
    random = np.random.default_rng(0)
    scores = random.normal(0, 20, (200, 1)) + random.normal([1, 0, 1], 1, (200, 3))
    differences = judged(paired_differences(list("abc"), resampled_sums(scores, 0)), "difference", 200)
    assert sorted(clear_order(differences)) == [("b", "a"), ("b", "c")]
    assert contenders("abc", differences) == ["a", "c"]

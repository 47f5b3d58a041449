import numpy as np
import pytest
from scipy import sparse

from headwise.stats.bootstrap import resampled_sums
from headwise.stats.items import Items


def test_records_are_joined_by_a_text_by_a_label_and_by_way_of_others():
    texts = ["d", ("c", "d"), "b", "e", "a", "f", "g"]
    items = Items.of(texts, [None, "one", "one", "", "", "a", None])
    assert items.keys == ("b", "b", "b", "e", "a", "f", "g")
    assert items.numbers.tolist() == [1, 1, 1, 2, 0, 3, 4]
    assert (items.count, items.count_among(np.array([0, 2, 3]))) == (5, 2)
    assert Items.of(items.keys).numbers.tolist() == items.numbers.tolist()


def test_distinct_texts_are_numbered_by_their_rank_and_no_records_are_no_items():
    assert Items.of("bca").numbers.tolist() == [1, 2, 0]
    assert Items.of([]).count == 0


def test_an_item_keeps_its_fold_and_its_side_whatever_the_order_and_the_copies():
    texts = [f"sentence {number}" for number in range(40)]
    order = np.random.default_rng(1).permutation([*range(40), *range(15)])
    clean, untidy = Items.of(texts), Items.of(texts[index] for index in order)
    assert untidy.folds(3).tolist() == clean.folds(3)[order].tolist()
    assert untidy.draw(7, 3).tolist() == clean.draw(7, 3)[order].tolist()
    assert clean.draw(7, 3).sum() == 7


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csc_array])
def test_copies_do_not_narrow_an_interval(matrix):
    texts, values = [f"{number:02}" for number in range(40)], np.random.default_rng(0).random((40, 2))
    twice = Items.of(texts * 2).resampled_sums(matrix(np.tile(values, (2, 1))), 0)
    np.testing.assert_allclose(twice.draws, 2 * resampled_sums(values, 0).draws)

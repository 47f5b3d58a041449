"""The word-blind control, and the item as the unit of evidence."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise.models.passes.word_blind import word_blind
from headwise.studies.ablate.ablation import split_for_choice
from headwise.studies.heads.model_pass import read_heads
from headwise.studies.heads.shards import Counter, whole_pass
from headwise.syntax.arcs import Arcs
from headwise.syntax.scores import Scores
from tests import tiny
from tests.trees import treebank


@pytest.fixture(scope="module")
def with_control(english):
    return headwise.heads(tiny.model("bert"), english, word_blind=True, min_arcs=30)


def test_the_control_is_the_same_study_on_the_word_blind_model(with_control, english):
    with word_blind(model := tiny.model("bert")):
        alone = headwise.heads(model, english, min_arcs=30)
    np.testing.assert_array_equal(with_control.arrays["blind_predictions"], alone.arrays["predictions"])
    assert (with_control.arrays["predictions"] != alone.arrays["predictions"]).mean() > 0.3
    for name in "best_heads", "best_directions", "overall_scores":
        table = with_control.tables[name]
        np.testing.assert_allclose(table["blind_accuracy"], alone.tables[name]["held_out_accuracy"])
        np.testing.assert_allclose(table["blind_gain"], table["held_out_accuracy"] - table["blind_accuracy"])


def test_shards_carry_the_control(english):
    model, trees = tiny.model("bert"), english.first(10)
    alignment = model.align(trees.sentences)
    whole = whole_pass(model, trees.texts, alignment.pieces, {}, 100, word_blind=True)
    counted = [Counter(model).count(shard) for shard in (whole.part(2, 99), whole.part(0, 2))]
    apart, together = (read_heads(model, trees, alignment, 0, 100, made, word_blind=True) for made in (counted, None))
    assert together.blind_predictions.any()
    np.testing.assert_array_equal(apart.blind_predictions, together.blind_predictions)


def test_a_head_counts_only_if_the_word_blind_model_has_none_as_good(with_control, open_page):
    """One head finds nearly every subject. So does another head of the control, or none."""
    words, random = with_control.tables["words"], np.random.default_rng(0)

    def planted(name, head):
        found = ((words["relation"] == "nsubj") & (random.random(len(words)) < 0.99)).to_numpy()
        predictions = with_control.arrays[name].copy()
        predictions[found, :, 0, 1, head] = words["governor"].to_numpy()[found, None]
        return {name: predictions}

    def rescored(arrays):
        untagged = with_control.tables | {"words": words.assign(tag="_")}
        return headwise.subset(replace(with_control, tables=untagged, arrays=arrays), where="relation=nsubj")

    real = planted("predictions", 2)
    without = rescored(real).findings[0]
    assert without.startswith("For 1 of 1") and "does not yet show syntax: --word-blind" in without
    ahead = rescored(with_control.arrays | real)
    assert ahead.findings[0].startswith("For 1 of 1") and "--word-blind" not in ahead.findings[0]
    assert "The real model is clearly above that" in " ".join(ahead.findings)
    matched = rescored(real | planted("blind_predictions", 0))
    assert matched.findings[0].startswith("For 0 of 1")
    page = open_page(matched.html)
    assert "Word-blind" in page.locator("#best table").first.inner_text()
    assert page.locator("#best td.strong").count() == 0


def test_a_subset_counts_its_own_pieces(with_control, english):
    part, direct = (
        headwise.subset(with_control, where="relation=obj"),
        headwise.heads(tiny.model("bert"), english, where="relation=obj"),
    )
    for name in "records", "pieces", "unknown_words":
        assert part.run["inputs"]["treebank"][name] == direct.run["inputs"]["treebank"][name]
    assert part.run["inputs"]["treebank"]["pieces"] < with_control.run["inputs"]["treebank"]["pieces"]


def test_a_stray_copy_of_the_treebank_adds_no_evidence(with_control, english):
    copies = tuple(replace(tree, id=f"copy of {tree.id}") for tree in english.sentences)
    twice = replace(english, sentences=english.sentences + copies)
    result = headwise.heads(tiny.model("bert"), twice, word_blind=True, min_arcs=60)
    for name in "best_heads", "overall_scores":
        once, again = (run.tables[name].drop(columns="count") for run in (with_control, result))
        pd.testing.assert_frame_equal(once, again, obj=name)
    assert not headwise.compare([result, result]).tables["differences"]["difference"].any()


def test_the_sentences_of_one_item_stay_together_and_count_once():
    trees = treebank(*(f"a{n}/2/det b/0/root" for n in range(96)))
    labelled = (replace(tree, comments=(("item", str(n % 24)),)) for n, tree in enumerate(trees.sentences))
    trees = replace(trees, sentences=tuple(labelled))
    result = headwise.heads(tiny.model("bert"), trees)
    assert set(result.tables["best_heads"]["sentences"]) == set(result.tables["overall_scores"]["sentences"]) == {24}
    assert result.findings[0].startswith("No relation can be judged") and "versions of 24 items" in result.findings[0]
    assert "% of the governors. " in result.findings[1]  # with no interval
    folds = Scores.of(Arcs.of(trees), ("attention", "norm"), [1, 2, 3], result.arrays["predictions"], 0).fold
    assert (folds.reshape(4, -1) == folds[:48]).all() and len(set(folds)) == 10
    choosing, scored = ({tree.comments for tree in side.sentences} for side in split_for_choice(trees, 0))
    assert len(choosing) == len(scored) == 12 and not choosing & scored

"""The parts of `features` that need no model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from headwise.agreement.words import Word, parse_tag
from headwise.errors import NotApplicable
from headwise.stats.bootstrap import Estimate
from headwise.studies.features.claims import Claim, in_any_layer, overall
from headwise.studies.features.classifier import classify, held_out_predictions, words_to_classify
from headwise.studies.features.directions import USUAL, difference_of_means, direction_of, opposition_of
from headwise.studies.features.leace import erasers_of, fit_erasers
from headwise.studies.features.summary import handover
from headwise.studies.features.words import MarkedWords


def marked_words(tags, states, lemmas=None, is_apart=None):
    lemmas = lemmas or [f"lemma{at}" for at in range(len(tags))]
    words = [Word(0, lemma, lemma, lemma, parse_tag(tag), "nsubj") for tag, lemma in zip(tags, lemmas, strict=True)]
    is_apart = np.ones(len(tags), bool) if is_apart is None else is_apart
    return MarkedWords(words, np.asarray(states, np.float32)[None], is_apart)


def test_the_classifier_is_ridge_regression_on_the_other_folds():
    random = np.random.default_rng(0)
    values, fold = random.choice(["Acc", "Gen", "Nom"], 90), np.arange(90) % 3
    targets = np.where(values[:, None] == ["Acc", "Gen", "Nom"], 1.0, -1.0)
    states = (targets @ random.normal(size=(3, 8)) + 3 * random.normal(size=(90, 8))) * np.logspace(0, 3, 8)
    predicted = held_out_predictions(states, values, fold)
    for number in range(3):
        train = fold != number
        x = (states - states[train].mean(0)) / states[train].std(0)
        weights = np.linalg.solve(x[train].T @ x[train] + 8 * np.eye(8), x[train].T @ targets[train])
        expected = (x[~train] @ weights + targets[train].mean(0)).argmax(1)
        assert list(predicted[~train]) == [["Acc", "Gen", "Nom"][at] for at in expected]


def test_a_value_that_can_only_be_learnt_by_heart_is_not_read():
    random = np.random.default_rng(0)
    of_lemma, lemma = random.normal(size=(100, 200)), np.arange(500) % 100
    tags = [f"NOUN|Gender={'Fem' if at % 2 else 'Masc'}" for at in lemma]
    found = classify(marked_words(tags, of_lemma[lemma], [f"l{at}" for at in lemma]), "Gender", 0)
    assert found.is_right.mean() < 0.62
    # With folds that cut across the lemmas, the same states give every value.
    assert (held_out_predictions(of_lemma[lemma], found.values, np.arange(500) // 100) == found.values).all()


def test_the_classifier_takes_nouns_or_else_the_part_of_speech_that_varies():
    tags = [f"{name}|Number={number}" for name in ("NOUN", "ADJ", "ADJ") for number in ("Sing", "Plur")] * 12
    tags += ["VERB|Person=1", "VERB|Person=3"] * 12 + ["PRON|Case=Nom", "PRON|Case=Acc"] * 4
    words = marked_words(tags, np.zeros((len(tags), 1))).words
    assert [words_to_classify(words, feature)[0] for feature in ("Number", "Person")] == ["NOUN", "VERB"]
    with pytest.raises(NotApplicable, match="No part of speech has 10 lemmas with Case"):
        words_to_classify(words, "Case")


def test_a_direction_holds_nothing_of_a_feature_that_goes_with_it():
    """Most plurals are genitive here, and the genitive has a direction of its own."""
    counts = {("Sing", "Nom"): 30, ("Plur", "Nom"): 6, ("Sing", "Gen"): 6, ("Plur", "Gen"): 30}
    cells = [cell for cell, count in counts.items() for _ in range(count)]
    states = np.array([[number == "Plur", 3 * (case == "Gen")] for number, case in cells], float)
    marked = marked_words([f"NOUN|Case={case}|Number={number}" for number, case in cells], states)
    assert direction_of(marked, USUAL["Number"]).vectors[0] == pytest.approx([1, 0], abs=1e-6)
    assert difference_of_means(states[None], states[:, 0] > 0, [()] * 72)[0] == pytest.approx([1, 2])


def test_a_direction_is_that_of_the_cases_that_are_steered():
    """The genitive marks the plural the other way round."""
    tags = [f"NOUN|Case={case}|Number={number}" for case in ("Nom", "Gen") for number in ("Sing", "Plur")] * 6
    marked = marked_words(tags, [[0.0], [1], [1], [0]] * 6)
    nominative, _, genitive, _ = marked.words[:4]
    for controllers, expected in ([], 0), ([nominative], 1), ([nominative] * 3 + [genitive], 0.5):
        assert direction_of(marked, USUAL["Number"], controllers=controllers).vectors[0] == pytest.approx([expected])


def test_a_feature_that_only_one_value_has_is_not_held_constant():
    tags = ["NOUN|Gender=Fem|Number=Sing"] * 6 + ["NOUN|Number=Plur"] * 6
    direction = direction_of(marked_words(tags, [[1.0]] * 6 + [[3.0]] * 6), USUAL["Number"])
    assert direction.vectors[0] == pytest.approx([2])


def test_steered_sentences_give_nothing_to_a_direction_or_an_eraser():
    tags, is_apart = ["NOUN|Number=Sing", "NOUN|Number=Plur"] * 12, np.arange(24) < 12
    states = np.array([[0.0, 0], [1, 0]] * 6 + [[0, 0], [0, 9]] * 6)
    marked = marked_words(tags, states, is_apart=is_apart)
    assert direction_of(marked, USUAL["Number"]).vectors[0] == pytest.approx([1, 0])
    assert erasers_of(marked, USUAL["Number"], 1, 0)[0][0](np.array([1.0, 9])) == pytest.approx([0.5, 9], abs=1e-4)
    assert direction_of(marked_words(tags, states, is_apart=np.arange(24) < 8), USUAL["Number"]) is None


def test_an_opposition_is_the_same_whichever_value_is_named_first():
    assert opposition_of("Number", "Plur", "Sing") == opposition_of("Number", "Sing", "Plur") == USUAL["Number"]
    assert opposition_of("Case", "Gen", "Nom").values == ("Nom", "Gen")


def test_the_eraser_is_the_formula_of_leace():
    """Belrose et al.'s own form, x − W⁺ P W (x − mean). With so many words the covariance is hardly shrunk."""
    random = np.random.default_rng(0)
    concept = random.integers(2, size=(50_000, 2)).astype(float)
    states = random.normal(size=(50_000, 5)) @ random.normal(size=(5, 5)) + concept @ random.normal(size=(2, 5))
    centred = states - states.mean(0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    whiten = axes / np.sqrt(variances) @ axes.T
    basis, _ = np.linalg.qr(whiten @ centred.T @ (concept - concept.mean(0)))
    expected = states - centred @ (np.linalg.inv(whiten) @ basis @ basis.T @ whiten).T
    assert np.abs(fit_erasers(states, [concept])[0](states) - expected).max() < 0.03


def test_erased_states_have_no_covariance_with_the_concept_even_with_fewer_words_than_units():
    random = np.random.default_rng(0)
    states, concept = random.normal(size=(20, 50)), (np.arange(20) % 2.0)[:, None]
    erased = fit_erasers(states, [concept])[0](states)
    assert erased[::2].mean(0) == pytest.approx(erased[1::2].mean(0), abs=1e-9)
    assert fit_erasers(np.ones((20, 3)), [concept])[0](np.arange(3.0)) == pytest.approx([0, 1, 2])


def test_after_erasure_a_new_classifier_is_at_chance_on_new_words_of_each_part_of_speech():
    """Nouns and determiners carry number in different directions. Gender, and number under the control, stay."""
    random = np.random.default_rng(0)
    is_plural, is_feminine, is_noun = random.integers(2, size=(3, 6000)).astype(bool)
    planted = np.column_stack([is_plural & is_noun, is_plural & ~is_noun, is_feminine, is_noun])
    states = 2 * planted @ random.normal(size=(4, 24)) + random.normal(size=(6000, 24))
    tags = [
        f"{'NOUN' if n else 'DET'}|Number={'Plur' if p else 'Sing'}" for n, p in zip(is_noun, is_plural, strict=True)
    ]
    ((eraser, control),) = erasers_of(marked_words(tags[:3000], states[:3000]), USUAL["Number"], 1, 0)

    def accuracy(values, labels, inside):
        train, test = (inside & (np.arange(6000) // 1500 == part) for part in (2, 3))
        return LogisticRegression().fit(values[train], labels[train]).score(values[test], labels[test])

    for inside in is_noun, ~is_noun:
        assert accuracy(eraser(states), is_plural, inside) == pytest.approx(0.5, abs=0.06)
        assert accuracy(control(states), is_plural, inside) > 0.98
        assert accuracy(eraser(states), is_feminine, inside) > 0.98


def gain(value, error):
    return Estimate(np.array(value), value + error * np.random.default_rng(0).normal(size=1000))


def test_the_best_of_many_layers_needs_more_than_one_layer_alone():
    lucky, nothing = Claim({"random": gain(0.12, 0.05)}, 60), Claim({"random": gain(0.0, 0.05)}, 60)
    assert overall([lucky]) == ["above"]
    assert in_any_layer(overall([lucky, *[nothing] * 11])) == "unclear"


def test_a_claim_must_beat_every_control_by_the_margin():
    large, small = gain(0.5, 0.01), gain(0.02, 0.001)
    claims = [Claim({"random": large, "reverse": large}, 60), Claim({"random": large, "reverse": small}, 60)]
    assert overall([*claims, Claim({"random": large}, 29)]) == ["above", "below", "none"]


def test_the_feature_passes_where_the_target_overtakes_the_controller_for_good():
    layers, clear = [0, 2, 4, 6, 8], ["below", "below", "below", "above", "above"]
    controller, target = pd.Series([0.0, 0.6, 0.5, 0.2, 0.0], layers), pd.Series([0.1, 0, 0.1, 0.5, 0.9], layers)
    assert handover(controller, target, pd.Series(clear, layers)) == {"passes_after": 4, "passes_by": 6}
    assert handover(controller, target, pd.Series("unclear", layers)) == {}

"""`score` against plain passes, `judge` and `extract`."""

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise import HeadwiseError, HeadwiseWarning
from tests.extraction.plain_scores import BOTH, TEXTS, language_model, plain_log_probs


@BOTH
def test_each_piece_has_the_plain_models_log_probability(architecture):
    network, model = language_model(architecture)
    for text, scored in zip(TEXTS, headwise.score(model, TEXTS, scoring="pll"), strict=True):
        ids, log_probs = plain_log_probs(network, model, scored)
        expected, ordinary = log_probs[range(len(ids)), ids].numpy(), scored.piece_words >= 0
        assert (scored.text, scored.words) == (text, tuple(text.split()))
        assert ids[ordinary].tolist() == model.tokenizer.encode(text, add_special_tokens=False)
        np.testing.assert_allclose(scored.by_piece, np.where(ordinary, expected, np.nan), atol=1e-4)
        by_word = np.bincount(scored.piece_words[ordinary], expected[ordinary])
        np.testing.assert_allclose(scored.by_word, by_word, atol=1e-4)
        assert scored.log_prob == pytest.approx(expected[ordinary].sum(), abs=1e-3)


@BOTH
def test_judge_and_extract_give_the_same_numbers(architecture):
    _, model = language_model(architecture)
    scored = headwise.score(model, TEXTS)
    pairs = [{"good": TEXTS[0], "bad": TEXTS[1]}, {"good": TEXTS[2], "bad": "We, the people, can't goes"}]
    judged = headwise.judge(model, pairs, scoring="pll-word").tables["judgements"]
    np.testing.assert_allclose(judged["good_log_prob"], [scored[0].log_prob, scored[2].log_prob], atol=1e-3)
    for one, extracted in zip(scored, headwise.extract(model, TEXTS, signals="surprisal"), strict=True):
        np.testing.assert_allclose(extracted.surprisal, -one.by_word, atol=1e-4)


@BOTH
def test_the_logit_difference_of_two_forms(architecture):
    network, model = language_model(architecture)
    texts = pd.Series(["The dog is in it.", "We saw a dog."], index=[7, 3])
    scored = headwise.score(model, texts, target=np.array([2, 2]), versus=pd.Series(["in", "the"], index=[7, 3]))
    for one, other in zip(scored, (" in", " the"), strict=True):
        ids, log_probs = plain_log_probs(network, model, one)
        (place,), (other_id,) = (
            np.flatnonzero(one.piece_words == 2),
            model.tokenizer.encode(other, add_special_tokens=False),
        )
        assert one.logit_difference == pytest.approx(
            float(log_probs[place, ids[place]] - log_probs[place, other_id]), abs=1e-4
        )
        assert np.flatnonzero(np.isfinite(one.by_word)).tolist() == [2]


@BOTH
def test_forms_of_several_pieces_are_compared_whole(architecture):
    _, model = language_model(architecture)
    (both,) = headwise.score(model, [["The", "dog", "is", "here"]], target=[2], versus=["wanders"])
    given, other = headwise.score(model, ["The dog is here", "The dog wanders here"])
    assert len(other.pieces) > len(given.pieces)
    assert both.logit_difference == pytest.approx(given.by_word[2] - other.by_word[2], abs=1e-4)


def test_a_text_that_cannot_be_read_keeps_its_place():
    _, model = language_model("bert")
    with pytest.warns(HeadwiseWarning, match="1 text of 3 could not be scored.*it is empty"):
        scored = headwise.score(model, ["a dog", "", "the dog"])
    assert [one.skipped for one in scored] == ["", "it is empty", ""] and np.isnan(scored[1].log_prob)
    assert scored[2].log_prob == pytest.approx(headwise.score(model, "the dog")[0].log_prob, abs=1e-4)
    with pytest.warns(HeadwiseWarning, match="unknown token"):
        (unknown,) = headwise.score(model, ["a Ж dog"], target=[1], versus=["old"])
    assert np.isnan(unknown.logit_difference) and np.isnan(unknown.by_word).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": [3]}, "no word 3 in 'a dog is', which has 3 words"),
        ({"target": [-1]}, "counted from 0"),
        ({"target": ["dog"]}, "no word 'dog'"),
        ({"target": 1}, "one entry for each text"),
        ({"target": [1], "versus": "x"}, "one entry for each text"),
        ({"versus": ["are"]}, "needs target="),
        ({"target": [[1, 2]], "versus": ["are"]}, "one form and one target word"),
        ({"target": [1], "versus": [np.nan]}, "one form and one target word"),
    ],
)
def test_mistakes_are_named_before_the_model_loads(options, message):
    with pytest.raises(HeadwiseError, match=message):
        headwise.score("./no-such-model", ["a dog is"], **options)

import pandas as pd

from headwise.report.answers import wrong_answers

CONTEXT = "Another one. " + "x " * 400 + "the one we mean. " + "y " * 400 + "a wrong guess."


def card(**columns):
    row = {"relation": "", "question": "?", "gold": "one", "predicted": "wrong", "exact_match": 0, "f1": 0.0}
    answers = pd.DataFrame([row | {"context": 1, "gold_start": -1, "predicted_start": -1} | columns])
    return wrong_answers(answers, pd.DataFrame({"context": [1], "text": [CONTEXT]}))["wrong"][0]


def test_the_passage_holds_both_answers_at_their_recorded_places():
    shown = card(gold_start=CONTEXT.index("one we"), predicted_start=CONTEXT.index("wrong"))
    before, gold, between, predicted, after = shown["passage"]
    assert (gold, predicted, after) == (["one", "gold"], ["wrong", "predicted"], [" guess.", ""])
    assert before[0].startswith(" … ") and before[0].endswith("x the ")
    assert between[0].startswith(" we mean.") and " … " in between[0] and len(between[0]) == 403
    assert not shown["guessed"]


def test_without_a_recorded_place_a_whole_word_is_marked_and_a_doubt_is_owned():
    assert card()["guessed"]
    shown = card(gold="the")
    assert shown["passage"][0][0].endswith("x ") and not shown["guessed"]

import pytest

from headwise import HeadwiseError, load_stimuli
from headwise.corpora.stimuli.formulas import parse_prediction, value_of
from headwise.corpora.stimuli.stimulus import suites_of

ROWS = [
    {"item": 1, "condition": name, "subject": "It", "main verb": verb} for name, verb in (("a", "is"), ("b-c", "am"))
]
(SUITE,) = suites_of(load_stimuli(ROWS))
BITS = {("subject", "a"): 1, ("main verb", "a"): 2, ("subject", "b-c"): 1.0005, ("main verb", "b-c"): 5, ("*", "a"): 3}


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("(2;%a%) < (2;%b-c%)", True),
        ("( Main Verb ; %A% ) > (2;%b-c%)", False),
        ("(2;%b-c%) - (2;%a%) - (1;%a%) = 2", True),
        ("(2;%b-c%) - [(2;%a%) - (1;%a%)] = 4", True),
        ("((2;%b-c%) - ((2;%a%) + .5)) > 2.6", False),
        ("(1;%a%) = (1;%b-c%)", True),
        ("(1;%a%) = (1;%b-c%) + 0.001", False),
        ("(1;%a%) < (1;%a%)", False),
        ("(*;%a%) - (2;%b-c%) < -1", True),
        ("(1;%a%) > 0 | (1;%a%) > 9 & (1;%a%) > 9", False),
        ("(1;%a%) > 0 | [(1;%a%) > 9 & (1;%a%) > 9]", True),
    ],
)
def test_a_prediction_worked_by_hand(formula, holds):
    assert value_of(parse_prediction(formula, SUITE), lambda term: BITS[term.region, term.condition]) is holds


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "has its end where a number"),
        ("(1;%a%)", "compares nothing"),
        ("1 < 2", "names no region"),
        ("(1;%a%) >= 2", "has '= 2' where a number"),
        ("(1;a) > 2", r"where \) should be"),
        ("[(1;%a%) > 2", "has its end where ] should be"),
        ("(1;%a%) > 2)", "where an operator or the end"),
        ("0 < (1;%a%) < 2", "Join comparisons with &"),
        ("(1;%a%) & (2;%a%) > 1", "a comparison on each side of &"),
        ("(1;%z%) > 2", "no condition 'z'. Its conditions are 'a', 'b-c'"),
        ("(3;%a%) > 2", "no region '3'. Its regions are 'subject', 'main verb'"),
        ("print('hello')", "where a number"),
        ("[" * 500, "too long"),
        ("[" * 50, "has its end"),
    ],
)
def test_a_faulty_prediction_gets_a_message(formula, message):
    with pytest.raises(HeadwiseError, match=message):
        parse_prediction(formula, SUITE)

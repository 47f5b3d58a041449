"""What a person reads past must not reach the model, and what is spelling must."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwise import HeadwiseError, load_contrasts, load_minimal_pairs, load_pairs, load_questions
from headwise.corpora.cleaning import Cleaning, clean_span, clean_text
from headwise.corpora.marks import starred_choice

GOOD, BAD = "The café opens.", "The café open."


def read(good, bad, **options):
    [pair] = load_minimal_pairs([{"good": good, "bad": bad}], **options).sentences
    return pair.good, pair.bad


@pytest.mark.parametrize(
    ("bad", "kind"),
    [
        *((mark + BAD, "marks") for mark in ("*", "* ", "?", "??", "#", "%", "?*", "*/?", "(?)", "＊", "∗")),
        ("The café *open.", "marks"),
        *((BAD.replace(" o", f"{gap}o"), "spaces") for gap in ("\xa0", "  ", " \u200b", "\u202f", "\t", "\n")),
        ("\u200eThe ca\xadfé open.\ufeff", "spaces"),
        ("The cafe\u0301 open.", "unicode"),
    ],
)
def test_a_pair_reads_as_the_clean_one_and_the_change_is_counted(bad, kind):
    pairs = load_minimal_pairs([{"good": GOOD, "bad": bad}, {"good": "It is.", "bad": "It are."}])
    pair = pairs.sentences[0]
    assert (pair.good, pair.bad, pair.words) == (GOOD, BAD, ("The", "café", "opens.", "The", "café", "open."))
    assert pairs.cleaned == {"marks": 0, "quotes": 0, "spaces": 0, "unicode": 0} | {kind: 1}
    assert "1 of its 2 minimal pairs" in pairs.notes[0]
    assert read(GOOD, bad, normalize=False) == (GOOD, bad)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("?Who left?", "*Who leave?"), ("Who left?", "Who leave?")),
        (("?Who left?", "??Who leave?"), ("Who left?", "Who leave?")),
        (("?Who left?", "?Who leave?"), ("Who left?", "Who leave?")),
        (("✓Owls hunt.", "✗Owls hunts."), ("Owls hunt.", "Owls hunts.")),
        (("McCoy sleeps.", "#McCoy elapses."), ("McCoy sleeps.", "McCoy elapses.")),
        (("3 owls hunt.", "#3 stones hunt."), ("3 owls hunt.", "3 stones hunt.")),
        (("#rain is back", "*#rain are back"), ("#rain is back", "#rain are back")),
        (("他来了。", "*他了来。"), ("他来了。", "他了来。")),
    ],
)
def test_graded_marks_and_marks_before_other_signs(given, expected):
    assert read(*given) == expected


@pytest.mark.parametrize(
    "pair",
    [
        ("#rain is back", "#rain are back"),
        ("#rain is back", "is back #rain"),
        ("* Milk is sold out", "* Milk are sold out"),
        ("*sigh* it is late", "it *sigh* are late"),
        ("%50'si geldi.", "%60'ı geldim."),
        ("? she asks.", "? she ask."),
        ("¿Quién es?", "¿Quién son?"),
        ("So 2 * 3 is six.", "So 2 * 3 are six."),
        ("من می\u200cروم", "من می\u200cرود"),
        ("वह र\u094d\u200dया है", "वह र\u094d\u200dया हैं"),
        ("ᠭᠡᠷ\u202fᠦᠨ ᠡᠵᠡᠨ", "ᠭᠡᠷ\u202fᠢ ᠡᠵᠡᠨ"),
    ],
)
def test_signs_and_joiners_that_are_text_stay(pair):
    assert read(*pair) == pair


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("*" + BAD, GOOD, "good sentence is marked as unacceptable"),
        ("?" + BAD, GOOD, "good sentence is marked as unacceptable"),
        ("*" + BAD, "?" + GOOD, "good sentence is marked as unacceptable"),
        ("Who do you think left?", "Who do you think (*that) left?", "cannot simply be removed"),
        (GOOD, f"**{BAD}**", "cannot simply be removed"),
        (GOOD, "\u200b", "empty"),
        (GOOD, "*" + GOOD, "identical"),
    ],
)
def test_what_the_marks_speak_against_is_refused(good, bad, cause):
    with pytest.raises(HeadwiseError, match=f"line 1: .*{cause}"):
        read(good, bad)


def test_the_style_of_an_apostrophe_does_not_tell_the_two_apart():
    pairs = load_minimal_pairs([{"good": "Al’s “owl” hoots.", "bad": "Al's “owl” hoot."}])
    assert (pairs.sentences[0].good, pairs.sentences[0].bad) == ("Al's “owl” hoots.", "Al's “owl” hoot.")
    assert pairs.cleaned == {"marks": 0, "quotes": 1, "spaces": 0, "unicode": 0}
    for pair in ("Al’s owl hoots.", "Al’s owl hoot."), ("It’s here.", "Its here."), ("Al’s owl is.", "Al’s owl 'm."):
        assert read(*pair) == pair


def test_contrasts_and_similarity_pairs_are_cleaned_too():
    clean = {"context": "The owl", "other_context": "The owls", "answer": "is", "other_answer": "are"}
    contrasts = load_contrasts([clean | {"other_context": "*The\xa0owls", "other_answer": "*are"}, clean])
    assert [{key: getattr(record, key) for key in clean} for record in contrasts.sentences] == [clean]
    with pytest.raises(HeadwiseError, match="its answer is marked as unacceptable"):
        load_contrasts([clean | {"answer": "*is"}])
    [pair] = load_pairs([{"s1": "An\xa0owl  flew.", "s2": "#owls\u200b fly"}]).sentences
    assert (pair.first, pair.second) == ("An owl flew.", "#owls fly")


def test_an_answer_moves_with_its_context():
    context = "\ufeffZoe\u0308  met\xa0 Ana\u200b Li,  not Ana Li."
    record = {"context": context, "question": "Who?", "answers": [{"text": "Ana\u200b Li", "answer_start": 12}]}
    [question] = load_questions([record]).sentences
    assert question.context == "Zoë met Ana Li, not Ana Li."
    assert [(answer.text, answer.start) for answer in question.answers] == [("Ana Li", 8)]


PARTS = st.lists(st.sampled_from(["a", "e\u0301", "\u1112\u1161\u11ab", "\u095b", " ", "\xa0", "\u200b", "\r\n"]))


@settings(max_examples=150)
@given(PARTS, PARTS, PARTS)
def test_any_span_keeps_its_text(before, inside, after):
    before, inside, after = map("".join, (before, inside, after))
    text = before + inside + after
    start, end = clean_span(text, len(before), len(before + inside))
    assert clean_text(text)[start:end] == clean_text(inside)
    assert unicodedata.is_normalized("NFC", clean_text(text)) and clean_text(clean_text(text)) == clean_text(text)


def test_a_stream_of_sentences_is_counted_as_it_passes():
    cleaning = Cleaning()
    assert cleaning.text("a  cafe\u0301") == "a café"
    assert cleaning.words(["26  000", "e\u0301", "\xad"]) == ("26  000", "é", "\xad")
    assert (cleaning.records, cleaning.counts) == (2, {"marks": 0, "quotes": 0, "spaces": 1, "unicode": 2})
    kept = Cleaning(enabled=False)
    assert (kept.text("a  cafe\u0301"), kept.notes("it")) == ("a  cafe\u0301", [])


@pytest.mark.parametrize(
    "text",
    ["#1 is here", "%50 arttı", "% 50 arttı", "#metoo grew", "#MeToo grew", "#Paris and #Rome", "*sigh* it is", "* * *",
     "**Bold** it is", "*.txt is a pattern", "2 * 3 is 6", "call f(*args) now", "?", "¿Qué es?", "Is it? Yes",
     "** Notice **"],
)  # fmt: skip
def test_in_a_sentence_alone_signs_that_are_text_stay(text):
    assert Cleaning().sentence(text) == ("", text) and not starred_choice(text)
    assert Cleaning().sentence_words(text.split()) == tuple(text.split())


def test_in_a_sentence_alone_a_mark_is_parted_from_what_follows():
    marked = [("*", "#1 are here"), ("?", "¿Qué son?"), ("*", "“It are”"), ("?/*", "It are"), ("%", "It needs washed")]
    assert [Cleaning().sentence(mark + text) for mark, text in marked] == marked
    assert Cleaning().sentence_words(["*", "It", "are"]) == ("*", "It", "are")

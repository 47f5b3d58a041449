"""Tables that read without a fault of form, but do not hold the pairs or contrasts that they claim to."""

import errno
import os

import pandas as pd
import pytest

from headwise import HeadwiseError, load_contrasts, load_minimal_pairs, load_pairs, load_questions, load_treebank
from tests.corpora.tasks.samples import TREEBANK, jsonl, write

NOUNS = "heron", "violin", "baker", "glacier", "tram"
SENTENCES = ["Herons wade in ponds.", "My violin is out of tune.", "Bakers get up early.", "That glacier melts."]
CONTRAST_HEADER = "context,other_context,answer,other_answer"


@pytest.fixture
def pairs(tmp_path):
    def read(text, **options):
        found = load_minimal_pairs(write(tmp_path / "pairs.csv", text), **options)
        return [(pair.good, pair.bad) for pair in found.sentences]

    return read


def contrasts(context, answer="sing", other_answer="sings"):
    texts = context.replace("N", "wrens"), context.replace("N", "wren"), answer, other_answer
    return load_contrasts([dict(zip(CONTRAST_HEADER.split(","), texts, strict=True))])


@pytest.mark.parametrize(
    "row",
    [
        "a,Still, she sings.,Still she sing.,,",
        "a,Still, she sings.,Still, she sing.",
        "a,Still she sings.,Still, she sing.",
        "a,She sings, I hear.,She sing, I hear.",
        "a,The old woman next door sings I hear.,The old woman next door sing, I hear.",
        "a,When it rains, she sings., When it rains she sing.",
        "easy, short,She sings well.,She sing well.",
    ],
)
def test_cells_that_a_comma_has_shifted_are_refused(pairs, row):
    text = f"type,good,bad,comment,source\na,It is.,It are.,,\n{row}\n"
    with pytest.raises(HeadwiseError, match="line 3: its cells seem to have shifted"):
        pairs(text)
    assert pairs(text, skip_invalid=True) == [("It is.", "It are.")]


@pytest.mark.parametrize(
    "row",
    [
        "Ann left.,Those pianos devoured.,Ann left early.",
        "went,go,went",
        "She sings.,She sing,The full stop is missing.",
        "she sings,she sing,she sings well",
        "Ann left,Ann devoured,intransitive verb",
        '"Still, she sings","Still, she sing",',
    ],
)
def test_a_pair_that_differs_a_lot_beside_a_comment_is_read(pairs, row):
    assert len(pairs(f"good,bad,comment\n{row}\n")) == 1


def test_shifted_contrasts_are_refused(tmp_path):
    text = f"{CONTRAST_HEADER},comment,source\nAt dawn, the wrens,At dawn, the wren,sing,sings\n"
    with pytest.raises(HeadwiseError, match="line 2: its cells seem to have shifted"):
        load_contrasts(write(tmp_path / "a.csv", text))


@pytest.mark.parametrize("error", ["#NAME?", "#REF!", "#DIV/0!", "#N/A", "#¿NOMBRE?", "#ИМЯ?", "Err:509"])
def test_a_spreadsheets_error_is_no_text(error):
    for load, row in (
        (load_minimal_pairs, {"good": "- It is.", "bad": error}),
        (load_minimal_pairs, {"good": "It is.", "bad": "It are.", "paradigm": error}),
        (load_pairs, {"s1": error, "s2": "It is."}),
        (load_contrasts, {"context": "I", "other_context": "He", "answer": "am", "other_answer": error}),
    ):
        with pytest.raises(HeadwiseError, match="line 1: a cell holds the spreadsheet error"):
            load([row])


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (["1", "0", "1", "0"], "values of 'b', such as '1', look like labels.*needs both sentences"),
        (["6.5", "2", "7", "1.5"], "look like labels"),
        (["yes", "no", "no", "yes"], "look like labels"),
        (["gut", "schlecht", "gut", "gut"], "hold no minimal pairs"),
        (SENTENCES[::-1], "hold no minimal pairs"),
    ],
)
def test_a_column_of_something_else_is_not_the_bad_sentence(pairs, second, cause):
    text = "a\tb\n" + "".join(f"{first}\t{other}\n" for first, other in zip(SENTENCES, second, strict=True))
    with pytest.raises(HeadwiseError, match=f"line 2: .*{cause}"):
        pairs(text, columns=["a", "b"], skip_invalid=True)


def test_forms_of_one_word_need_share_nothing(pairs):
    assert len(pairs("good,bad\nis,are\nam,is\nwent,go\nbetter,good\nwas,were\n")) == 5


@pytest.mark.parametrize(
    ("header", "end"),
    [
        ("Sentence A,Sentence B", "."),
        ("Sentence A,Sentence B", ""),
        ("Richtig so,Falsch", ""),
        ("Satz gut,Satz mies", "."),
    ],
)
def test_a_header_under_numbered_columns_is_never_scored(pairs, header, end):
    body = "".join(f"The {noun} is here{end},The {noun} are here{end}\n" for noun in NOUNS)
    with pytest.raises(HeadwiseError, match=r"line 1: .*could be a header or a pair"):
        pairs(f"{header}\n{body}", columns=[1, 2])
    assert pairs(f"{header}\n{body}", columns=header.split(",")) == pairs(body, columns=[1, 2])
    assert len(pairs(body, columns=[1, 2])) == len(NOUNS)


def test_a_contrast_is_never_lost_as_a_header(tmp_path):
    body = "".join(f"The {noun}s,The {noun},are,is\n" for noun in NOUNS)
    with pytest.raises(HeadwiseError, match=r"line 1: .*could be a header or a contrast"):
        load_contrasts(write(tmp_path / "a.csv", body), columns=[1, 2, 3, 4])
    for header in "a,b,c,d\n", "Context 1,Context 2,Word 1,Word 2\n":
        assert len(load_contrasts(write(tmp_path / "a.csv", header + body), columns=[1, 2, 3, 4])) == len(NOUNS)


@pytest.mark.parametrize("blank", ["_", "__", "___", "______", "[MASK]", "<mask>", "[blank]", "{}", "＿＿"])
def test_a_blank_is_the_blank_however_it_is_written(blank):
    assert contrasts(f"The N {blank} at dawn.").sentences[0].other_context == "The wren ___ at dawn."
    assert contrasts(f"N在{blank}。").sentences[0].context == "wrens在___。"


def test_what_is_no_blank_stays_text_and_a_context_without_one_is_a_prefix():
    for context in "The N of old_town", "The N on [MASK] ___ well.", "The N in the U.S. ___":
        assert contrasts(context).sentences[0].context == context.replace("N", "wrens")
    assert len(contrasts("I saw the N.", "They", "It")) == 1
    for context, cause in ("The N X at dawn.", "after the full stop"), ("The N _ at _.", "more than one blank"):
        with pytest.raises(HeadwiseError, match=f"line 1: .*{cause}"):
            contrasts(context)


def test_token_ids_and_pieces_are_no_answers_but_numbers_can_be():
    for answers in (17, 4), (17.0, 4.0), ("tensor(17)", "tensor(4)"), ("Ġsing", "Ġsings"), ("▁sing", "▁sings"):
        with pytest.raises(HeadwiseError, match=r"line 1: the answers.*(token IDs|pieces)"):
            contrasts("The N [MASK]", *answers)
    assert not contrasts("2 N and 2 more make", 4, 5).notes
    assert "not as token IDs" in contrasts("Two N and two more make ___", 4, 5).notes[0]


def test_pairs_in_subfolders_are_read_but_no_result_or_hidden_copy(tmp_path):
    files = "top", "a/simple", "a/more/simple", "b/more/simple", "a/.checkpoints/simple", "out/pairs"
    for name in files:
        write(tmp_path / "set" / f"{name}.jsonl", jsonl({"sentence_good": f"{name} is", "sentence_bad": f"{name} are"}))
    write(tmp_path / "set/out/run.json", "{}")
    (tmp_path / "set/a/loop").symlink_to(tmp_path / "set")
    found = load_minimal_pairs(tmp_path / "set")
    assert [pair.good for pair in found.sentences] == [f"{name} is" for name in files[:4]]
    assert [pair.paradigm for pair in found.sentences] == ["top", "set/a/simple", "a/more/simple", "b/more/simple"]
    assert found.name == "set" and "(3 files)" in found.notes[0]


def test_a_treebanks_subfolders_are_not_left_out_in_silence(tmp_path):
    write(tmp_path / "a.conllu", TREEBANK)
    write(tmp_path / "not-to-release/a.conllu", TREEBANK)
    assert not load_treebank(tmp_path).notes
    write(tmp_path / "more/b.conllu", TREEBANK)
    assert "b.conllu, were not read" in load_treebank(tmp_path).notes[0]


def test_rublimps_header_is_known_but_not_that_of_translations(tmp_path, pairs):
    text = "id,source_sentence,target_sentence,phenomenon,PID\n7,Кот спит.,Кот спят.,Agreement,verb_number\n"
    [pair] = load_minimal_pairs(write(tmp_path / "a.csv", text)).sentences
    assert (pair.good, pair.bad, pair.paradigm, pair.phenomenon) == (
        "Кот спит.",
        "Кот спят.",
        "verb_number",
        "Agreement",
    )
    with pytest.raises(HeadwiseError, match="which sentence is the good one"):
        pairs("source_sentence,target_sentence\nКот спит.,The cat sleeps.\n")


def test_of_keys_that_differ_in_case_the_exact_one_is_read():
    row = {"Paradigm": "wrong", "paradigm": "right", "s": "It is.", "S": "It are."}
    found = load_minimal_pairs([row], columns=["s", "S"])
    assert [(pair.good, pair.bad, pair.paradigm) for pair in found.sentences] == [("It is.", "It are.", "right")]
    assert ["'Paradigm' was not" in note for note in found.notes] == [True]
    frame = pd.DataFrame([{"context": "Al met Bo", "question": "Who?", "answer": "Al", "Answer": "Bo"}])
    assert load_questions(frame).sentences[0].answers[0].text == "Al"


def test_a_pattern_works_where_the_system_calls_it_an_invalid_name(tmp_path, monkeypatch):
    def as_on_windows(look_up):
        def refusing(path, **options):
            if "*" in str(path):
                raise OSError(errno.EINVAL, "The filename, directory name, or volume label syntax is incorrect")
            return look_up(path, **options)

        return refusing

    for name in "ab":
        write(tmp_path / f"{name}.csv", f"good,bad\n{name} is,{name} are\n")
    for name in "stat", "lstat":
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    assert [pair.good for pair in load_minimal_pairs(tmp_path / "*.csv").sentences] == ["a is", "b is"]

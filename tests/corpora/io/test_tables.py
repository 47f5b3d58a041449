"""Which columns and rows of a table are read, and tables that are not text."""

import csv
import json

import conllu
import numpy as np
import pandas as pd
import pytest

from headwise import HeadwiseError, load_pairs, load_questions, load_treebank
from headwise.corpora.corpus import refuse_overlap
from headwise.corpora.questions.sheets import load_sheet
from tests.corpora.readers import SHEET, fields
from tests.corpora.tasks.samples import TREEBANK, write

PAIRS = [
    ("An owl hunts at night.", "A bird flies.", 3.8),
    ("It rains all day.", "It pours.", 0.5),
    ("We left early.", "Go.", 2.0),
]
BODY = "".join(f"{a},{b},{score}\n" for a, b, score in PAIRS)
UNSCORED = "".join(f"{a},{b}\n" for a, b, _ in PAIRS)


class Dataset:
    """As much of a Hugging Face dataset as headwise uses."""

    def __init__(self, frame):
        self.to_pandas = lambda: frame


def triples(pairs):
    return fields(pairs, "first", "second", "score")


def with_column(cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(BODY.splitlines(), cells.split(), strict=True))


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: load_pairs(write(tmp_path / "pairs.csv", text), **options)


@pytest.mark.parametrize(
    ("text", "score", "noted"),
    [
        ("s1,s2,rating\n" + BODY, "rating", False),
        ("s1,s2,Note\n" + BODY, "Note", True),
        ("s1,s2,score,score_sd\n" + with_column(".1 .2 .9"), "score", False),
        ("s1,s2,score,length\n" + with_column("5 4 3"), "score", False),
        ("s1,s2,mean,pair_id\n" + with_column("7 8 9"), "mean", False),
        ("s1,s2,judged,genre\n" + with_column("news news web"), "judged", True),
        (BODY, "column 3", False),
    ],
)
def test_the_score_is_the_only_column_that_can_be_it(read, text, score, noted):
    pairs = read(text)
    assert (triples(pairs), pairs.columns["score"], bool(pairs.notes)) == (PAIRS, score, noted)


@pytest.mark.parametrize(
    "titles", ["value,score_sd", "mean,score_sd", "rating,label", "ann,bo", "judged,predictedScore", "sd,pair_id"]
)
@pytest.mark.parametrize("form", ["csv", "jsonl", "frame"])
def test_a_doubtful_score_is_asked_for(tmp_path, titles, form):
    frame = pd.DataFrame([(*pair, 0.25) for pair in PAIRS], columns=["s1", "s2", *titles.split(",")])
    text = frame.to_csv() if form == "csv" else frame.to_json(orient="records", lines=True)
    source = frame if form == "frame" else write(tmp_path / f"pairs.{form}", text)
    with pytest.raises(HeadwiseError, match="--columns"):
        load_pairs(source)
    assert triples(load_pairs(source, columns=frame.columns[:3].tolist())) == PAIRS


def test_a_first_pair_with_a_bad_score_is_no_header(read):
    for top in (
        "A cat sat.,A cat sits.,?",
        "A cat sat.,A cat sits.,high",
        "the cat sat down here,it sat down there,high",
    ):
        with pytest.raises(HeadwiseError, match="line 1: the score"):
            read(f"{top}\n{BODY}")


@pytest.mark.parametrize(
    ("text", "count", "note"),
    [
        ("Original sentence,Rewritten sentence\n" + UNSCORED, 3, "Line 1 .* taken for a header"),
        ("On the left,On the right,Grade (1-5)\n" + BODY, 3, "Line 1 .* taken for a header"),
        ("a cat,the cat\nan owl flew,the owl flew\n", 2, "Line 1 .* taken for a pair"),
        ("A cat sat.,,\n" + BODY, 3, "line 1 .*A cat sat.* taken for a title"),
        ("A cat sat.,It sits.,1\ns1,s2,score\n" + BODY, 3, "line 1 .*A cat sat.* taken for a title"),
    ],
)
def test_a_doubtful_first_row_is_noted(read, text, count, note):
    pairs = read(text)
    assert len(pairs) == count
    assert pd.Series(pairs.notes).str.contains(note).tolist() == [True]


def test_a_first_row_that_is_unlike_the_pairs_below_is_not_scored(read):
    with pytest.raises(HeadwiseError, match=r"line 1: .*could be a header or a pair"):
        read("What we wrote,What they wrote\n" + UNSCORED)


def test_a_header_in_the_middle_is_no_pair(read):
    with pytest.raises(HeadwiseError, match="line 5: the row repeats the header"):
        read(2 * f"s1,s2\n{UNSCORED}")


def test_a_very_long_quoted_cell(read):
    usual, long = csv.field_size_limit(), "a," + "b" * 200_000
    assert triples(read(f's1,s2,score\n"{long}",c,1\n')) == [(long, "c", 1)]
    assert csv.field_size_limit() == usual


def every_form(frame, folder):
    frame.to_parquet(folder / "table.parquet")
    frame.to_json(folder / "table.jsonl", orient="records", lines=True)
    read_back = pd.read_parquet(folder / "table.parquet")  # with arrays for lists, as a dataset gives them
    return [frame, Dataset(read_back), frame.to_dict("records"), folder / "table.parquet", str(folder / "*.parq*")]


def test_pairs_in_every_form(tmp_path):
    expected = [*PAIRS, ("No score.", "NA", None)]
    frame = pd.DataFrame(expected, columns=["sentence1", "sentence2", "label"], index=[9, 3, 5, 1])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Pairs", startrow=2)
    narrow = frame.astype({"label": np.float32})
    sources = [
        *every_form(frame, tmp_path),
        tmp_path / "book.xlsx",
        narrow,
        tmp_path,
        list(load_pairs(frame).sentences),
    ]
    for source in sources:
        assert triples(load_pairs(source)) == expected
    assert [pair.line for pair in load_pairs(tmp_path / "book.xlsx").sentences] == [4, 5, 6, 7]


def test_frames_are_told_apart_by_their_content():
    frame = pd.DataFrame(PAIRS)
    refuse_overlap({"train": load_pairs(frame), "test": load_pairs(frame[:1])})
    with pytest.raises(HeadwiseError, match="same place"):
        refuse_overlap({"train": load_pairs(frame), "test": load_pairs(frame.copy())})


def test_flat_questions_in_every_form(tmp_path):
    context = "Ann saw Bo, and Bo saw Ann."
    answers = [{"text": ["Bo", "Ann"], "answer_start": [16, 23]}, {"text": [], "answer_start": []}]
    frame = pd.DataFrame({"id": ["a", "b"], "context": context, "question": ["Who?", "Why?"], "answers": answers})
    document = write(tmp_path / "list.json", json.dumps(frame.to_dict("records")))
    for source in *every_form(frame, tmp_path), tmp_path / "table.jsonl", document:
        questions = load_questions(source).sentences
        assert [(q.id, [(a.text, a.start) for a in q.answers]) for q in questions] == [
            ("a", [("Bo", 16), ("Ann", 23)]),
            ("b", []),
        ]
    pd.DataFrame({"Context": [context], "Question": "Who?", "Answer": "Bo", "answer_start": 16}).to_excel(
        tmp_path / "book.xlsx"
    )
    assert load_questions(tmp_path / "book.xlsx").sentences[0].answers[0].start == 16
    with pytest.raises(HeadwiseError, match=r"line 3: .*not one whole JSON object"):
        load_questions(write(tmp_path / "cut.jsonl", (tmp_path / "table.jsonl").read_text() + '{"id": '))


def test_trees_in_every_form(tmp_path):
    row = {
        "tokens": ["del", "de", "el", "mar"],
        "head": ["None", "3", "3", "0"],
        "deprel": ["_", "case", "det", "root"],
    }
    for source in every_form(pd.DataFrame([row]), tmp_path):
        assert fields(load_treebank(source), "words", "governors") == [(("de", "el", "mar"), (3, 3, 0))]
    treebank = load_treebank(write(tmp_path / "a.conllu", TREEBANK))
    for trees in list(treebank.sentences), conllu.parse(TREEBANK), str(tmp_path / "**" / "*.conllu"):
        assert fields(load_treebank(trees), "written", "governors") == fields(treebank, "written", "governors")


def test_a_workbook_with_two_tables_is_refused_with_the_names_of_those_two(tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["sentence1", "sentence2", "label"])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Items")
        frame.to_excel(book, sheet_name="Fillers")
    with pytest.raises(HeadwiseError, match=r"any of the sheets 'Items', 'Fillers'\."):
        load_pairs(tmp_path / "book.xlsx")


def test_a_sheet_that_was_saved_as_a_workbook(tmp_path):
    pd.DataFrame([(1, *row[1:]) for row in SHEET[1:]], columns=SHEET[0]).to_excel(tmp_path / "a.xlsx", index=False)
    assert fields(load_sheet(tmp_path / "a.xlsx").questions, "id") == [("1-grandparent",), ("1-control",)]


@pytest.mark.parametrize("load", [load_pairs, load_questions, load_treebank])
def test_what_is_not_such_a_table(tmp_path, load):
    for source, message in (
        (write(tmp_path / "a.parquet", "text"), "cannot be read as Parquet"),
        (write(tmp_path / "a.xlsx", b"PK\x05\x06" + bytes(18)), "workbook|spreadsheet"),
        ({"train": Dataset(None), "test": Dataset(None)}, "Choose a split"),
        (pd.DataFrame({"a": [[1]]}), "column"),
        (pd.DataFrame(), "empty"),
        (str(tmp_path / "*.none"), "no file matches"),
    ):
        with pytest.raises(HeadwiseError, match=message):
            load(source)

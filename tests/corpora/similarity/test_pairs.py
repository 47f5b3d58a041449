import contextlib
import csv
import gzip
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headwise import HeadwiseError, load_pairs
from headwise.corpora.similarity.pairs import scored

PAIRS = [
    ('"Stop, she said.', "A cat; a dog, and I.", 4.5),
    ("NA", 'It is 5" long"', 0.0),
    ("¿Qué tal?", "=1+1", 2.25),
    ("One more.", "And the last.", 3.0),
]


def table(separator, header=("sentence1", "sentence2", "score"), decimal=".", rows=PAIRS, **options):
    text = io.StringIO()
    body = [(first, second, str(score).replace(".", decimal)) for first, second, score in rows]
    csv.writer(text, delimiter=separator, **options).writerows([header, *body] if header else body)
    return text.getvalue()


def lines(template):
    return "".join(template.format(i=i, a=a, b=b, s=s) + "\n" for i, (a, b, s) in enumerate(PAIRS))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "pairs.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_pairs(path, **options)

    return read


def triples(pairs):
    return [(pair.first, pair.second, pair.score) for pair in pairs.sentences]


@pytest.mark.parametrize(
    "content",
    [
        table(","),
        table(";", decimal=","),
        table(",", decimal=","),
        table("\t"),
        table(",", quoting=csv.QUOTE_ALL),
        table(",", header=None),
        table(";", header=None, decimal=","),
        table(",", header=("Sentence 1", "SENTENCE_2", "Similarity")),
        table(",", header=("0", "1", "2")),
        "".join('"{}", "{}", {}\n'.format(a.replace('"', '""'), b.replace('"', '""'), s) for a, b, s in PAIRS),
        table(",", header=("una", "otra", "nota")),
        "My pairs, 2024\n\n" + table(","),
        "My pairs;;\n;;\n" + table(";") + ";;\n\n",
        "sep=;\n" + table(";", header=None),
        table(",").encode("utf-8-sig"),
        table("\t").encode("utf-16"),
        gzip.compress(table(",").encode(), mtime=0),  # the bytes name the test, alike in every worker
        lines("{a}\t{b}\t{s}"),
        lines("news\tsource\t2012test\t000{i}\t{s}\t{a}\t{b}").replace("=1+1", "=1+1\tone\ttwo"),
        "index\tgenre\tsentence1\tsentence2\tscore\n" + lines("{i}\tnews\t{a}\t{b}\t{s}"),
        "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"
        + lines("{i}\t{a}\t{b}\t{s}\tNEUTRAL"),
        "".join(json.dumps({"id": 1, "label": s, "text_a": a, "text_b": b}) + "\n\n" for a, b, s in PAIRS),
    ],
    ids=lambda content: ascii(content[:24]),
)
def test_every_layout_gives_the_same_pairs(read, content):
    assert triples(read(content)) == PAIRS


@pytest.mark.parametrize("separator", "\t,;")
def test_stray_quotation_marks_do_not_swallow_rows(read, separator):
    rows = [('"Go', "on", 1.0), ("in", "between", 2.0), ('home"', "now", 3.0)]
    assert triples(read("".join(separator.join(map(str, row)) + "\n" for row in rows))) == rows


def test_a_quoted_cell_may_span_lines(read):
    pairs = read(table(",", rows=[("Two\nlines", "b", 1.0), ("c", "d", 2.0)]))
    assert [(pair.first, pair.line) for pair in pairs.sentences] == [("Two\nlines", 2), ("c", 4)]


def test_a_missing_score_is_none_and_never_zero(read):
    pairs = read("s1,s2,score\na,b,\nc,d,NA\ne,f,0\ng,h,1\n")
    assert [pair.score for pair in pairs.sentences] == [None, None, 0, 1]
    assert [skipped.line for skipped in scored(pairs).skipped] == [2, 3]
    with pytest.raises(HeadwiseError, match="no scores"):
        scored(read("index\tsentence1\tsentence2\n" + lines("{i}\t{a}\t{b}")))
    with pytest.raises(HeadwiseError, match="same score"):
        scored(read("s1,s2,label\na,b,-1\nc,d,-1\n"))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (lines("{i}\t{a}\t{b}\t{s}"), [2, 3, 4]),
        ("s1\ts2\tlabel\tscore\n" + lines("{a}\t{b}\t{i}\t{s}"), ["S1", "s2", "score"]),
        ("s1\ts2\tlabel\tscore\n" + lines("{a}\t{b}\t{i}\t{s}"), [1, 2, 4]),
        ("n\tleft\tright\tmean\n" + lines("{i}\t{a}\t{b}\t{s}"), ["left", "right", "mean"]),
        ("n\tleft\tright\tmean\n" + lines("{i}\t{a}\t{b}\t{s}"), [2, 3, 4]),
        ("".join(json.dumps({"x": a, "y": b, "z": s}) + "\n" for a, b, s in PAIRS), ["x", "y", "z"]),
    ],
)
def test_ambiguous_columns_are_asked_for(read, content, columns):
    with pytest.raises(HeadwiseError, match="--columns"):
        read(content)
    assert triples(read(content, columns=columns)) == PAIRS


@pytest.mark.parametrize(
    "content", [lines("{i}\t{a}\t{b}"), lines("{a}\t{b}\t{i}"), "pair_id\tleft\tright\n" + lines("7\t{a}\t{b}")]
)
def test_ids_are_not_taken_for_scores(read, content):
    with pytest.raises(HeadwiseError, match="scores or IDs"):
        read(content)


def test_the_first_row_is_neither_lost_nor_invented(read):
    assert [pair.first for pair in read("left\tright\n" + lines("{a}\t{b}")).sentences] == [a for a, _, _ in PAIRS]
    with pytest.raises(HeadwiseError, match="line 1: the score"):
        read("A cat.\tA dog.\t4.5*\n" + lines("{a}\t{b}\t{s}"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,b,3,5", "4 cell"),
        ("a,3", "2 cell"),
        (",b,3", "empty"),
        ("a,b,high", "'high'"),
        ("a,b,1e999", "not a number"),
    ],
)
def test_a_broken_row_is_named_or_skipped(read, row, cause):
    content = table(",") + row + "\n"
    with pytest.raises(HeadwiseError, match=f"line 6.*{cause}"):
        read(content)
    pairs = read(content, skip_invalid=True)
    assert (triples(pairs), len(pairs.skipped)) == (PAIRS, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "empty"), ("s1,s2,score\n", "empty"), ("Just prose\nand more\n", "not a table"), ('[{"a": 1}]', "JSONL")],
)
def test_what_is_no_table_of_pairs(read, content, cause):
    with pytest.raises(HeadwiseError, match=cause):
        read(content)


sentences = st.text("ab é,;\"'\t", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(sentences, sentences, st.sampled_from([0.0, 2.5])), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table(separator, rows=rows).encode())
    assert triples(load_pairs(path, normalize=False)) == rows


@given(st.text('a1,;\t"\n{}:.', max_size=40))
def test_any_text_gives_pairs_or_our_own_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    with contextlib.suppress(HeadwiseError):
        assert all(pair.first and pair.second for pair in load_pairs(path).sentences)


@pytest.mark.parametrize(("split", "count"), [("train", 5749), ("dev", 1500), ("test", 1379)])
def test_the_layouts_of_sts_b_agree(data, split, count):
    original = load_pairs(data / f"stsbenchmark/sts-{split}.csv")
    assert len(original) == count
    for own, glue in zip(original.sentences, load_pairs(data / f"stsb-glue/{split}.tsv").sentences, strict=True):
        # GLUE's dev file lacks a few of the original's quotation marks.
        assert len({re.sub("[\"']", "", f"{pair.first}\t{pair.second}") for pair in (own, glue)}) == 1
        assert glue.score == (None if split == "test" else own.score)
    for language in "en", "es":
        found = load_pairs(data / f"stsb-multi-mt/stsb-{language}-{split}.csv")
        assert [pair.score for pair in found.sentences] == [pair.score for pair in original.sentences]


@pytest.mark.parametrize(("split", "count"), [("train", 4500), ("trial", 500), ("test_annotated", 4927)])
def test_sick(data, split, count):
    scores = [pair.score for pair in load_pairs(data / f"sick/SICK_{split}.txt").sentences]
    assert (len(scores), min(scores), max(scores)) == (count, 1, 5)

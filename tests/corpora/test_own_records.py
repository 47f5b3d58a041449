"""Trees and minimal pairs that a user's own reader makes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise import HeadwiseError, MinimalPair, Tree
from headwise.runs.inputs import as_treebanks
from tests.extraction.plain_scores import language_model

WORDS, RELATIONS = ["Dogs", "bark"], ["nsubj", "root"]


def test_a_tree_is_what_its_file_would_give(tmp_path):
    (file := tmp_path / "one.conllu").write_text(
        "# item = 7\n1\tDogs\t_\tNOUN\t_\tNumber=Plur\t2\tnsubj\t_\t_\n2\tbark\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
    )
    made = Tree(pd.Series(WORDS), np.array([2, 0]), RELATIONS, tags=["NOUN|Number=Plur", "VERB"], comments={"item": 7})
    (read,), (own,) = (headwise.load_treebank(source).sentences for source in (file, iter([made])))
    assert replace(own, path=read.path, line=read.line, tokens=read.tokens) == read


def test_records_are_numbered_unless_they_are_named():
    trees = [Tree(WORDS, [2, 0], RELATIONS), Tree(["Go"], [0], ["root"], id=40), Tree(["No"], [0], ["root"])]
    assert [(tree.id, tree.line) for tree in headwise.load_treebank(trees).sentences] == [("1", 1), ("40", 2), ("3", 3)]
    assert [len(treebank) for treebank in as_treebanks([trees, trees[:1]], None)] == [3, 1]
    assert [one.id for one in headwise.extract(language_model("bert")[1], trees)] == ["1", "40", "3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Dogs bark", [2, 0], RELATIONS), "words are a list with an entry for each word"),
        (([], [], []), "it has no words"),
        ((WORDS, [2], RELATIONS), "'Dogs bark' cannot be made: it has 2 words and 1 governor"),
        ((WORDS, [2, 0], RELATIONS, ["dog"]), "2 words and 1 lemma"),
        ((WORDS, [1, -1], RELATIONS), "governor 2 is -1, not a number from 1 to 2, or 0 for a root"),
        ((WORDS, ["2", "0"], RELATIONS), "governor 1 is '2'"),
        ((WORDS, [1, 1], RELATIONS), "word 1 is on a cycle"),
        ((["Dogs", np.nan], [2, 0], RELATIONS), "word 2 is nan"),
        ((WORDS, [2, 0], ["nsubj", ""]), "relation 2 is ''"),
    ],
)
def test_a_faulty_tree_is_refused_where_it_is_made(arguments, message):
    with pytest.raises(HeadwiseError, match=message):
        Tree(*arguments)


def test_a_tree_that_was_changed_after_reading_is_checked_again(english):
    first, second = english.sentences[:2]
    broken = [first, replace(second, governors=second.governors[1:])]
    with pytest.raises(HeadwiseError, match=r"line 2: it has \d+ words and \d+ governors"):
        headwise.load_treebank(broken)
    assert headwise.load_treebank(broken, skip_invalid=True).sentences == (first,)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bad": np.nan}, "its bad sentence is nan"),
        ({"good": " "}, "its good sentence is ' '"),
        ({"paradigm": None}, "its paradigm is None"),
        ({"distance": 1.5}, "its distance is 1.5"),
        ({"attractors": "two"}, "its number of attractors is 'two'"),
    ],
)
def test_a_faulty_pair_is_refused_where_it_is_made(changes, message):
    with pytest.raises(HeadwiseError, match=message):
        MinimalPair(**{"good": "Dogs bark.", "bad": "Dogs barks."} | changes)


@pytest.mark.parametrize("normalize", [True, False])
def test_identical_sentences_are_skipped(normalize):
    pairs = [MinimalPair("It is.", "It is."), MinimalPair("It is.", "It are.", item=0)]
    read = headwise.load_minimal_pairs(pairs, normalize=normalize)
    assert [(pair.id, pair.item) for pair in read.sentences] == [("2", "0")] and read.skipped[0].line == 1


def test_judge_takes_own_pairs_as_it_takes_a_table():
    _, model = language_model("gpt2")
    rows = [
        {"good": f"The {noun} is.", "bad": f"*The {noun} are.", "paradigm": "be", "item": at // 2, "attractors": at % 2}
        for at, noun in enumerate(["dog", "cat", "man", "map"])
    ]
    from_table, own = (headwise.judge(model, pairs) for pairs in (rows, [MinimalPair(**row) for row in rows]))
    pd.testing.assert_frame_equal(own.tables["judge_scores"], from_table.tables["judge_scores"])
    with pytest.raises(HeadwiseError, match="is a minimal pair"):
        headwise.score(model, [MinimalPair(**rows[0])])
    with pytest.raises(HeadwiseError, match="not a single MinimalPair"):
        headwise.judge(model, MinimalPair(**rows[0]))

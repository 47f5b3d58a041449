import pytest

from headwise.errors import FileError
from tests.corpora.tasks.samples import TREES, load, read, summary

GOOD = "(ROOT (NP (NN owl)))\n"


def test_phrases_without_wrapper_tags_or_traces(tmp_path):
    task = load(tmp_path, "constituents", TREES)
    assert summary(task.train) == [
        ("Zoë owl(s) tried hooting .", [((0, 2), "NP"), ((0, 5), "S"), ((2, 4), "VP"), ((3, 4), "S", "VP")]),
        ("Hush", [((0, 1), "INTJ")]),
    ]
    assert task.multi_label


@pytest.mark.parametrize(
    "tree",
    [
        "( (NP (# #) (CD 1\\/2)) )",
        "(NP(# #)(CD 1/2))",
        "(TOP (ROOT (NP (NP (# #) (CD 1/2)))))",
        "(ROOT\n(NP\n(#\n#)\n(CD 1/2)))",
    ],
)
@pytest.mark.parametrize("gap", ["", "\n", "\n\n  "])
def test_trees_however_they_are_wrapped_and_laid_out(tmp_path, tree, gap):
    content = "*x* a notice (1995) *x*\n" + tree + gap + tree
    assert read(tmp_path, "constituents", content) == [("# 1/2", [((0, 2), "NP")])] * 2


def test_a_very_deep_tree(tmp_path):
    assert read(tmp_path, "constituents", "(S " * 999 + "(NN owl)" + ")" * 999) == [("owl", [((0, 1), "S")])]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("(ROOT (S (NP (NN owl))", "not closed"),
        ("(ROOT (S (NP (NN owl)))) (VP (VB go)))", "follows the bracket that closes"),
        ("(ROOT (NP the owl))", "not alone"),
        ("(ROOT (NP (DT the) owl))", "not alone"),
        ("(ROOT (NP (owl)))", "needs a tag and a word"),
    ],
)
def test_a_broken_tree_is_named_and_does_not_harm_its_neighbours(tmp_path, tree, cause):
    content = GOOD + tree + "\n" + GOOD
    with pytest.raises(FileError, match=f"line 2: .*{cause}"):
        load(tmp_path, "constituents", content)
    corpus = load(tmp_path, "constituents", content, skip_invalid=True).train
    assert summary(corpus) == [("owl", [((0, 1), "NP")])] * 2
    assert [skipped.id for skipped in corpus.skipped] == ["a-2"]

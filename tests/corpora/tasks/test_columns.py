import pytest

from headwise.corpora.tasks import load_task
from headwise.errors import FileError
from tests.corpora.tasks.samples import TREEBANK, TREES, conllu, load, read, write


def test_pos_labels_words_but_not_ranges_or_empty_nodes(tmp_path):
    tags = ["PROPN", "PART", "NOUN", "VERB", "PUNCT"]
    assert read(tmp_path, "pos", TREEBANK) == [
        ("Zoë 's owls hoot .", [((i, i + 1), tag) for i, tag in enumerate(tags)]),
        ("Hush", [((0, 1), "INTJ")]),
    ]


def test_pos_needs_no_tree_and_takes_no_underscore_for_a_tag(tmp_path):
    assert read(tmp_path, "pos", conllu("1 Owls _ _", "2 hoot _ VERB")) == [("Owls hoot", [((1, 2), "VERB")])]


def test_dependencies_run_from_dependent_to_governor(tmp_path):
    assert read(tmp_path, "dependencies", TREEBANK)[0][1] == [
        ((0, 1), (2, 3), "nmod:poss"),
        ((1, 2), (0, 1), "case"),
        ((2, 3), (3, 4), "nsubj"),
        ((3, 4), (3, 4), "root"),
        ((4, 5), (3, 4), "punct"),
    ]


def test_dependencies_need_a_tree(tmp_path):
    with pytest.raises(FileError, match="line 1: the governor is '_'"):
        load(tmp_path, "dependencies", conllu("1 Hush _ INTJ"))


def test_a_feature_labels_only_the_words_that_have_it(tmp_path):
    assert [targets for _, targets in read(tmp_path, "Number", TREEBANK)] == [[((0, 1), "Sing"), ((2, 3), "Plur")], []]
    assert read(tmp_path, "Gender[psor]", TREEBANK)[0][1] == [((2, 3), "Fem,Masc")]


def test_an_unknown_name_lists_the_tasks_and_the_features(tmp_path):
    with pytest.raises(FileError, match=r"pos, constituents.*features here: Gender\[psor\], Number, Tense\.$"):
        load(tmp_path, "Gender", TREEBANK)


def test_a_misspelt_task_is_named_whatever_the_files(tmp_path):
    with pytest.raises(FileError, match="'constituent' is not a built-in task"):
        load(tmp_path, "constituent", TREES)
    folder = write(tmp_path / "trees" / "one.ptb", TREES).parent
    with pytest.raises(FileError, match="'constituent' is not a built-in task"):
        load_task("constituent", train=folder, test=folder)


def test_a_feature_past_the_limit_is_not_called_unknown(tmp_path):
    with pytest.raises(FileError, match="raise the limit"):
        load(tmp_path, "Number", conllu("1 Hush") + TREEBANK, limit=1)

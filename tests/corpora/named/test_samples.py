import re

import pytest
from typer.testing import CliRunner

import headwise
from headwise.atlases.treebanks import wanted_treebanks
from headwise.cli import app
from headwise.corpora.treebanks.treebank import load_treebank
from tests import tiny
from tests.sentences import load_sample

LABELLED = "model-written and model-labelled"


@pytest.mark.parametrize(
    ("typed", "name", "language"), [("sample:en", "en", "English"), ("Sample:ES", "es", "Spanish")]
)
def test_a_sample_is_read_by_its_name_and_an_atlas_knows_its_language(typed, name, language):
    trees = load_treebank(typed, limit=2)
    assert (trees.name, trees.sentences[1].id) == (f"sample:{name}", f"{name}-002")
    (wanted,) = wanted_treebanks(typed)
    assert (wanted.label, wanted.language, wanted.family) == (trees.name, language, "Indo-European")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("sample:fr", "There is no corpus sample:fr. Try sample:en or sample:es."),
        ("sample:", "There is no corpus sample:. Try sample:en or sample:es."),
        ("sample:en/dev", "the samples have no splits. Try sample:en."),
        ("sample:en@2.7", "Leave out @2.7."),
    ],
)
def test_a_wrong_name_gets_the_right_one(typed, message):
    with pytest.raises(headwise.HeadwiseError, match=re.escape(message)):
        load_treebank(typed)


def test_the_note_follows_the_sentences_and_no_others():
    trees = load_treebank("sample:en", limit=5)
    for corpus in trees, load_treebank(list(trees.sentences)):
        assert LABELLED in corpus.notes[0]
    assert not load_sample("en").notes


@pytest.mark.full
def test_a_result_its_methods_and_a_comparison_say_who_wrote_the_sentences(tmp_path):
    results = [headwise.demo(language, model=tiny.model("bert"), limit=20) for language in ("en", "es")]
    assert LABELLED in results[0].notes[0] and LABELLED in headwise.compare(results).notes[0]
    assert LABELLED in (results[0].save_paper(tmp_path / "paper") / "methods.tex").read_text()


@pytest.mark.parametrize("name", ["sample:en", "sample:es"])
def test_a_sample_has_enough_of_everything_for_an_atlas(name):
    trees = load_treebank(name)
    assert len(set(trees.texts)) == len(trees) >= 300
    assert all("_" not in tree.lemmas for tree in trees.sentences)
    pairs, rules = headwise.agreement_pairs(trees)
    verbs = rules[rules["construction"] == "subject-verb"]
    assert verbs["agreeing"].equals(verbs["arcs"])
    with_attractor = {
        pair.good for pair in pairs.sentences if pair.paradigm == "subject-verb number" and pair.attractors
    }
    assert len(with_attractor) >= 100


@pytest.mark.full
def test_the_demo_ends_with_the_command_for_the_atlas(model_folder, tmp_path):
    ended = CliRunner().invoke(
        app, ["demo", "--language", "es", "--model", str(model_folder), "--limit", "10", "--out", str(tmp_path / "out")]
    )
    assert ended.stdout.splitlines()[-1].endswith(f"headwise atlas {model_folder} --treebank sample:es")

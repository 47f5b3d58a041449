"""In every study, a corpus that holds each record twice is no more evidence than the corpus itself."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import headwise
from headwise.corpora.spans import Example, Target
from headwise.corpora.tasks import Task
from headwise.runs.copies import Copies, with_mean_score
from headwise.studies import STUDIES
from headwise.studies.layers.tasks import without_copies
from tests import pairs, squad, tiny
from tests.examples import example, sample_file
from tests.paper.methods import methods

pytestmark = pytest.mark.usefixtures("undrawn")
QUICKER = {
    "probe": {"resilience": False, "untrained": False, "recipe": "converged"},
    "layers": {"seeds": 1, "control_task": False},
    "trees": {"ranks": None, "untrained": False},
    "clusters": {"reducer": "fast"},
    "finetune_similarity": {"epochs": 1},
    "finetune_questions": {"epochs": 1},
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def double(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        text = json.dumps({"data": 2 * json.loads(text)["data"]})
    else:
        text += text if path.suffix == ".conllu" else text.partition("\n")[2]
    path.write_text(text, encoding="utf-8")


# An experiment with a doubled row is refused, and its own tests have repeated items.
@pytest.mark.parametrize("name", [name for name in STUDIES if name not in ("inspect", "stimuli")])
@pytest.mark.quick_for("heads", "judge", "trees")
def test_a_doubled_corpus_changes_no_score_and_no_interval(name):
    study, arguments = STUDIES[name], example(name) | QUICKER.get(name, {})
    once = study.function("model", **arguments, out="once")
    corpora = [path for path in Path().iterdir() if path.suffix in (".conllu", ".csv", ".tsv", ".json")]
    assert corpora
    for path in corpora:
        double(path)
    twice = study.function("model", **arguments, out="twice")

    comparison = study.module("comparison").Comparison([once.run, twice.run])
    first, second = comparison.extract(once), comparison.extract(twice)
    # `heads` shows the relations with --min-arcs arcs, and counts copies among those.
    tables = [extract.headlines.set_index(["part", "metric"]) for extract in (first, second)]
    numbers = [table.loc[tables[0].index].to_numpy(float) for table in tables]
    assert np.nanmax(numbers[0][:, 2] - numbers[0][:, 1]) > 0
    np.testing.assert_allclose(*numbers, rtol=1e-3, atol=1e-3)  # other batches round differently
    assert [len(scored.rows) for scored in first.scored] == [len(scored.rows) for scored in second.scored]
    for table_name, table in once.tables.items():
        if "sentences" in table:
            assert twice.tables[table_name]["sentences"].tolist() == table["sentences"].tolist(), table_name


def treebanks(part):
    return sample_file(f"{part[0]}-{part[1]}.conllu", *part)


def scored_pairs(part):
    return pairs.write(Path(f"{part[0]}-{part[1]}.tsv"), pairs.rows(30)[slice(*part)])


def paragraphs(part):
    return squad.write(Path(f"{part[0]}-{part[1]}.json"), squad.planted(30, 0)[slice(*part)])


@pytest.mark.parametrize(
    ("name", "written", "options", "table"),
    [
        ("probe", treebanks, {"recipe": "published"}, "probe_comparison"),
        ("trees", treebanks, {"rank": 4, "epochs": 1, "layer_step": 3}, "tree_scores"),
        ("layers", treebanks, {"epochs": 1}, "layer_scores"),
        ("finetune_similarity", scored_pairs, {"epochs": 1}, "predictions"),
        ("finetune_questions", paragraphs, {"epochs": 1}, "learning_curve"),
    ],
)
@pytest.mark.quick_for("probe", "finetune_similarity")
def test_test_sentences_in_the_training_file_are_not_learnt(model_folder, name, written, options, table):
    def run(train):
        files = {"train": written(train), "test": written((12, 30))}
        corpora = {"tasks": headwise.load_task("dependencies", **files)} if name == "layers" else files
        return getattr(headwise, name)(model_folder, **corpora, **options, out=f"out-{train[1]}")

    clean, leaking = run((0, 12)), run((0, 17))
    ours, theirs = (result.tables[table].drop(columns="train", errors="ignore") for result in (clean, leaking))
    assert ours.equals(theirs)
    assert sum(note.startswith("5 of the 18 test") for note in leaking.notes) == 1
    assert leaking.tables["copies"]["reason"].tolist() == ["it is in the test set"] * 5
    assert "copies" not in clean.tables
    assert "Repeated" in methods(leaking) and "Repeated" not in methods(clean)


def test_a_training_file_that_is_a_copy_of_the_test_file_is_refused():
    train, test = sample_file("train.conllu", 0, 10), sample_file("test.conllu", 0, 12)
    with pytest.raises(headwise.HeadwiseError, match="none is left for the train set"):
        headwise.probe("no-such-folder/", train=train, test=test)


def test_the_sentences_of_one_item_count_once_in_a_probe(english):
    trees = [replace(tree, comments=(("item", str(at // 3)),)) for at, tree in enumerate(english.sentences[20:50])]
    result = headwise.probe(tiny.model("gpt2"), train=english.first(9), test=trees, recipe="published")
    assert result.tables["probe_against_heads"]["sentences"].max() == 10
    assert result.tables["sentence_scores"]["key"].nunique() == 10


def test_a_pair_that_several_rated_gets_their_mean_score():
    rows = [("a b", "c", 1), ("d", "e", 5), ("c", "a b", 4), ("a b", "c", None)]
    kept = Copies().once(headwise.load_pairs(pairs.write(Path("rated.tsv"), rows)), with_mean_score)
    assert [(pair.first, pair.score) for pair in kept.sentences] == [("a b", 2.5), ("d", 5)]


def test_a_sentence_that_is_given_once_for_each_target_keeps_them_all(english):
    def given(line, words, *targets):
        labelled = tuple(Target(((at, at + 1),), (label,)) for at, label in targets)
        return Example(str(line), Path("task.jsonl"), line, tuple(words), labelled)

    train = replace(english, sentences=(given(1, "ab", (0, "x")), given(2, "ab", (0, "y"), (1, "z"))))
    test = replace(english, sentences=(given(3, "cd", (0, "x")),))
    assert without_copies(Task("task", train, test), Copies()).train.sentences == (given(1, "ab", (0, "x"), (1, "z")),)

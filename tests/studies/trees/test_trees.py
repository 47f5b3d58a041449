import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import headwise
from headwise.models.loading import loader
from headwise.models.loading.model_source import source_of
from headwise.models.states.hidden_states import WordStates, as_states
from headwise.models.states.store import open_stores
from headwise.runs.copies import Copies
from headwise.studies.trees.design import Design, are_parallel
from headwise.studies.trees.scoring import Fitted
from tests import tiny
from tests.examples import sample_file
from tests.same import assert_same_result

pytestmark = pytest.mark.usefixtures("undrawn")
QUICK = {"rank": 4, "epochs": 1, "layer_step": 3}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def translated(treebank):
    trees = [replace(tree, words=tuple(word[::-1] for word in tree.words), tokens=()) for tree in treebank.sentences]
    return headwise.load_treebank(trees[::-1])


def test_a_words_state_is_the_mean_of_its_pieces():
    model, words = tiny.model("bert"), ("The", "cabinets", "are", "here")
    [[store]] = open_stores([source_of(model, None, None)], [("texts", [words])], WordStates())
    encoded = model.tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
    layers = torch.cat(model.network.eval()(**encoded, output_hidden_states=True).hidden_states)
    pieces = [[at for at, word in enumerate(encoded.word_ids()) if word == number] for number in range(4)]
    assert len(pieces[1]) > 1
    plain = torch.stack([layers[:, own].mean(1) for own in pieces], 1)
    torch.testing.assert_close(as_states(store.get(0, "states")).float(), plain, atol=0.02, rtol=0.01)


def test_the_parses_give_the_las_and_a_second_run_does_not_touch_the_model(model_folder, monkeypatch):
    files = {"train": sample_file("train.conllu", 0, 30), "test": sample_file("test.conllu", 30)}
    first = headwise.trees(model_folder, **files, **QUICK, out="out")
    parsed, gold = (headwise.load_treebank(path).sentences for path in ("out/trees/1-test.conllu", "test.conllu"))
    assert [tree.words for tree in parsed] == [tree.words for tree in gold]
    right = [
        (governor == true_governor, relation == true_relation.partition(":")[0])
        for ours, true in zip(parsed, gold, strict=True)
        for governor, true_governor, relation, true_relation in zip(
            ours.governors, true.governors, ours.relations, true.relations, strict=True
        )
    ]
    assert first.metrics["uas"] == pytest.approx(100 * np.mean(right, 0)[0])
    assert first.metrics["las"] == pytest.approx(100 * np.all(right, 1).mean())

    monkeypatch.setattr(loader, "load", lambda *_: pytest.fail("the model was loaded"))
    assert_same_result(headwise.trees(model_folder, **files, **QUICK), first)


@pytest.mark.full
def test_the_distance_probe_alone_has_the_same_scores_and_says_what_is_left_out(model_folder):
    files = {"train": sample_file("train.conllu", 0, 30), "test": sample_file("test.conllu", 30)}
    whole, part = (headwise.trees(model_folder, **files, **QUICK, distance_only=only) for only in (False, True))
    assert part.metrics == {metric: whole.metrics[metric] for metric in ("uuas", "spearman")} and not part.files
    for name, table in part.tables.items():
        expected = (
            whole.tables[name].query("metric in ('uuas', 'spearman')") if "metric" in table else whole.tables[name]
        )
        pd.testing.assert_frame_equal(table, expected[list(table)].reset_index(drop=True))
    assert any("Only the distance probe" in note for note in part.notes) and "LAS" not in " ".join(part.findings)
    assert set(headwise.compare([whole, part]).tables["differences"]["metric"]) == {"uuas", "spearman"}


def test_the_test_set_has_no_say_in_the_best_layer(model_folder):
    train = sample_file("train.conllu", 0, 30)
    results = [
        headwise.trees(
            model_folder, train=train, test=sample_file(f"{start}.conllu", start, start + 5), rank=4, epochs=1
        )
        for start in (30, 40)
    ]
    for result in results:
        dev = result.tables["dev_scores"].query("metric == 'uuas'").set_index("layer")["value"]
        assert result.tables["best_scores"].set_index("metric").loc["uuas", "layer"] == dev.idxmax()
    assert results[0].tables["dev_scores"].equals(results[1].tables["dev_scores"])


def test_no_probe_meets_a_sentence_or_its_translation_before_it_is_scored_on_it(model_folder, english, monkeypatch):
    scored, parse = [], Fitted.parse

    def watched(fitted, sentences):
        if sentences is not fitted.training.dev:
            met = {s.tree.id for s in (*fitted.training._train, *fitted.training.dev)}
            assert met.isdisjoint(s.tree.id for s in sentences) and len(met) + len(sentences) == 25
            scored.extend(sentences)
        return parse(fitted, sentences)

    monkeypatch.setattr(Fitted, "parse", watched)
    result = headwise.trees(model_folder, test=[english.first(25), translated(english.first(25))], **QUICK)
    assert len(scored) == 4 * 25
    assert len(result.tables["best_scores"].query("metric == 'las'")) == 4
    assert any("cross-validated in 5 folds" in note for note in result.run["notes"])

    # The layer that is marked for an example is the one that gave the sentence its score.
    examples = result.tables["example_trees"].query("chosen").merge(result.tables["sentence_scores"])
    assert len(examples) == 2 * 25 and examples["layer"].nunique() > 1
    for row in examples.itertuples():
        gold, recovered = (
            {frozenset(edge) for edge in enumerate(json.loads(others), 1) if edge[1]}
            for others in (row.gold, row.recovered)
        )
        assert len(gold & recovered) == row.uuas


def renamed(trees, prefix):
    return [replace(tree, id=f"{prefix}{at}", path=Path(prefix)) for at, tree in enumerate(trees)]


def in_items_of_two(trees):
    return [replace(tree, comments=(("item", str(at // 2)),)) for at, tree in enumerate(trees)]


@pytest.mark.parametrize("case", ["repeats", "two treebanks overlap", "train and test overlap", "items"])
def test_no_probe_is_scored_on_a_copy_of_what_it_met_or_on_the_same_item(model_folder, english, monkeypatch, case):
    some, parse, scored = english.sentences, Fitted.parse, set()
    corpora, n_scored, n_items = {
        "repeats": ({"test": [[*some[:20], *renamed(some[:11], "b")]]}, 20, 20),
        "two treebanks overlap": ({"test": [some[:20], renamed(some[10:30], "b")]}, 30, 20),
        "train and test overlap": ({"train": [some[:20]], "test": [renamed(some[10:30], "b")]}, 20, 20),
        "items": ({"test": [in_items_of_two(some[:40])]}, 40, 20),
    }[case]

    def marks(sentences):
        return {dict(s.tree.comments).get("item", s.tree.words) for s in sentences}

    def watched(fitted, sentences):
        assert marks(fitted.training._train).isdisjoint(marks(sentences))
        if sentences is not fitted.training.dev:
            assert marks(fitted.training.dev).isdisjoint(marks(sentences))
            scored.update(s.tree.words for s in sentences)
        return parse(fitted, sentences)

    monkeypatch.setattr(Fitted, "parse", watched)
    loaded = {role: [headwise.load_treebank(list(trees)) for trees in lists] for role, lists in corpora.items()}
    result = headwise.trees(model_folder, **loaded, **QUICK, out="out")
    assert len(scored) == n_scored
    assert set(result.tables["best_scores"].query("metric == 'las'")["sentences"]) == {n_items}
    assert headwise.load_treebank(next(Path("out/trees").glob("1-*"))).texts == loaded["test"][0].texts


def test_a_repeated_sentence_takes_both_its_translations_into_its_fold(english):
    some = english.sentences[:30]
    repeating = [*some[:20], *(replace(tree, id=own.id) for tree, own in zip(some, some[20:], strict=False))]
    first = headwise.load_treebank(repeating)
    second = headwise.load_treebank([replace(t, words=(*t.words[:-1], t.id), tokens=()) for t in repeating])
    design = Design.of({"test": [first, second]}, Copies(), 0)
    for train in design.train:
        ours, theirs = ([design.fold_of(tree, train) for tree in corpus.sentences] for corpus in (first, second))
        assert ours == theirs and theirs[20:] == theirs[:10] and len(set(ours)) > 2


def test_files_that_only_number_their_sentences_alike_are_not_parallel(english):
    first, second = (
        headwise.load_treebank([replace(tree, id=str(at)) for at, tree in enumerate(english.sentences[start:][:30])])
        for start in (0, 30)
    )
    assert are_parallel(first, translated(first)) and not are_parallel(first, second)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": "few.conllu"}, "cross-validation needs at least 20"),
        ({"test": ["few.conllu", "few.conllu"]}, "twice"),
        ({"train": ["few.conllu", "more.conllu"], "test": "more.conllu", "dev": "few.conllu"}, "--dev goes with one"),
        ({"test": "more.conllu", "ranks": [0]}, "at least 1"),
    ],
)
def test_a_wrong_design_is_explained(model_folder, arguments, message):
    sample_file("few.conllu", 0, 5), sample_file("more.conllu", 5)
    with pytest.raises(headwise.HeadwiseError, match=message):
        headwise.trees(model_folder, **arguments)

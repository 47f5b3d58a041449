import dataclasses

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import headwise
from headwise.models.loading.loader import adopt
from headwise.results.record import Record
from headwise.studies.ablate import ablation
from headwise.studies.ablate.ablation import split_for_choice
from headwise.studies.ablate.contrasts import loss_tables, summarise
from headwise.studies.ablate.page import findings
from headwise.syntax.arcs import Arcs
from tests import tiny


def test_random_heads_come_from_the_same_layers_and_are_not_the_best():
    order = np.array([5, 9, 6, 4, 0])
    best_2, random_2, best_4, random_4 = ablation.head_masks(order, [2, 4], (3, 4), 200, np.random.default_rng(0))
    assert best_2[7].flatten().nonzero().flatten().tolist() == [5, 9]
    assert torch.equal(best_2.sum(-1), random_2.sum(-1))
    assert (random_4.sum((1, 2)) == 4).all() and not (best_4 & random_4).any()
    assert not (best_2 & random_2).any()
    assert random_2.any(0).sum() == 6
    assert random_4[:, 1, 3].all()  # the one other head of a layer that has three of the best


@pytest.mark.parametrize("causal", [False, True])
def test_the_words_that_are_scored(english, causal):
    arcs = Arcs.of(english)
    one_piece_each = np.stack([arcs.position, arcs.position], axis=1)
    chosen, words = ablation.sample_words(arcs, one_piece_each, "det", 40, causal, np.random.default_rng(0))
    assert len(set(chosen)) == 40
    assert (words[:, 1] >= 0).sum() > 30
    for arc, (own, other) in zip(chosen, words, strict=True):
        tree, dependent = english.sentences[arcs.sentence[arc]], arcs.position[arc] - 1
        assert tree.relations[dependent] == "det"
        assert own == (max(dependent, tree.governors[dependent] - 1) if causal else dependent)
        assert other != own
        if other >= 0 and not causal:
            assert tree.relations[other] not in ("det", "punct", "root")
            assert abs(other - own) > 1
            assert other != tree.governors[own] - 1


def test_the_summary_by_hand():
    # Two arcs, of which the second has no other word: unmasked, best head off, random head off.
    losses = np.array([[[1, 2], [3, np.nan]], [[4, 3], [4, np.nan]], [[2, 2.5], [3, np.nan]]])
    curves, contrasts = summarise("det", losses, np.array([0, 1]), [1], 0)
    assert curves[["removed", "choice", "loss_change", "other_loss_change"]].values.tolist() == [
        [0, "best", 0, 0],
        [1, "best", 2, 1],
        [0, "random", 0, 0],
        [1, "random", 0.5, 0.5],
    ]
    assert contrasts.iloc[1][["over_random", "low", "high", "specific"]].tolist() == [1.5, 1, 2, 1.5]


@pytest.mark.parametrize(
    ("own", "other", "random", "said", "unsaid"),
    [
        (-0.7, -1.1, -1.1, "is not shown to do any harm", "clearly more harm than"),
        (1, 1, 0, "the harm is not shown to be specific to that relation", "not shown to do any harm"),
        (1, 0, 0, "does clearly more harm than", "not shown"),
    ],
)
def test_harm_needs_a_loss_that_rises_and_says_whose_words_it_hits(own, other, random, said, unsaid):
    changes = np.array([[0, 0], [own, other], [random, random]])[:, None]
    losses = 5 + changes + np.random.default_rng(0).normal(0, 0.2, (3, 60, 2))
    tables = loss_tables({"det": losses}, {"det": np.arange(60)}, [4], 0)
    tables["ablated_heads"] = pd.DataFrame({"relation": ["det"], "rank": 1, "accuracy": 50.0})
    record = Record({"study": "ablate", "settings": {"removed": [0, 4]}}, tables)
    first, sizes, _, by_relation, *_ = (finding.text for finding in findings(record))
    assert said in first and unsaid not in first
    size = abs((losses[1] - losses[0])[:, 0].mean())
    assert f"words (the loss) {'rises' if own > 0 else 'falls'} by {size:.2f} nats" in sizes
    assert ("for 1 of 1 tested relation: det." if own > 0 else "No relation") in by_relation


def test_only_heads_that_find_an_arc_are_switched_off(english):
    network = tiny.network("bert", transformers.AutoModelForMaskedLM)
    for layer in network.bert.encoder.layer:
        layer.attention.output.dense.weight.data[:, 6 * (layer is network.bert.encoder.layer[1]) :] = 0
    model = adopt(network, tiny.tokenizer("wordpiece"))
    tables = headwise.ablate(model, english, relations=["det"], removed=[1, 12], arcs=5).tables
    assert len(tables["ablated_heads"]) == 1
    # With six off, the random heads would include the one that writes.
    # Some processors round a batch of another shape differently, in float32's last digit.
    assert tables["ablation"].query("choice == 'random'")["loss_change"].abs().max() < 1e-6
    with headwise.mask_heads(model, ["2-1"]):
        without = np.concatenate([scored.by_word for scored in headwise.score(model, english.sentences[:5])])
    whole = np.concatenate([scored.by_word for scored in headwise.score(model, english.sentences[:5])])
    assert np.abs(without - whole).mean() > 1e-4


def test_no_more_heads_are_switched_off_than_are_left_for_the_control(language_model, english):
    result = headwise.ablate(language_model, english, relations=["det"], removed=[1, 8, 12], arcs=3, limit=20)
    assert result.run["settings"]["removed"] == [0, 1, 6] and len(result.tables["ablated_heads"]) == 6
    assert any("At most 6 of the 12 heads" in note for note in result.notes)


def test_heads_are_chosen_on_other_sentences(english):
    doubled = type(english)(english.name, english.sentences * 2, (), {})
    choosing, scored = split_for_choice(doubled, 0)
    assert (len(choosing), len(scored)) == (80, 80)
    assert not set(choosing.texts) & set(scored.texts)


@pytest.mark.parametrize("replace", ["zero", "mean"])
def test_only_the_one_head_that_writes_anything_matters(english, replace):
    network = tiny.network("bert", transformers.AutoModelForMaskedLM)
    for layer in network.bert.encoder.layer:
        layer.attention.output.dense.weight.data[:, 6 * (layer is network.bert.encoder.layer[1]) :] = 0
    model = adopt(network, tiny.tokenizer("wordpiece"))
    # A silent head has no norm, so it predicts nothing and 2-1 is the best.
    result = headwise.ablate(model, english, relations=["det"], removed=[1], replace=replace, arcs=20)
    assert result.tables["ablated_heads"][["layer", "head"]].values.tolist() == [[2, 1]]
    change = result.tables["ablation"].query("relation == 'det' and removed == 1").set_index("choice")["loss_change"]
    assert change["random"] == 0
    assert "det come from fewer than 30 sentences" in result.notes[0]
    assert "cannot be judged" in result.findings[0] and "clearly" not in " ".join(result.findings)
    assert abs(change["best"]) > 1e-3


@pytest.mark.parametrize("auto", [transformers.AutoModel, transformers.AutoModelForSequenceClassification])
def test_a_model_without_its_language_model_head_is_refused(english, tmp_path, auto):
    network = tiny.network("bert", auto)
    for given in (
        {"model": tiny.save(tmp_path, auto=auto)},
        {"model": network, "tokenizer": tiny.tokenizer("wordpiece")},
    ):
        with pytest.raises(headwise.HeadwiseError, match="no trained language-model head"):
            headwise.ablate(treebank=english, **given)


def test_a_decoder_from_a_folder(english, tmp_path):
    folder = tiny.save(tmp_path, "gpt2", auto=transformers.AutoModelForCausalLM)
    result = headwise.ablate(folder, english, relations=["det"], removed=[0, 2], arcs=10)
    # A determiner comes before its noun, and cannot see it.
    assert set(result.tables["ablated_heads"]["direction"]) == {"from_governor"}
    assert result.run["settings"]["direction"] == "best"
    with pytest.raises(headwise.HeadwiseError, match="has 12 heads"):
        headwise.ablate(folder, english)
    options = {"direction": "to_governor", "removed": 1, "arcs": 5}
    with pytest.raises(headwise.HeadwiseError, match="No head finds any arc of det"):
        headwise.ablate(folder, english, relations=["det"], **options)
    partly = headwise.ablate(folder, english, relations=["det", "obj"], **options)
    assert set(partly.tables["ablated_heads"]["relation"]) == {"obj"}
    assert any("No head finds any arc of det" in note for note in partly.notes)


@pytest.fixture(scope="module")
def language_model():
    return adopt(tiny.network("bert", transformers.AutoModelForMaskedLM), tiny.tokenizer("wordpiece"))


def test_a_relations_figures_do_not_depend_on_the_other_relations(english, language_model):
    alone, second = (
        headwise.ablate(language_model, english, relations=names, removed=[2], arcs=10).tables["arc_losses"]
        for names in (["det"], ["nsubj", "det"])
    )
    assert alone.values.tolist() == second.query("relation == 'det'").values.tolist()


def test_runs_on_other_arcs_or_of_other_models_are_compared_with_caveats(english, language_model):
    one, other = (
        headwise.ablate(model, english, relations=["det"], removed=[1], arcs=arcs)
        for model, arcs in ((language_model, 8), (dataclasses.replace(language_model, name="other"), 20))
    )
    notes = " ".join(headwise.compare([one, other]).notes)
    assert "chose different arcs" in notes and "share their tokenizer" in notes
    same = headwise.compare([one, one])
    assert len(same.notes) == 1
    assert "is exactly the same" in same.findings[0]


@pytest.mark.parametrize(
    ("options", "message"), [({"removed": "1,2"}, "takes numbers"), ({"relations": ["root"]}, "has no governor")]
)
def test_a_mistaken_option_is_explained(english, options, message):
    with pytest.raises(headwise.HeadwiseError, match=message):
        headwise.ablate("never loaded", english, **options)

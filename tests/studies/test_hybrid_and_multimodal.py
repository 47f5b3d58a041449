"""Whole studies on a model with attention in only layers 2 and 4, and on one that also sees images."""

import numpy as np
import pytest
import torch

import headwise
from tests import pairs
from tests.examples import sample_file
from tests.models import families
from tests.sentences import load_sample

HEADS = [f"{layer}-{head}" for layer in (2, 4) for head in range(1, 5)]


@pytest.fixture(scope="module")
def hybrid(tmp_path_factory):
    return headwise.load_model(families.save(tmp_path_factory.mktemp("hybrid"), "qwen3_5_text"))


@pytest.fixture(scope="module")
def scored(hybrid):
    return headwise.heads(hybrid, load_sample("en"), limit=20, min_arcs=20)


def layers_named(result):
    """Head 0 stands for none, where no head finds a relation."""
    tables = [table[table["head"] != 0] if "head" in table else table for table in result.tables.values()]
    columns = [table["layer"] for table in tables if "layer" in table]
    return {int(layer) for column in columns for layer in column if layer != "all"}


def head_buttons(page, part):
    return page.locator(f"#{part} button").evaluate_all("buttons => buttons.map((button) => button.dataset.head)")


def test_heads_keep_their_true_layers(scored, open_page):
    assert (scored.run["model"]["layers"], scored.run["model"]["attention_layers"]) == (4, [2, 4])
    assert layers_named(scored) == {2, 4} and any("attention heads: 2, 4" in note for note in scored.notes)
    words, scores = scored.tables["words"], scored.tables["head_scores"]
    hits = (scored.arrays["predictions"][:, 0, 0, 1, 2] == words["governor"])[words["relation"] == "obj"].sum()
    row = scores.query("direction == 'to_governor' and relation == 'obj' and layer == 4 and head == 3")
    assert row["correct"].item() == hits
    page = open_page(scored.html)
    assert page.locator("#grid .rows span").all_inner_texts() == ["2", "4"]
    page.locator("#layer").select_option("4")
    page.locator("#head").select_option("3")
    assert page.locator("#head-title").inner_text().startswith("Head 4-3")


def test_inspect_shows_the_head_that_it_names(hybrid, scored, open_page):
    result = headwise.inspect(hybrid, "The owl fed her young", head="4-3", heads=scored, start_token="no")
    plain = families.network("qwen3_5_text", attn_implementation="eager")
    with torch.no_grad():
        maps = plain(
            **hybrid.tokenizer("The owl fed her young", return_tensors="pt"), output_attentions=True
        ).attentions
    np.testing.assert_allclose(result.arrays["attention_1"][1], maps[-1][0], atol=1e-4)
    assert layers_named(result) == {2, 4}
    page = open_page(result.html)
    assert head_buttons(page, "overview") == HEADS and page.locator("#layer").input_value() == "4"
    page.locator("#layer").select_option("2")
    assert page.locator("#head-title").inner_text().startswith("Head 2-3")


def test_a_layer_without_attention_has_no_head_to_name(hybrid):
    with pytest.raises(headwise.HeadwiseError, match=r"from 2-1 to 4-4.*attention: 2, 4"):
        headwise.inspect(hybrid, "The owl", head="3-1")
    with pytest.raises(headwise.HeadwiseError, match="no head '1-1'"), headwise.mask_heads(hybrid, "1-1"):
        pass
    with headwise.mask_heads(hybrid, "4-2"):
        assert any("mask_heads: 4-2." in note for note in headwise.inspect(hybrid, "The owl").notes)


@pytest.mark.full
def test_clusters_and_comparisons_keep_the_true_layers(hybrid, scored, tmp_path, open_page):
    result = headwise.clusters(hybrid, pairs.write(tmp_path / "pairs.tsv", pairs.rows(40)), spacy="none", k=2)
    assert layers_named(result) == {2, 4}
    assert open_page(result.html).locator("#layer option").all_inner_texts() == ["2", "4"]
    compared = headwise.compare([scored, headwise.heads(hybrid, load_sample("es"), limit=20, min_arcs=20)])
    assert layers_named(compared) <= {2, 4}
    assert set(compared.tables["gains"]["depth"]) <= {50, 100}


@pytest.mark.parametrize(("family", "with_heads"), [("qwen3_5_text", {2, 4}), ("gemma3", {1, 2, 3, 4})])
@pytest.mark.quick_for("qwen3_5_text")
def test_every_study_of_a_treebank_runs(family, with_heads, english, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = headwise.load_model(families.save(tmp_path / "model", family))
    splits = {"train": sample_file("train.conllu", 0, 10), "test": sample_file("test.conllu", 52)}
    assert layers_named(headwise.heads(model, english, limit=8)) == with_heads
    assert layers_named(headwise.inspect(model, "The owl fed her young")) == with_heads
    assert layers_named(headwise.probe(model, **splits, recipe="published", untrained=True)) == with_heads
    assert layers_named(headwise.layers(model, headwise.load_task("dependencies", **splits), epochs=1)) == {
        0,
        1,
        2,
        3,
        4,
    }
    every_head = 4 * len(with_heads)
    result = headwise.ablate(model, english, relations=["obj"], removed=[1, every_head], arcs=3, limit=16)
    assert layers_named(result) <= with_heads and result.tables["ablation"]["removed"].max() == every_head // 2
    with pytest.raises(headwise.HeadwiseError, match=f"has {every_head} heads"):
        headwise.ablate(model, english, removed=every_head + 1)

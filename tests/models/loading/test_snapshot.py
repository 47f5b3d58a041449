"""What a model in memory is at one moment: its masks and its weights."""

import copy

import pytest
import torch
import transformers

import headwise
from headwise import HeadwiseError
from headwise.models.loading.loader import adopt
from headwise.models.loading.model_source import source_of
from headwise.models.loading.snapshot import Snapshot
from tests import tiny


@pytest.fixture
def model():
    return adopt(tiny.network("llama", transformers.AutoModelForCausalLM), tiny.tokenizer("bare"))


def test_a_result_records_the_masks_that_it_ran_under(model, english):
    with headwise.mask_heads(model, ["2-3", "1-1"]), headwise.mask_heads(model, ["3-4"], mean_over=["The old map."]):
        zero, mean = headwise.heads(model, english, limit=6).run["model"]["masks"]
    assert zero == {"heads": ["1-1", "2-3"], "replace": "zero"}
    assert (mean["heads"], mean["replace"]) == (["3-4"], "mean")
    with headwise.mask_heads(model, ["3-4"], mean_over=["Another text."]):
        assert model.describe()["masks"][0]["means"] != mean["means"]
    assert model.describe()["masks"] == []


def test_a_copy_that_was_made_under_a_mask_keeps_it_and_says_so(model):
    with headwise.mask_heads(model, ["1-2"]):
        copied = adopt(copy.deepcopy(model.origin), model.tokenizer)
        masked = Snapshot.of(model).output
    assert torch.equal(Snapshot.of(copied).output, masked)
    assert copied.describe()["masks"] == [{"heads": ["1-2"], "replace": "zero"}]


def test_a_mask_is_in_the_cache_key_even_if_one_sentence_does_not_show_it(model):
    model.network.layers[0].self_attn.o_proj.weight.data[:, :6] = 0
    plain = source_of(model, None, None).fingerprint()
    with headwise.mask_heads(model, ["1-1"]):
        assert source_of(model, None, None).fingerprint() != plain
    assert source_of(model, None, None).fingerprint() == plain


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda network: network.lm_head.weight[7, 1].add_(1), "weights have changed"),
        (lambda network: network.lm_head.weight.data.mul_(2), "weights have changed"),
        (lambda network: network.bfloat16(), "weights have changed"),
        (lambda network: network.model.layers[1].mlp.register_forward_hook(lambda *call: 2 * call[2]), "a hook"),
    ],
)
def test_a_snapshot_notices_a_change(model, change, said):
    snapshot = Snapshot.of(model)
    model.origin.train()
    assert snapshot.change() is None
    with headwise.mask_heads(model, ["1-1"]):
        assert snapshot.change() == "other heads are switched off"
    with torch.no_grad():
        change(model.origin)
    with pytest.raises(HeadwiseError, match=said):
        snapshot.require_unchanged("")


def test_a_study_keeps_nothing_if_the_weights_change_under_it(model, english):
    source = source_of(model, None, None)
    model.network.norm.weight.data.mul_(2)
    with pytest.raises(HeadwiseError, match="changed during this run"):
        headwise.heads(source, english, limit=6)

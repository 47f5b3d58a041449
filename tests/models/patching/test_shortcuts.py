"""A patched run computes only what it changes, and gives what the whole model would."""

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import linear

import headwise
from headwise.models.loading.model_source import source_of
from headwise.models.scoring import products
from headwise.models.scoring.language_model import language_model
from headwise.models.scoring.products import KeptProducts, Places, Products
from headwise.models.scoring.queries import Queries
from headwise.models.scoring.readout import Readout
from tests import tiny
from tests.models.patching.against_plain import CONTEXTS, check_against_plain, one_head, patcher_of


def loaded(architecture, dtype=torch.float32, **settings):
    auto = transformers.AutoModelForCausalLM if architecture in tiny.DECODERS else transformers.AutoModelForMaskedLM
    network = tiny.network(architecture, auto, **settings).to(dtype)
    return headwise.load_model(network, tokenizer=tiny.tokenizer(tiny.ARCHITECTURES[architecture][0])), network


@pytest.fixture
def computed(monkeypatch):
    """The number of pieces in each product."""
    counts = []

    def counting(inputs, weight, bias):
        counts.append(inputs.shape[:-1].numel())
        return linear(inputs, weight, bias)

    monkeypatch.setattr(products, "linear", counting)
    return counts


def test_a_decoder_runs_only_from_the_cue_on_and_its_last_layer_only_at_the_answer(computed):
    model, _ = loaded("gpt2")
    patcher = patcher_of(model)
    long, short = (len(model.tokenizer.encode(text)) for text in (" is a to", " is a"))
    computed.clear()
    patcher.run([patcher.heads(one_head(model, 2, head)) for head in (1, 2, 3)], 3)
    # A layer's products: queries, keys and values; the heads' outputs; and two in the feed-forward block.
    assert computed == [3 * (long + short)] * 4 + [3 * 2] * 3


def test_an_encoder_runs_its_last_layer_only_at_the_answer(computed):
    model, _ = loaded("bert")
    patcher = patcher_of(model)
    computed.clear()
    patcher.run([patcher.heads(one_head(model, 3, 1))])
    assert computed == [len(CONTEXTS)] * 4  # the last is in the language-model head


@pytest.mark.parametrize("architecture", ["gpt2", "bert"])
@pytest.mark.parametrize(("edit", "layer"), [("edit_heads", 2), ("edit_states", 1), ("edit_states", 3)])
def test_an_edit_may_move_values_between_any_pieces(architecture, edit, layer):
    model, network = loaded(architecture)
    with (
        headwise.mask_heads(model, ["2-1"]),
        getattr(headwise, edit)(model, lambda values, _: values + values[:, 3:4], layers=[layer]),
    ):
        check_against_plain(model, network)


@torch.no_grad()
def test_an_edit_of_a_decoder_sees_the_pieces_after_the_answer():
    model, network = loaded("gpt2")
    readout, ids, one = Readout.checked(language_model(source_of(model, None, None))), np.arange(5, 13), np.array([1])
    with headwise.edit_states(model, lambda states, _: states + states.flip(1), layers=[1]):
        found = readout(Queries(ids[None], one - 1, one, one, one))[0]
        expected = network(torch.from_numpy(ids)[None]).logits[0, 1].log_softmax(-1)[1]
    assert readout.needed_only and found == pytest.approx([expected.item()], abs=1e-5)


def test_a_window_that_is_shorter_than_the_text():
    check_against_plain(*loaded("mistral", sliding_window=3))


def test_half_precision_runs_one_patch_at_a_time():
    model, network = loaded("llama", torch.float16)
    assert not patcher_of(model).can_run_together()
    check_against_plain(model, network, tolerance=0.01)


def test_a_model_that_mixes_pieces_after_its_last_attention_runs_them_all():
    model, network = loaded("llama")
    task_model = language_model(source_of(model, None, None))
    assert Readout.checked(task_model).asked_only and Readout.checked(task_model).needed_only
    network.model.layers[-1].mlp.register_forward_hook(lambda _, __, output: output + output.flip(1))
    assert not Readout.checked(task_model).asked_only and not Readout.checked(task_model).needed_only


def test_a_model_that_mixes_rows_runs_one_patch_at_a_time():
    model, network = loaded("llama")
    assert patcher_of(model).can_run_together()
    network.model.layers[-1].mlp.register_forward_hook(lambda _, __, output: output + output.flip(0))
    assert not patcher_of(model).can_run_together()


@torch.no_grad()
def test_a_kept_product_serves_only_the_same_input_and_a_weight_of_the_model(computed):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(4, 5), torch.randn(2, 3, 4)
    kept, nothing = KeptProducts(layer), torch.zeros(0)
    asked, changed, own_weight = Places((2, 3), nothing, nothing, None, None), inputs.clone(), torch.randn(5, 4)
    changed[1, 2, 0] = float(np.nextafter(changed[1, 2, 0].numpy(), np.float32(9)))
    expected = layer(changed)
    with Products(asked, kept):
        layer(inputs).zero_(), linear(inputs, own_weight)
    own_weight.neg_()
    with Products(asked, kept):
        found = layer(changed), linear(inputs, own_weight)
    torch.testing.assert_close(found, (expected, linear(inputs, own_weight)))
    assert computed == [6, 6, 1, 6]

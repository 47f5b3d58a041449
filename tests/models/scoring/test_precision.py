"""Models in half precision, against the same weights in float32."""

import copy

import numpy as np
import pytest
import torch
import transformers

import headwise
from headwise.models.hooks.capture import evaluating
from headwise.models.loading.loader import adopt
from headwise.models.loading.model_source import source_of
from headwise.models.runtime import kernels
from headwise.models.runtime.float32 import InFloat32
from headwise.models.scoring import precision, prefixes
from headwise.models.scoring.language_model import language_model
from tests import tiny
from tests.studies.judge.example import PAIRS

CONTRASTS = [
    {"context": f"{x}{y} a ___", "other_context": f"{x}{y} the ___", "answer": "is", "other_answer": "a"}
    for x in "abcd"
    for y in "abcd"
]


def language(architecture, **changes):
    auto = transformers.AutoModelForMaskedLM if architecture == "bert" else transformers.AutoModelForCausalLM
    kind = tiny.ARCHITECTURES.get(architecture, ["bare"])[0]
    return tiny.network(architecture, auto, **changes), tiny.tokenizer(kind)


def with_large_logits(architecture):
    """Every logit is raised by about 1,000, which changes no probability. bfloat16 has steps of 4 there."""
    network, tokenizer = language(architecture, tie_word_embeddings=False)
    output = network.get_output_embeddings()
    output.bias = torch.nn.Parameter(torch.full([len(output.weight)], 1000.0))
    return network.bfloat16(), tokenizer


@pytest.mark.parametrize("architecture", ["gpt2", "bert"])
def test_large_logits_are_not_rounded_in_any_study(architecture, monkeypatch):
    def scores(network):
        judged = headwise.judge(network, PAIRS, tokenizer=tokenizer).tables["judgements"]["margin"]
        patched = headwise.patch(network, CONTRASTS, tokenizer=tokenizer, strongest=2, connected=0).tables["contrasts"]
        [record] = headwise.extract(network, ["The owl is in."], tokenizer=tokenizer, signals=["surprisal"])
        return np.concatenate([judged, patched.select_dtypes(float).iloc[:, :2].to_numpy().ravel(), record.surprisal])

    monkeypatch.setattr(precision, "_PAIRS", precision._PAIRS[:2])
    half, tokenizer = with_large_logits(architecture)
    np.testing.assert_allclose(scores(half), scores(copy.deepcopy(half).float()), atol=0.2)


def swamped():
    """As in Pythia, a large value that all pieces share is added to the states, and taken away by each norm."""
    network, tokenizer = language("gpt2")
    network.transformer.ln_f.weight.data *= 4
    network.transformer.h[0].mlp.c_proj.bias.data += 256
    return network.bfloat16(), tokenizer


def test_a_precision_that_changes_the_judgements_is_refused():
    network, tokenizer = swamped()
    for study, data in (headwise.judge, PAIRS), (headwise.patch, CONTRASTS):
        with pytest.raises(headwise.HeadwiseError, match=r"bfloat16 spoils the scores.*--dtype float32"):
            study(network, data, tokenizer=tokenizer)
    with pytest.raises(headwise.HeadwiseError, match="bfloat16 spoils"):
        headwise.extract(network, ["An owl."], tokenizer=tokenizer, signals=["surprisal"])
    assert len(headwise.judge(network.float(), PAIRS, tokenizer=tokenizer).tables["judgements"]) == len(PAIRS)


def test_a_model_that_has_no_float32_is_scored_and_said_to_be_unchecked():
    def half_only(_, args):
        if args[0].dtype != torch.bfloat16:
            raise RuntimeError("This kernel takes only half precision.")

    network, tokenizer = language("llama")
    network.bfloat16().model.layers[0].mlp.down_proj.register_forward_pre_hook(half_only)
    [note] = language_model(source_of(network, tokenizer, None)).model.notes
    assert "could not be compared with itself in float32" in note


def test_the_rounding_error_is_that_against_a_float32_copy():
    network, tokenizer = language("llama")
    half, pairs = network.bfloat16(), [precision._sentences(pair) for pair in precision._PAIRS]
    table = [{"good": good, "bad": bad} for good, bad in pairs]
    a, b = (
        headwise.judge(each, table, tokenizer=tokenizer, start_token="no").tables["judgements"]["margin"]
        for each in (half, copy.deepcopy(half).float())
    )
    error = precision.rounding_error(language_model(source_of(half, tokenizer, None)))
    assert error == pytest.approx(np.sqrt(((a - b) ** 2).mean()), rel=0.02)


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "bert", "gpt_neox"])
def test_float32_arithmetic_equals_a_float32_copy(architecture):
    half, ids = language(architecture)[0].half(), torch.arange(5, 15)[None]
    with evaluating(half), InFloat32():
        logits = half(ids).logits
    torch.testing.assert_close(logits, copy.deepcopy(half).float()(ids).logits, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", kernels.HALF)
def test_a_product_in_half_precision_is_the_exact_one_rounded(dtype, monkeypatch):
    monkeypatch.setattr(kernels, "_WIDE", False)
    monkeypatch.setattr(kernels, "_CONVERTED_AT_ONCE", 1000)
    inputs, weight, bias = (torch.randn(shape).to(dtype) for shape in ((3, 5, 40), (70, 40), (70,)))
    with torch.no_grad():
        product = kernels.linear(inputs, weight, bias)
    torch.testing.assert_close(product, (inputs.double() @ weight.double().T + bias.double()).to(dtype))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_texts_share_a_row_only_where_nothing_passes_between_them(dtype):
    def width(network):
        return prefixes.checked_width(adopt(network.to(dtype), tiny.tokenizer("bare")))

    assert width(language("llama")[0]) == 128
    leaking = language("llama")[0]
    leaking.model.layers[1].mlp.register_forward_hook(lambda _, __, output: output + 0.002 * output.cumsum(1))
    assert width(leaking) == 0
    sizes = {"mamba_d_ssm": 24, "mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16}
    assert width(language("falcon_h1", num_key_value_heads=2, **sizes)[0]) == 0


def test_flash_attention_is_never_handed_a_mask_of_prefixes():
    model, passes = adopt(*language("llama")), []
    model.network.register_forward_pre_hook(lambda *_: passes.append(1))
    model.network.config._attn_implementation_internal = "flash_attention_2"
    assert prefixes.checked_width(model) == 0 and not passes

"""Gemma 2 caps its attention logits. transformers' SDPA leaves the cap out, which sets our lower bound on it."""

import pytest
import transformers

import headwise
from tests import plain, tiny


def test_a_loaded_gemma_2_is_scored_with_its_cap_on_attention(tmp_path):
    auto, tokenizer, text = transformers.AutoModelForCausalLM, tiny.tokenizer("bare"), "The old owl is in the barn."
    network = tiny.network("gemma2", auto, head_dim=6, num_key_value_heads=2, query_pre_attn_scalar=1)
    network.config.attn_logit_softcapping = 0.5
    for part in network, tokenizer:
        part.save_pretrained(tmp_path)

    def log_prob(**changes):
        eager = auto.from_pretrained(tmp_path, attn_implementation="eager", **changes)
        return sum(plain.text_log_probs(eager, tokenizer, text))

    capped = pytest.approx(log_prob(), abs=1e-3)
    assert log_prob(attn_logit_softcapping=None) != capped
    judged = headwise.judge(tmp_path, [{"good": text, "bad": text.replace(" is", " are")}])
    assert judged.tables["judgements"]["good_log_prob"].item() == capped

"""The example package, which is written with public names only."""

import ast
import runpy

import pytest
import torch
import transformers

import headwise
from tests import tiny
from tests.installing import EXAMPLE

SOURCE = EXAMPLE / "headwise_word_order.py"


def test_it_is_short_and_uses_only_public_names():
    code = SOURCE.read_text(encoding="utf-8")
    assert len(code.splitlines()) < 80
    used = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and "headwise" in node.module:
            assert node.module == "headwise"
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "headwise":
            used.add(node.attr)
    assert {"study", "score"} <= used <= set(headwise.__all__)


def test_its_cost_is_the_fall_in_the_plain_models_log_probability():
    network = tiny.network("gpt2", auto=transformers.AutoModelForCausalLM)
    tokenizer = tiny.tokenizer(tiny.ARCHITECTURES["gpt2"][0])
    tree = headwise.Tree(
        ["The", "dog", "saw", "a", "red", "cat"], [2, 3, 0, 6, 6, 3], ["det", "nsubj", "root", "det", "amod", "obj"]
    )
    result = runpy.run_path(str(SOURCE))["word_order"](network, [tree], tokenizer=tokenizer)

    def log_prob(text):
        (scored,) = headwise.score(network, [text], tokenizer=tokenizer)
        ids = torch.tensor([tokenizer.convert_tokens_to_ids(list(scored.pieces))])
        with torch.no_grad():
            return -float(network(ids, labels=ids).loss) * (ids.shape[1] - 1)

    # `The` is the first word, `dog` has a dependent, and `a` is no neighbour of `cat`.
    scores = result.tables["scores"]
    assert list(zip(scores["part"], scores["swapped"], strict=True)) == [
        (part, "The dog saw a cat red") for part in ("all", "amod")
    ]
    expected = log_prob("The dog saw a red cat") - log_prob("The dog saw a cat red")
    assert result.metrics["amod/cost"] == pytest.approx(expected, abs=1e-3)
    assert result.metrics["preferred"] == 100 * (expected > 0)

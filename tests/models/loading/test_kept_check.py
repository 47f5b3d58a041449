"""Models of a hub that is only its cache on the disk."""

import pytest
import torch
import transformers
from huggingface_hub import constants

from headwise import Checkpoint, load_model
from headwise.models import model as model_module
from headwise.models.loading import kept_check
from tests import tiny

NAME = "someone/tiny"


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Makes a model the newest commit of `NAME`."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub/models--someone--tiny"
    (repository / "refs").mkdir(parents=True)

    def commit(digit, architecture="bert"):
        (repository / "refs/main").write_text(digit * 40)
        return tiny.save(repository / "snapshots" / (digit * 40), architecture)

    return commit


@pytest.fixture
def checks(monkeypatch):
    made, check = [], model_module.self_check
    monkeypatch.setattr(model_module, "self_check", lambda *given: made.append(1) or check(*given))
    return made


def test_a_commit_is_checked_once_for_each_precision_and_version(commit, checks, monkeypatch):
    commit("a")
    first, second = load_model(NAME), load_model(NAME)
    assert len(checks) == 1 and second.abilities == first.abilities and second.commit == "a" * 40
    assert (second.abilities.signals, second.abilities.layer_numbers) == (("attention", "norm"), (1, 2, 3))
    assert second.origin.revision is None
    load_model(Checkpoint(NAME, dtype="bfloat16"))
    assert len(checks) == 2
    commit("b", "gpt2")
    assert load_model(NAME).abilities.causal and len(checks) == 3
    monkeypatch.setattr(kept_check, "version", lambda _: "99")
    assert load_model(NAME).abilities.causal and len(checks) == 4


def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_the_check(commit, checks, cache, monkeypatch):
    commit("a")
    expected = load_model(NAME).abilities
    (kept,) = cache.glob("*/*.safetensors")
    kept.write_bytes(kept.read_bytes().replace(b'"heads": 4', b'"heads": 5'))
    assert load_model(NAME).abilities == load_model(NAME).abilities == expected and len(checks) == 2
    (cache / "a file").touch()
    monkeypatch.setenv("HEADWISE_CACHE", str(cache / "a file"))
    assert load_model(NAME).abilities == expected and len(checks) == 3


def test_a_folder_and_a_model_in_memory_are_checked_every_time(commit, checks, cache):
    folder = commit("a")
    network = transformers.AutoModel.from_pretrained(NAME)
    for _ in range(2):
        load_model(folder), load_model(network, tokenizer=tiny.tokenizer("wordpiece"))
    assert len(checks) == 4 and not list(cache.glob("*/*.safetensors"))


def test_a_layer_that_the_user_has_replaced_is_checked_anew(commit, monkeypatch):
    commit("a")
    assert "norm" in load_model(NAME).abilities.signals
    output = transformers.models.bert.modeling_bert.BertSelfOutput
    forward = output.forward
    monkeypatch.setattr(output, "forward", lambda self, heads, residual: forward(self, 2 * heads, residual))
    assert load_model(NAME).abilities.signals == ("attention",)


def test_weights_at_odd_addresses_are_moved_and_stay_the_same(tmp_path):
    saved = tiny.save(tmp_path, auto=transformers.AutoModelForMaskedLM) / "model.safetensors"
    content = saved.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    saved.write_bytes((end - 6).to_bytes(8, "little") + content[8:end] + b"  " + content[end:])
    model, expected = load_model(tmp_path), tiny.network("bert", transformers.AutoModelForMaskedLM).bert
    assert not any(weight.data_ptr() % 4 for weight in model.network.parameters())
    assert all(map(torch.equal, model.network.parameters(), expected.parameters()))

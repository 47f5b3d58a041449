import shutil
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from headwise import HeadwiseError
from headwise.models.loading import loader
from headwise.models.loading.model_source import source_of
from headwise.models.runtime.cache import entries
from headwise.models.states import store
from headwise.models.states.hidden_states import HiddenStates
from headwise.models.tokenization.reading import Reading
from tests import plain, tiny
from tests.models.states.stored_states import equal, states


@pytest.fixture
def batches_run(monkeypatch):
    """Each batch that goes through the model, with every batch a shard of its own."""
    monkeypatch.setattr(store, "SHARD_BYTES", 1)
    run, make = [], store.make_batch
    monkeypatch.setattr(store, "make_batch", lambda *args: run.append(args[2]) or make(*args))
    return run


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_stored_states_are_the_models_own(architecture, english):
    model = tiny.model(architecture)
    for words, found in zip(english.texts[:4], states(model, english.texts[:4]), strict=True):
        ids, pieces = plain.read(model.tokenizer, words)
        expected = torch.cat(model.network(ids, output_hidden_states=True).hidden_states)[:, np.concatenate(pieces)]
        torch.testing.assert_close(found.float(), expected, rtol=2**-7, atol=1e-4)


@pytest.mark.parametrize("architecture", ["bert", "albert", "gpt2"])
def test_only_the_lexical_layer_0_is_blind_to_position(architecture):
    [usual], [lexical] = (states(tiny.model(architecture), [["a", "a", "a"]], lexical=flag) for flag in (False, True))
    assert torch.equal(lexical[0, 1], lexical[0, 2])
    assert not torch.equal(usual[0, 1], usual[0, 2])
    assert torch.equal(lexical[1:], usual[1:])


def test_a_second_run_does_not_load_the_model(model_folder, english, monkeypatch):
    first = states(model_folder, english.texts)
    monkeypatch.setattr(loader, "load", None)
    assert equal(states(model_folder, english.texts), first)


def test_an_interrupted_run_resumes_to_the_same_arrays(english, batches_run, monkeypatch):
    model = tiny.model("bert")
    whole = states(model, english.texts)
    planned, make = batches_run.copy(), store.make_batch
    entries()[0].remove()
    batches_run.clear()

    def interrupt_third(*args):
        if len(batches_run) == 2:
            raise KeyboardInterrupt
        return make(*args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(store, "make_batch", interrupt_third)
        states(model, english.texts)
    assert equal(states(model, english.texts), whole)
    assert batches_run == planned


def test_a_damaged_shard_is_made_again(english, batches_run, cache):
    whole = states(tiny.model("bert"), english.texts)
    shard = next(cache.glob("*/1.*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-300] + bytes(300))
    second = batches_run[1]
    batches_run.clear()
    assert equal(states(tiny.model("bert"), english.texts), whole)
    assert batches_run == [second]


def test_a_changed_model_or_text_is_never_served_from_the_cache(tmp_path):
    text = [["old", "maps"]]
    before = states(tiny.save(tmp_path / "model"), text)
    assert not equal(states(tiny.save(tmp_path / "model", seed=1), text), before)
    network, tokenizer = tiny.network("bert"), tiny.tokenizer("wordpiece")
    assert equal(states(network, text, tokenizer), before)
    assert not equal(states(network, [["old maps", "a"]], tokenizer), before)
    with network.encoder.layer[0].output.register_forward_hook(lambda _, __, output: output * 0):
        assert not equal(states(network, text, tokenizer), before)
    network.encoder.layer[2].output.dense.bias.data[0] += 1
    assert not equal(states(network, text, tokenizer), before)


def test_the_disk_is_checked_before_the_model_runs(english, batches_run, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**8))
    with pytest.raises(HeadwiseError, match=r"0\.1 GB free.*HEADWISE_CACHE"):
        states(tiny.model("bert"), english.texts)
    assert not batches_run


@pytest.mark.parametrize(("spacing", "shared"), [("words", True), ("written", False)])
def test_the_same_words_with_other_spacing_share_a_store_only_when_read_by_words(spacing, shared):
    words = ["the", "owl", "s"]
    spaced, joined = (
        SimpleNamespace(words=words, written=written)
        for written in [("the owl s", [(0, 3), (4, 7), (8, 9)]), ("the owls", [(0, 3), (4, 7), (7, 8)])]
    )
    model = tiny.model("gpt2")
    source = source_of(model, None, None).read_as(Reading(spacing=spacing))
    [stores] = store.open_stores([source], [("spaced", [spaced]), ("joined", [joined])], HiddenStates())
    assert (stores[0].key == stores[1].key) == shared
    pieces = [len(model.tokenizer.tokenize(each.written[0])) for each in (spaced, joined)]
    assert [each.tally.pieces_if_written for each in stores] == pieces

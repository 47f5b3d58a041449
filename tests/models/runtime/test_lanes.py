import threading
import time
from functools import wraps

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import headwise
from headwise.models.loading.loader import adopt
from headwise.models.passes import batches
from headwise.models.passes.batch_loop import run_batches
from headwise.models.passes.lane_safety import suits_lanes
from headwise.models.runtime import kernels
from headwise.models.runtime.lanes import hooked, map_in_lanes
from headwise.models.states.hidden_states import HiddenStates
from headwise.studies.ablate import ablation
from headwise.syntax.predictions import predict_corpus
from tests import plain, tiny
from tests.studies.judge.example import agreement_rows


@pytest.fixture
def threads(monkeypatch):
    """Sets torch's threads. Batches are small, and lanes hand over at every product, so that they interleave."""
    monkeypatch.setattr(batches, "CPU_BUDGET", 150)
    monkeypatch.setattr(ablation, "_CPU_BATCH_PIECES", 60)
    stop_if_asked = kernels.stop_if_asked
    monkeypatch.setattr(kernels, "stop_if_asked", lambda: (stop_if_asked(), time.sleep(0)))
    blas = ThreadpoolController().select(user_api="blas")

    def set_threads(count):
        torch.set_num_threads(count)
        blas.limit(limits=1)  # conda's NumPy shares MKL with torch, and would round the statistics by torch's threads

    with blas.limit(limits=1):
        yield set_threads
    torch.set_num_threads(1)


def test_heads_gives_the_same_tables_on_any_number_of_threads(threads, english):
    runs = []
    for count in 1, 3:
        threads(count)
        runs.append(headwise.heads(tiny.model("bert"), english.first(20)).tables)
    for name, table in runs[0].items():
        pd.testing.assert_frame_equal(runs[1][name], table, check_exact=True)


@pytest.mark.parametrize(
    ("architecture", "auto"),
    [("albert", transformers.AutoModelForMaskedLM), ("gpt2", transformers.AutoModelForCausalLM)],
)
def test_each_lane_has_its_own_masks_under_the_users_and_the_network_is_put_back(architecture, auto, threads, english):
    network = tiny.network(architecture, auto).train()
    model, runs = adopt(network, tiny.tokenizer(tiny.ARCHITECTURES[architecture][0])), []
    for count in 1, 3:
        threads(count)
        with headwise.mask_heads(model, ["2-1"]):
            assert suits_lanes(model)
            options = {"removed": [1, 3], "arcs": 12, "relations": ["det"], "replace": "mean"}
            runs.append(headwise.ablate(model, english.first(40), **options).tables["arc_losses"])
    pd.testing.assert_frame_equal(*runs, check_exact=True)
    assert network.config._attn_implementation == "sdpa"
    assert all(m.training and not m._forward_pre_hooks and "forward" not in vars(m) for m in network.modules())


def test_a_users_mask_reaches_the_lanes(threads, english):
    threads(3)
    model = tiny.model("bert")
    pieces = model.align(english.texts[:20]).pieces
    whole = predict_corpus(model, pieces)
    with headwise.mask_heads(model, ["2-1"]):
        changed = (predict_corpus(model, pieces) != whole).any((0, 2, 4))
    assert changed[0].tolist() == [False, False, True]


def test_states_from_lanes_are_the_plain_models(threads, english):
    threads(3)
    model = tiny.model("llama")
    pieces, read = model.align(english.texts[:20]).pieces, HiddenStates().reader(model)
    for sentences, stored in run_batches(model, pieces, lambda batch: (batch.sentences, read(batch)), ""):
        for index, arrays in zip(sentences, stored, strict=True):
            states_alone = model.network(torch.tensor(pieces[index].ids[None]), output_hidden_states=True).hidden_states
            states = torch.from_numpy(arrays["states"]).view(torch.bfloat16).float()
            torch.testing.assert_close(states, torch.cat(states_alone), rtol=0.01, atol=1e-3)


def test_lanes_run_at_once_on_one_thread_each_and_the_users_settings_come_back(threads):
    def blas():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def work(item):
        together.wait(timeout=60)
        return item, torch.get_num_threads(), min(blas(), default=1)

    threads(3)
    together, in_new_thread = threading.Barrier(3), []
    with threadpool_limits(2, user_api="blas"):
        before = blas()
        assert list(map_in_lanes(work, range(6))) == [(item, 1, 1) for item in range(6)]
        assert blas() == before
    thread = threading.Thread(target=lambda: in_new_thread.append(torch.get_num_threads()))
    thread.start(), thread.join()
    assert [torch.get_num_threads(), *in_new_thread] == [3, 3]


def test_an_interruption_stops_the_other_lanes_within_a_batch(threads):
    def work(item):
        started.append(item)
        while item:
            kernels.linear(torch.ones(64, 64), torch.ones(64, 64))
        raise KeyboardInterrupt

    threads(2)
    started = []
    with pytest.raises(KeyboardInterrupt):
        list(map_in_lanes(work, range(100)))
    assert len(started) <= 4 and not any("lane" in thread.name for thread in threading.enumerate())


def test_only_a_model_that_needs_one_pass_at_a_time_gets_it(monkeypatch, tmp_path):
    def fresh(**changes):
        return adopt(tiny.network("bert").to(**changes), tiny.tokenizer("wordpiece"))

    assert suits_lanes(fresh()) and not suits_lanes(fresh(dtype=torch.bfloat16))
    assert suits_lanes(headwise.load_model(tiny.save(tmp_path, "llama"), device="cpu"))
    watched = fresh()
    watched.network.encoder.layer[0].register_forward_hook(lambda *_: None)
    assert not suits_lanes(watched)
    forward = torch.nn.LayerNorm.forward
    remembering = wraps(forward)(lambda norm, x: setattr(norm, "last", x) or forward(norm, x))
    monkeypatch.setattr(torch.nn.LayerNorm, "forward", remembering)
    assert not suits_lanes(fresh())


@pytest.mark.parametrize("has_bias", [False, True])
def test_a_lanes_product_equals_torchs_on_any_layout(has_bias):
    inputs, weight = torch.randn(40, 5, 7).permute(2, 1, 0), torch.randn(40, 96).T
    bias = torch.randn(96) if has_bias else None
    (product,) = map_in_lanes(lambda x: kernels.linear(x, weight, bias), [inputs])
    np.testing.assert_allclose(product, torch.nn.functional.linear(inputs, weight, bias), atol=1e-4)


def test_weights_at_odd_addresses_are_not_copied_for_every_product(tmp_path, monkeypatch):
    path = tiny.save(tmp_path / "model") / "model.safetensors"
    saved = path.read_bytes()
    size = int.from_bytes(saved[:8], "little")
    path.write_bytes((size + 1).to_bytes(8, "little") + saved[8 : 8 + size] + b" " + saved[8 + size :])
    assert not any(weight.data_ptr() % 4 for weight in headwise.load_model(path.parent).network.parameters())

    monkeypatch.setattr(kernels, "_numpy_product", None)
    weight = torch.frombuffer(bytearray(1 + 4 * 64), dtype=torch.float32, offset=1).view(32, 2).fill_(1)
    [product] = map_in_lanes(lambda inputs: kernels.linear(inputs, weight), [torch.tensor([[1.0, 2.0]])])
    assert product.tolist() == [[3] * 32]


def contrasts_for(model):
    """Each with its answers in the order that the random model prefers, so that it tells the contexts apart."""
    cues = [(f"{x}{y} a a a ___", f"{x}{y} the the the ___") for x in "bcde" for y in "bcdfgh"]
    rows = pd.DataFrame(cues, columns=["context", "other_context"]).assign(answer="is", other_answer="to")
    texts = [cue.replace("___", answer) for pair in cues for cue in pair for answer in ("is", "to")]
    log_probs = [plain.text_log_probs(model.origin, model.tokenizer, text, True)[-1] for text in texts]
    prefers_to = np.reshape(log_probs, (-1, 4)) @ [1, -1, -1, 1] < 0
    rows.loc[prefers_to, ["answer", "other_answer"]] = "to", "is"
    return rows


KERNELS = {
    "torch": {"_mkl_is_at_home": lambda: True, "_WIDE": False},
    "numpy": {"_mkl_is_at_home": lambda: False, "_WIDE": False},
    # oneDNN serves only outside the lanes, so here it also takes NumPy's place in them.
    "onednn": {"_mkl_is_at_home": lambda: False, "_WIDE": True, "_numpy_product": kernels._onednn_product},
}

with_onednn = pytest.mark.skipif(not (kernels._ONEDNN and kernels._onednn_works()), reason="this torch has no oneDNN")


@pytest.mark.parametrize(
    ("architecture", "kernel"),
    [
        ("bert", "numpy"),
        ("gpt2", "torch"),
        pytest.param("gpt2", "onednn", marks=with_onednn),
        pytest.param("bert", "torch", marks=pytest.mark.full),
        pytest.param("gpt2", "numpy", marks=pytest.mark.full),
        pytest.param("bert", "onednn", marks=[pytest.mark.full, with_onednn]),
    ],
)
def test_judge_patch_and_extract_give_the_same_numbers_on_one_thread_and_on_three(
    architecture, kernel, threads, english, monkeypatch
):
    def counted_product(*tensors):
        callers.add(threading.current_thread().name)
        return product(*tensors)

    for name, value in KERNELS[kernel].items():
        monkeypatch.setattr(kernels, name, value)
    product, callers = kernels._numpy_product, set()
    monkeypatch.setattr(kernels, "_numpy_product", counted_product)
    auto = transformers.AutoModelForCausalLM if architecture == "gpt2" else transformers.AutoModelForMaskedLM
    network = tiny.network(architecture, auto, hidden_size=32, num_hidden_layers=2)  # narrower ones get no kernel
    model, runs = adopt(network, tiny.tokenizer(tiny.ARCHITECTURES[architecture][0])), []
    pairs = [{"good": good, "bad": bad} for good, bad, *_ in agreement_rows(("cat", "owl"))]
    contrasts = contrasts_for(model)
    for count in 1, 3:
        threads(count)
        judged = headwise.judge(model, pairs, mask_heads=["1-2"], lens=1).tables
        patched = headwise.patch(model, contrasts, strongest=2, connected=2).tables
        records = headwise.extract(model, english.first(6), signals=["attention", "norm", "states", "surprisal"])
        arrays = [(record.attention, record.norm, record.states, record.surprisal) for record in records]
        runs.append(([*judged.values(), *patched.values()], arrays))
    assert "head_effects" in patched and suits_lanes(model)
    assert any("lane" in name for name in callers) == (kernel != "torch")
    for one, three in zip(runs[0][0], runs[1][0], strict=True):
        pd.testing.assert_frame_equal(one, three, check_exact=True)
    np.testing.assert_equal(runs[0][1], runs[1][1])


def test_lanes_that_set_hooks_at_once_each_get_their_own(threads, monkeypatch):
    class SlowHandle(torch.utils.hooks.RemovableHandle):
        """Another thread gets in between reading the next number and raising it."""

        def __init__(self, *args, **kwargs):
            number = torch.utils.hooks.RemovableHandle.next_id
            time.sleep(0.01)
            super().__init__(*args, **kwargs)
            self.id = number

    def work(item):
        together.wait(timeout=60)
        with hooked(module, lambda *_: torch.tensor(item), after=True):
            together.wait(timeout=60)
            seen = module(torch.tensor(-1)).item()
            together.wait(timeout=60)
        return seen

    monkeypatch.setattr(torch.nn.modules.module, "RemovableHandle", SlowHandle)
    threads(3)
    module, together = torch.nn.Identity(), threading.Barrier(3)
    assert list(map_in_lanes(work, range(3))) == [0, 1, 2]

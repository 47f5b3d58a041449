"""What a model of billions of weights needs, shown on tiny ones."""

import gc

import pandas as pd
import pytest
import torch
import transformers as hf

import headwise
from headwise import Checkpoint, HeadwiseError, HeadwiseWarning, load_model
from headwise.errors import is_out_of_memory
from headwise.models import model as model_module
from headwise.models.checkpoints.weights import placement
from headwise.models.loading.model_source import source_of
from headwise.models.runtime.cache import entries
from headwise.models.runtime.devices import pick_device
from headwise.models.scoring import word_loss
from headwise.sweeps.plan import read_plan
from tests import tiny
from tests.models.states.stored_states import equal, states

ABLATION = {"relations": ["det"], "removed": [1, 2], "arcs": 4, "limit": 16}
ON_DISK = {"model.embed_tokens": "disk", "model.layers.0": "disk", "model.layers.1": "cpu", "model.layers.2": "disk"}
ON_DISK |= {"model.norm": "cpu", "model.rotary_emb": "cpu", "lm_head": "disk"}
BUDGET = "130kB"
"""The embeddings fit, and the rest does not. Older versions of accelerate refuse to put all on the disk."""


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("llama"), "llama", auto=hf.AutoModelForCausalLM)


def test_the_weights_are_loaded_once(llama, english, monkeypatch):
    loads, usual = [], hf.PreTrainedModel.from_pretrained.__func__
    counting = classmethod(lambda cls, *args, **kwargs: loads.append(cls) or usual(cls, *args, **kwargs))
    monkeypatch.setattr(hf.PreTrainedModel, "from_pretrained", counting)
    model = load_model(llama)
    for _ in range(2):
        headwise.ablate(model, english, **ABLATION)
    assert len(loads) == 1
    headwise.ablate(llama, english, **ABLATION)
    assert len(loads) == 2


def test_auto_is_the_checkpoints_own_precision(tmp_path):
    tiny.network("llama").bfloat16().save_pretrained(tmp_path), tiny.tokenizer("bare").save_pretrained(tmp_path)
    source = source_of(Checkpoint(tmp_path, dtype="auto"), None, None)
    assert source.load().describe()["dtype"] == source.untrained(0).load().describe()["dtype"] == "bfloat16"


@pytest.mark.parametrize("how", ["device_map", "max_memory", "in memory"])
def test_an_offloaded_model_gives_the_same_results(llama, english, tmp_path, how):
    if how == "in memory":
        network = hf.AutoModelForCausalLM.from_pretrained(llama, device_map=ON_DISK, offload_folder=tmp_path)
        offloaded = load_model(network, tokenizer=tiny.tokenizer("bare"))
    else:
        offloaded = load_model(Checkpoint(llama, **{how: ON_DISK if how == "device_map" else f"cpu={BUDGET}"}))
    whole, resting = load_model(llama), [weight.is_meta for weight in offloaded.network.parameters()]
    assert any(resting) and offloaded.describe() == whole.describe()
    results = [headwise.ablate(model, english, replace="mean", **ABLATION) for model in (offloaded, whole)]
    for name in "arc_losses", "ablated_heads":
        pd.testing.assert_frame_equal(*(result.tables[name] for result in results))
    assert equal(states(offloaded, english.texts[:3]), states(whole, english.texts[:3]))
    assert [weight.is_meta for weight in offloaded.network.parameters()] == resting


def test_an_overflow_in_half_precision_names_the_way_out():
    network = tiny.network("llama")
    for projection in network.layers[0].self_attn.q_proj, network.layers[0].self_attn.k_proj:
        projection.weight.data *= 1000
    with pytest.raises(HeadwiseError, match=r"not finite.*--dtype float32"):
        load_model(network.half(), tokenizer=tiny.tokenizer("bare")).require_attention()


def test_a_plan_offloads_its_model(llama, tmp_path):
    model = {"name": str(llama), "dtype": "auto", "device_map": "auto", "max_memory": {"cpu": BUDGET}}
    [cell] = read_plan({"study": "heads", "models": [model], "corpora": [str(tmp_path)]}, {})
    assert any(weight.is_meta for weight in load_model(cell.checkpoint).network.parameters())


def test_the_folder_for_offloading_goes_with_the_model(llama):
    model = load_model(Checkpoint(llama, device_map=ON_DISK))
    [entry] = entries()
    assert entry.label().startswith("offloaded weights") and not entry.remove()
    del model
    gc.collect()
    assert not entries()


def test_logits_are_made_a_few_passes_at_a_time(llama, english, monkeypatch):
    model, rows = load_model(llama), []
    model.with_heads[0].lm_head.register_forward_hook(lambda _, __, logits: rows.append(logits.shape[1]))
    expected, at_once = headwise.ablate(model, english, **ABLATION).tables["arc_losses"], max(rows)
    rows.clear()
    monkeypatch.setattr(word_loss, "_MOST_LOGITS", 600 * at_once // 2)
    pd.testing.assert_frame_equal(headwise.ablate(model, english, **ABLATION).tables["arc_losses"], expected, rtol=1e-4)
    assert max(rows) <= at_once // 2


def test_weights_are_sampled_once_for_each_study(llama, monkeypatch):
    model, reads, usual = load_model(llama), [], model_module.with_values
    before = model.describe()["weights"]
    monkeypatch.setattr(model_module, "with_values", lambda *args: reads.append(args) or usual(*args))
    assert model.describe()["weights"] == before and not reads
    model.network.norm.weight.data += 1
    assert source_of(model, None, None).load().describe()["weights"] != before


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def test_weights_are_sent_straight_to_their_devices(two_gpus):
    assert placement(Checkpoint("a/b", device="cuda:1")) == {"device_map": torch.device("cuda", 1)}
    limits = {0: 2 * 10**9, 1: 2**29, "cpu": 100}
    for max_memory in "0=2GB, 1=0.5GiB, cpu=100", {0: "2GB", "1": "512MiB", "cpu": 100}:
        assert placement(Checkpoint("a/b", max_memory=max_memory)) == {"device_map": "auto", "max_memory": limits}
    assert placement(Checkpoint("a/b", device="cpu", max_memory=limits))["max_memory"] == {"cpu": 100}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_memory": "20GB"}, "a size for each device"),
        ({"max_memory": "2=20GB"}, "no device 'cuda:2'"),
        ({"device_map": "all"}, "must be one of auto"),
        ({"device_map": "auto", "device": "cuda:1"}, "Drop one"),
    ],
)
def test_a_placement_that_cannot_be(two_gpus, options, message):
    with pytest.raises(HeadwiseError, match=message):
        placement(Checkpoint("a/b", **options))


def test_a_gpu_with_too_old_a_driver(two_gpus, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.warns(HeadwiseWarning, match="driver is too old.*CPU is used"):
        assert pick_device(None) == torch.device("cpu")
    with pytest.raises(HeadwiseError, match="Update the driver"):
        pick_device("cuda")


def test_a_lack_of_memory_is_known_in_any_wording():
    wordings = [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "Invalid buffer size: 19.78 GB",
    ]
    assert all(is_out_of_memory(RuntimeError(wording)) for wording in wordings)
    assert not is_out_of_memory(RuntimeError("CUDA error: an illegal memory access was encountered"))

import json
import shutil

import peft
import pytest
import torch
import transformers as hf

import headwise
from headwise import HeadwiseError, load_model
from headwise.models.loading.model_source import source_of
from headwise.models.loading.task_heads import REGRESSION, for_training
from headwise.models.scoring.language_model import language_model
from tests import tiny

IDS = torch.tensor([[4, 9, 30, 17, 21, 2]])


def tuned(folder, architecture, auto, task=None, pieces=None, **options):
    """A base model in `base`, with a LoRA adapter on every linear layer in `adapter`."""
    pretrained = hf.AutoModelForCausalLM if architecture == "llama" else hf.AutoModelForMaskedLM
    network = auto.from_pretrained(str(tiny.save(folder / "base", architecture, auto=pretrained)), **options)
    if pieces:
        network.resize_token_embeddings(pieces, mean_resizing=False)
    config = peft.LoraConfig(task_type=task, target_modules="all-linear", init_lora_weights=False, r=2)
    network = peft.get_peft_model(network, config).eval()
    network.save_pretrained(folder / "adapter")
    return network


@torch.no_grad()
def states(network):
    return network.get_base_model().base_model(IDS)[0]


@pytest.mark.parametrize(
    ("architecture", "auto", "task", "options"),
    [
        ("bert", hf.AutoModel, None, {}),
        ("bert", hf.AutoModelForMaskedLM, None, {}),
        ("bert", hf.AutoModelForSequenceClassification, "SEQ_CLS", {"num_labels": 5}),
        ("llama", hf.AutoModelForCausalLM, "CAUSAL_LM", {"pieces": 610}),
    ],
)
def test_an_adapters_folder_gives_the_tuned_model(tmp_path, architecture, auto, task, options):
    network = tuned(tmp_path, architecture, auto, task, **options)
    model = load_model(tmp_path / "adapter")
    assert (model.abilities.signals, model.notes) == (("attention", "norm"), ())
    torch.testing.assert_close(model.network(IDS)[0], states(network), rtol=1e-3, atol=1e-3)
    assert not torch.allclose(load_model(tmp_path / "base").network(IDS)[0], states(network), atol=0.01)
    assert language_model(source_of(model, None, None)).network.base_model is model.network


def test_a_peft_model_is_ablated_and_trained_as_its_merged_copy(tmp_path, english):
    network, tokenizer = tuned(tmp_path, "llama", hf.AutoModelForCausalLM, "CAUSAL_LM"), tiny.tokenizer("bare")
    options = {"relations": ["det"], "removed": 2, "arcs": 5, "signal": "attention", "limit": 20}
    unmerged = headwise.ablate(network, english, tokenizer=tokenizer, **options).tables["arc_losses"]
    merged = headwise.ablate(tmp_path / "adapter", english, **options).tables["arc_losses"]
    assert unmerged["loss"].tolist() == pytest.approx(merged["loss"].tolist(), rel=1e-3)
    for source in source_of(network, tokenizer, None), source_of(tmp_path / "adapter", None, None):
        copy = for_training(source, REGRESSION, 0).model.network
        torch.testing.assert_close(copy(IDS)[0], states(network), rtol=1e-3, atol=1e-3)
    assert any("lora_" in name for name in network.state_dict())


def test_an_adapter_depends_on_its_base_model(tmp_path):
    tuned(tmp_path, "bert", hf.AutoModelForMaskedLM)
    before = source_of(tmp_path / "adapter", None, None).fingerprint()
    tiny.save(tmp_path / "base", auto=hf.AutoModelForMaskedLM, num_hidden_layers=2)
    assert source_of(tmp_path / "adapter", None, None).fingerprint() != before
    with pytest.raises(HeadwiseError, match="cannot be merged"):
        load_model(tmp_path / "adapter")
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(HeadwiseError, match=r"is an adapter.*base_model_name_or_path.*no model folder"):
        load_model(tmp_path / "adapter")


def test_without_peft_the_message_names_the_extra(tmp_path, model_folder, monkeypatch):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": str(model_folder)}))
    monkeypatch.setattr(headwise.errors, "find_spec", lambda _: None)
    with pytest.raises(HeadwiseError, match=r"is an adapter.*headwise\[peft\]"):
        load_model(tmp_path)


@pytest.mark.parametrize("kind", [peft.PrefixTuningConfig, peft.PromptTuningConfig])
def test_a_learned_prompt_is_never_dropped_in_silence(tmp_path, kind):
    config = kind(task_type="CAUSAL_LM", num_virtual_tokens=3)
    network = peft.get_peft_model(tiny.network("llama", hf.AutoModelForCausalLM), config)
    with pytest.raises(HeadwiseError, match="learned prompt or prefix"):
        load_model(network, tokenizer=tiny.tokenizer("bare"))
    network.save_pretrained(tmp_path)
    with pytest.raises(HeadwiseError, match="learned prompt or prefix"):
        load_model(tmp_path)

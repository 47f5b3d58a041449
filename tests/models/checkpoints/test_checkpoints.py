"""Checkpoints as people save them."""

import io
import json
import shutil

import pytest
import sentencepiece
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import headwise
from headwise import Checkpoint, HeadwiseError, load_model
from headwise.models.loading.model_source import source_of
from headwise.models.loading.task_heads import REGRESSION, for_training
from headwise.models.passes.batches import make_batch
from headwise.models.scoring.language_model import language_model
from headwise.models.states.hidden_states import HiddenStates
from tests import tiny

IDS = torch.tensor([[4, 9, 30, 17, 21, 2]])


@torch.no_grad()
def same_output(model, network):
    return torch.allclose(model.network(IDS)[0], network(IDS)[0], atol=1e-5)


def resave(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors", {"format": "pt"})
    return folder


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: x for key, x in config.items() if x is not None}))
    return folder


@pytest.mark.parametrize("auto", [hf.AutoModel, hf.AutoModelForMaskedLM])
@pytest.mark.parametrize("prefix", ["_orig_mod.", "module.", "module._orig_mod.", "student.backbone."])
def test_weights_saved_under_a_prefix_are_loaded(tmp_path, prefix, auto):
    resave(tiny.save(tmp_path, auto=auto), lambda weights: {prefix + name: x for name, x in weights.items()})
    model = load_model(tmp_path)
    assert same_output(model, tiny.network("bert", auto).base_model) and not model.notes
    model.with_heads[0].save_pretrained(tmp_path / "again")
    assert not any(name.startswith(prefix) for name in load_file(tmp_path / "again/model.safetensors"))


def test_a_compiled_part_is_loaded(tmp_path):
    folder = tiny.save(tmp_path, "llama", auto=hf.AutoModelForCausalLM)
    resave(folder, lambda weights: {name.replace("model.", "model._orig_mod."): x for name, x in weights.items()})
    assert same_output(load_model(folder), tiny.network("llama", hf.AutoModelForCausalLM).model)


@pytest.mark.parametrize(
    "change",
    [
        lambda weights: {name: x for name, x in weights.items() if "layer.1" not in name and "layer.2" not in name},
        lambda weights: {who + name: x.clone() for name, x in weights.items() for who in ("teacher.", "student.")},
    ],
)
def test_a_mostly_random_model_is_refused(tmp_path, change):
    with pytest.raises(HeadwiseError, match="mostly random"):
        load_model(resave(tiny.save(tmp_path), change))


def test_weights_of_another_shape_are_refused_with_their_cause(tmp_path):
    query = "encoder.layer.0.attention.self.query.weight"
    resave(tiny.save(tmp_path), lambda weights: weights | {query: weights[query][6:].clone()})
    with pytest.raises(HeadwiseError, match=r"query\.weight has the shape \(18, 24\), where \(24, 24\)"):
        load_model(tmp_path)
    with pytest.raises(HeadwiseError, match=r"pruned heads.*mask_heads"):
        load_model(edit_config(tmp_path, pruned_heads={"0": [0]}))


@pytest.mark.parametrize(
    "build",
    [
        lambda: hf.T5EncoderModel(hf.T5Config(vocab_size=600, d_model=24, d_kv=6, d_ff=8, num_layers=2, num_heads=4)),
        lambda: hf.CLIPTextModel(hf.CLIPTextConfig(vocab_size=600, **tiny.SIZES)),
        lambda: tiny.network("bert", hf.AutoModelForPreTraining, vocab_size=600),
        lambda: tiny.network("bert", hf.AutoModelForTokenClassification, vocab_size=600),
    ],
)
def test_what_works_in_memory_works_from_its_folder(tmp_path, build):
    network = build().eval()
    network.save_pretrained(tmp_path), tiny.tokenizer("bare").save_pretrained(tmp_path)
    model = load_model(tmp_path)
    assert same_output(model, load_model(network, tokenizer=model.tokenizer).network)
    assert "norm" in model.abilities.signals and not model.notes


def test_a_language_model_head_is_found_whatever_the_configuration_calls_the_model(tmp_path):
    folder, plain = tiny.save(tmp_path, auto=hf.AutoModelForMaskedLM), tiny.network("bert", hf.AutoModelForMaskedLM)
    for architectures in None, ["BertModel"], ["SomebodysBert"]:
        model = load_model(edit_config(folder, architectures=architectures))
        task_model = language_model(source_of(model, None, None))
        assert task_model.network.bert is model.network
        torch.testing.assert_close(task_model.network(IDS).logits, plain(IDS).logits)


def test_other_layouts_load_or_say_the_way_out(tmp_path):
    inner = tiny.save(tmp_path / "0_Transformer")
    with pytest.raises(HeadwiseError, match="these subfolders do: 0_Transformer"):
        load_model(tmp_path)
    (tmp_path / "modules.json").write_text("[]")
    assert same_output(load_model(tmp_path), tiny.network("bert"))
    (inner / "model.safetensors").rename(inner / "tf_model.h5")
    with pytest.raises(HeadwiseError, match="TensorFlow"):
        load_model(inner)
    with pytest.raises(HeadwiseError, match="names no architecture"):
        load_model(edit_config(inner, model_type=None))
    shutil.move(inner / "config.json", inner / "bert_config.json")
    with pytest.raises(HeadwiseError, match=r"Copy bert_config\.json"):
        load_model(inner)


@pytest.mark.parametrize(("architecture", "file"), [("deberta-v2", "spm.model"), ("mt5", "spiece.model")])
def test_a_tokenizer_that_is_only_a_sentencepiece_file(tmp_path, english, architecture, file):
    lines, trained = [" ".join(words) for words in english.texts], io.BytesIO()
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    if architecture == "deberta-v2":
        ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
        ids |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=trained, vocab_size=200, minloglevel=2, num_threads=1, **ids
    )
    tiny.network(architecture, vocab_size=400).save_pretrained(tmp_path)
    (tmp_path / file).write_bytes(trained.getvalue())
    words = ["the", "old", "harbour"]
    (pieces,) = load_model(tmp_path).align([words]).pieces
    expected = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue()).encode(" ".join(words))
    assert pieces.ids[pieces.word >= 0].tolist() == expected


def test_a_package_that_the_tokenizer_needs_is_named(model_folder, monkeypatch):
    def needs_fugashi(*_, **__):
        raise ModuleNotFoundError("You need to install fugashi to use MecabTokenizer. See its page.")

    monkeypatch.setattr(hf.AutoTokenizer, "from_pretrained", needs_fugashi)
    with pytest.raises(HeadwiseError, match=r"pip install fugashi$"):
        load_model(model_folder)


def test_a_model_that_returns_tuples_gives_its_states():
    states = []
    for return_dict in True, False:
        model = load_model(tiny.network("bert", return_dict=return_dict), tokenizer=tiny.tokenizer("wordpiece"))
        states += HiddenStates().reader(model)(make_batch(model, model.align([["an", "owl"]]).pieces, [0]))
    assert (states[0]["states"] == states[1]["states"]).all() and not model.network.config.return_dict


def test_a_padding_token_that_the_model_lacks(tmp_path, english):
    folder = tiny.save(tmp_path, "gpt2")
    expected = headwise.heads(folder, english, limit=5).arrays["predictions"]
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"pad_token": "<filler>"})
    tokenizer.save_pretrained(folder)
    assert (headwise.heads(folder, english, limit=5).arrays["predictions"] == expected).all()
    task_model = for_training(source_of(Checkpoint(folder), None, None), REGRESSION, 0)
    assert task_model.network.config.pad_token_id == task_model.model.pad_id == tokenizer.eos_token_id


def test_a_sparse_model_in_memory_is_left_as_it_was(english):
    network = tiny.network("big_bird", block_size=2, num_random_blocks=1)
    long, modules = torch.arange(5, 69)[None], list(network.modules())
    before, random_state = network(long)[0], torch.get_rng_state()
    headwise.heads(network, english, tokenizer=tiny.tokenizer("bare"), limit=3)
    assert list(network.modules()) == modules and torch.equal(torch.get_rng_state(), random_state)
    assert network.attention_type == "block_sparse" and torch.equal(network(long)[0], before)

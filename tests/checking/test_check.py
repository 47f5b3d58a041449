import copy
import json
import sys
from typing import get_args

import pytest
import transformers as hf
from safetensors.torch import load_file, save_file
from tokenizers import decoders

import headwise
from headwise import HeadwiseError, cli
from headwise.models.capabilities import small_copy
from headwise.models.capabilities.trials import TRIALS
from headwise.models.loading import loader
from headwise.models.tokenization.encoding import is_part_of_a_character
from headwise.runs.study import Need
from headwise.studies import STUDIES
from tests import tiny, written
from tests.models import families
from tools.reference.declarations import undeclared


def verdicts(outcome):
    return dict(zip(outcome.studies["study"], outcome.studies["works"], strict=True))


@pytest.fixture
def as_if_large(monkeypatch):
    """Only a narrow copy may be loaded."""
    monkeypatch.setattr(small_copy, "is_downloaded", lambda _: False)
    loaded, load = [], loader.load
    monkeypatch.setattr(loader, "load", lambda saved, *rest: loaded.append(str(saved.name)) or load(saved, *rest))
    return loaded


def test_every_study_declares_needs_that_can_be_tried():
    assert set(TRIALS) == set(get_args(Need))
    assert [name for name, study in STUDIES.items() if not study.needs or set(study.needs) - set(TRIALS)] == []


@pytest.mark.parametrize(
    ("family", "refused"),
    [
        ("bert", {"questions"}),
        ("gemma3", {"questions", "finetune questions"}),
        ("t5", {"questions", "ablate", "finetune questions", "finetune similarity"}),
    ],
)
def test_a_narrow_copy_gives_the_verdicts_of_the_model_itself(family, refused, tmp_path, request):
    folder = families.save(tmp_path / family, family)
    itself = headwise.check(folder)
    assert {study for study, works in verdicts(itself).items() if works != "yes"} >= refused
    assert verdicts(itself)["heads"] == verdicts(itself)["layers"] == "yes"
    loaded = request.getfixturevalue("as_if_large")
    copied = headwise.check(folder)
    assert str(folder) not in loaded
    assert copied.studies.equals(itself.studies)
    assert copied.findings[:-1] == itself.findings[:-1]
    assert "lists every weight" in copied.findings[-1]


def test_a_model_without_attention_is_left_with_its_states(tmp_path):
    outcome = headwise.check(families.save(tmp_path / "mamba", "mamba"))
    assert (verdicts(outcome)["layers"], verdicts(outcome)["heads"]) == ("yes", "no")
    assert "`headwise layers` works without attention" in outcome.studies.set_index("study").loc["probe", "why"]


@pytest.mark.usefixtures("as_if_large")
def test_a_task_head_is_claimed_or_denied_only_where_the_weights_agree_with_the_configuration(tmp_path):
    folder = families.save(tmp_path / "model", "bert")
    config, weights = json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")

    def ablate_with(architecture, prefix):
        (folder / "config.json").write_text(json.dumps(config | {"architectures": [architecture]}))
        save_file({name: x for name, x in weights.items() if name.startswith(prefix)}, folder / "model.safetensors")
        return verdicts(headwise.check(folder))["ablate"]

    assert ablate_with("BertModel", "bert.") == "no"
    assert ablate_with("BertModel", "") == "unknown"
    assert ablate_with("BertForMaskedLM", "bert.") == "unknown"


def test_a_model_of_billions_is_sized_from_its_configuration(tmp_path):
    hf.LlamaConfig(num_hidden_layers=12, vocab_size=600, architectures=["LlamaForCausalLM"]).save_pretrained(tmp_path)
    tiny.tokenizer("bare").save_pretrained(tmp_path)
    outcome = headwise.check(headwise.Checkpoint(tmp_path, dtype="bfloat16"))
    # 12 × (4 × 4096² + 3 × 4096 × 11008) weights are 2.43 billion.
    memory = outcome.studies.set_index("study")["memory_gb"]
    assert (memory["heads"], memory["finetune similarity"]) == (4.9, 39)
    assert "12 layers with 32 heads" in outcome.findings[0]
    assert "has no weights that can be read" in outcome.findings[-1]
    assert set(verdicts(outcome).values()) == {"unknown"}


def test_a_copy_that_fails_establishes_nothing(model_folder, as_if_large, monkeypatch):
    monkeypatch.setattr(small_copy, "_narrow", lambda config, _: setattr(config, "hidden_size", 7))
    assert set(verdicts(headwise.check(model_folder)).values()) == {"unknown"}


def test_a_sentence_a_text_file_and_a_treebank_are_counted_alike(tmp_path, monkeypatch):
    monkeypatch.setattr("headwise.models.capabilities.model_capabilities.TRIALS", dict.fromkeys(TRIALS, lambda _: None))
    (tmp_path / "text.txt").write_text("\nthe aaaa жж.\n", encoding="utf-8")
    treebank = written.treebank(tmp_path / "trees.txt", ["the aaaa жж|."])
    counts = {"words": 4, "pieces": 7, "split_words": 1, "unknown_words": 1, "unknown_pieces": 1, "byte_pieces": 0}
    for text in "the aaaa жж.", tmp_path / "text.txt", treebank, headwise.load_treebank(treebank):
        outcome = headwise.check(tiny.model("bert"), text)
        assert undeclared("check", outcome.tables | {"tokenization": outcome.tokenization}) == []
        assert outcome.tokenization.items() >= (counts | {"pieces_per_word": 1.75}).items()
        assert "has 4 words (including 1 punctuation mark) in 7 pieces" in " ".join(outcome.findings)
        assert outcome.worst_words[["word", "read_as"]].values.tolist() == [["жж", "[UNK]"], ["aaaa", "a ##a ##a ##a"]]


def test_bytes_are_told_from_characters():
    tokenizer = copy.deepcopy(tiny.tokenizer("bare"))
    tokenizer.backend_tokenizer.decoder = decoders.ByteLevel()
    for bytewise in tokenizer, hf.ByT5Tokenizer(extra_ids=0):
        ids = bytewise.encode("a 漢", add_special_tokens=False)
        assert [is_part_of_a_character(bytewise, piece) for piece in ids] == [False, False, True, True, True]


@pytest.mark.parametrize(("text", "message"), [("missing.txt", "missing.txt"), (" ", "no text"), ("\ud800", "valid")])
def test_a_bad_text_is_refused_before_the_model_is_looked_at(text, message):
    with pytest.raises(HeadwiseError, match=message):
        headwise.check("./no-model", text)


def test_the_command_prints_users_text_as_text(model_folder, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["headwise", "check", str(model_folder), "[bold]aaaa\x1b[2J"])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    printed = capsys.readouterr().out
    assert "[bold]aaaa" in printed and "\x1b" not in printed
    assert "a ##a ##a ##a" in printed and "finetune" in printed

import json
import math
import sys
from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.numpy import load_file

import headwise
from headwise import HeadwiseError, HeadwiseWarning, cli
from headwise.extraction import extractor, writing
from tests import plain, tiny
from tests.trees import write


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "modernbert", "gpt2", "llama"])
def test_it_equals_the_plain_implementation(architecture, english):
    model, texts = tiny.model(architecture), english.texts[:6]
    network = tiny.eager(model)
    records = list(headwise.extract(model, texts, signals=["attention", "norm", "states"], start_token="no"))
    assert [record.words for record in records] == texts
    for record in records:
        ids, pieces = plain.read(model.tokenizer, record.words)
        maps = plain.word_maps(plain.piece_maps(network, ids), pieces)
        np.testing.assert_allclose([record.attention, record.norm], maps, atol=1e-4, rtol=1e-3)
        with torch.no_grad():
            layers = torch.cat(network(ids, output_hidden_states=True).hidden_states)
        states = torch.stack([layers[:, word].mean(1) for word in pieces], dim=1)
        np.testing.assert_allclose(record.states, states, atol=1e-3, rtol=1e-3)
        assert list(record.pieces) == list(map(len, pieces))


@pytest.mark.parametrize("architecture", ["bert", "gpt2"])
def test_its_largest_values_are_the_predictions_of_heads(architecture, english):
    trees, model = english.first(15), tiny.model(architecture)
    maps = (torch.tensor(np.stack([r.attention, r.norm])) for r in headwise.extract(model, trees))
    predictions = headwise.heads(model, trees).arrays["predictions"]
    np.testing.assert_array_equal(torch.cat(list(map(plain.predictions, maps))), predictions)


@pytest.mark.parametrize(
    ("architecture", "auto"), [("gpt2", transformers.AutoModelForCausalLM), ("bert", transformers.AutoModelForMaskedLM)]
)
def test_a_words_surprisal_is_the_sum_over_its_pieces(architecture, auto):
    network, tokenizer = tiny.network(architecture, auto), tiny.tokenizer(tiny.ARCHITECTURES[architecture][0])
    text = "The harbour was empty"
    (record,) = headwise.extract(network, [text], tokenizer=tokenizer, signals="surprisal")
    by_piece = np.split(plain.text_log_probs(network, tokenizer, text), record.pieces.cumsum()[:-1])
    np.testing.assert_allclose(record.surprisal, [-word.sum() for word in by_piece], atol=1e-3)
    assert record.pieces.max() > 1 and record.attention is record.states is None


def test_only_the_layers_and_heads_asked_for_come_in_that_order():
    words = [["New York", "is", "big"]]
    (whole,) = headwise.extract(tiny.model("bert"), words)
    (part,) = headwise.extract(tiny.model("bert"), words, layers=[3, 0, 1], heads=[4, 2])
    assert part.words == ("New York", "is", "big")
    assert (part.about["layers"], part.about["state_layers"]) == ([3, 1], [3, 0, 1])
    np.testing.assert_array_equal(part.norm, whole.norm[[2, 0]][:, [3, 1]])
    np.testing.assert_array_equal(part.states, whole.states[[3, 0, 1]])


def test_an_endless_input_is_streamed_in_order(monkeypatch):
    monkeypatch.setattr(extractor, "WINDOW_BYTES", 20_000)
    numbers = count()
    records = headwise.extract(tiny.model("bert"), (["a"] * (1 + 7 * n % 5) for n in numbers))
    assert [len(next(records).words) for _ in range(30)] == [1 + 7 * n % 5 for n in range(30)]
    assert next(numbers) < 50


def test_a_sentence_that_cannot_be_read_keeps_its_place():
    with pytest.warns(HeadwiseWarning, match="Sentence [23] is skipped"):
        records = list(headwise.extract(tiny.model("bert"), ["a cat", "", "a " * 200, "it is a dog"]))
    assert [bool(record.skipped) for record in records] == [False, True, True, False]
    assert records[3].attention.shape == (3, 4, 4, 4) and records[2].attention is None


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {"layers": [4]}, "numbered 0 to 3"),
        (["a"], {"heads": [0]}, "numbered 1 to 4"),
        (["a"], {"signals": ["logits"]}, "signals must be one of"),
        (["a"], {"signals": ["surprisal"]}, "language"),
        ([["a", " "]], {}, "empty word"),
        ([3], {}, "not valid text"),
        (pd.DataFrame({"text": ["a"]}), {}, "give the column"),
        ("stimuli.txt", {}, "no such file"),
    ],
)
def test_mistakes(texts, options, message):
    with pytest.raises(HeadwiseError, match=message):
        list(headwise.extract(tiny.model("bert"), texts, **options))


def test_the_command_writes_a_row_for_each_word_and_the_arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(writing, "FILE_BYTES", 1)
    tiny.save(tmp_path / "model", "gpt2", auto=transformers.AutoModelForCausalLM)
    (tmp_path / "lines.txt").write_bytes('\ufeffThe cat, "NA"\r\n\r\n=1+1 is it\r\n'.encode())
    monkeypatch.setattr(sys, "argv", ["headwise", "extract", "model", "lines.txt", "--layers", "2", "--out", "out"])
    with pytest.raises(SystemExit, match=r"^0$"):
        cli.main()
    table = pd.read_csv("out/words.csv", keep_default_na=False)
    assert list(table["word"]) == ["The", "cat,", '"NA"', "'=1+1", "is", "it"]
    assert list(table["sentence"]) == [1] * 3 + [3] * 3
    _, second = headwise.extract("model", "lines.txt", layers=[2])
    np.testing.assert_allclose(table["surprisal_bits"][3:], second.surprisal / math.log(2), rtol=1e-5)
    np.testing.assert_array_equal(load_file(f"out/{table['file'][3]}")["2/attention"], second.attention)
    assert json.loads((tmp_path / "out/about.json").read_text())["layers"] == [2]
    with pytest.raises(SystemExit, match=r"^2$"):
        cli.main()
    assert len(pd.read_csv("out/words.csv")) == 6


def test_a_treebanks_annotation_is_in_the_table(tmp_path, english):
    records = headwise.extract(tiny.model("bert"), write(tmp_path / "trees.conllu", english), signals="states", limit=2)
    table = pd.read_csv(headwise.write_extracted(records, tmp_path / "out"))
    assert list(table["relation"]) == [*english.sentences[0].relations, *english.sentences[1].relations]

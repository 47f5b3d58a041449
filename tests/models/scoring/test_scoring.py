"""Pieces' log-probabilities, against a loop over single sentences."""

import copy

import numpy as np
import pytest
import torch

import headwise
from headwise.models.scoring import Scorer, prefixes, readout
from headwise.models.scoring.texts import read_texts
from tests import plain, tiny
from tests.models.scoring.language_models import is_decoder, language

TEXTS = [
    "The cat is on it.",
    "The cat are on it.",
    "The cat is",
    "The cat is on it. So is an owl, who isn't tired.",
    "A cat is on it.",
    "The cat is on it.",
    "I",
]


def pieces_of(task_model, texts=TEXTS):
    read, _ = read_texts(task_model.model, texts)
    return [read[text].pieces for text in texts]


def assert_plain(scores, task_model, texts=TEXTS, network=None, whole_words=True):
    for text, log_probs in zip(texts, scores, strict=True):
        expected = plain.text_log_probs(network or task_model.network, task_model.model.tokenizer, text, whole_words)
        assert log_probs[np.isfinite(log_probs)] == pytest.approx(expected, abs=2e-4), text


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
@pytest.mark.quick_for("bert", "gpt2", "llama")
def test_scores_equal_the_plain_loop(architecture, monkeypatch):
    monkeypatch.setitem(readout._LOGITS_AT_ONCE, "cpu", 1)  # several chunks of the vocabulary
    task_model = language(architecture)
    for whole_words in [True] if is_decoder(architecture) else [True, False]:
        score = Scorer(task_model, whole_words=whole_words)
        assert_plain(score(pieces_of(task_model)), task_model, whole_words=whole_words)


def test_shortcuts_are_taken_only_where_they_change_nothing():
    assert Scorer(language("gpt2")).row_width == 128 and Scorer(language("gpt2")).readout.in_chunks
    assert Scorer(language("bert")).readout.asked_only and Scorer(language("roberta")).readout.in_chunks
    assert Scorer(language("mistral")).row_width == 0  # its window holds five pieces
    assert Scorer(language("bloom")).row_width == 0  # it takes positions from the row
    capped = language("gemma2", head_dim=6, num_key_value_heads=2, final_logit_softcapping=2.0)
    assert not Scorer(capped).readout.in_chunks
    assert_plain(Scorer(capped)(pieces_of(capped)), capped)


def test_a_masked_model_reads_a_few_texts_of_different_lengths_in_one_pass():
    task_model, passes = language("bert"), []
    texts, score = pieces_of(task_model), Scorer(task_model)
    first_word = [text.word == 0 for text in texts]
    with task_model.model.network.get_input_embeddings().register_forward_pre_hook(lambda *_: passes.append(None)):
        scores = score(texts, wanted=first_word)
    assert len(passes) == 1 < len(set(map(len, texts)))
    for text, wanted, found in zip(texts, first_word, scores, strict=True):
        assert found[wanted] == pytest.approx(score([text])[0][wanted], abs=2e-4)


def test_a_prefix_is_run_once_and_long_texts_get_rows_of_their_own(monkeypatch):
    task_model, run = language("llama"), []
    texts = pieces_of(task_model)
    score = Scorer(task_model)
    with task_model.model.network.get_input_embeddings().register_forward_pre_hook(
        lambda _, x: run.append(x[0].numel())
    ):
        score(texts)
    assert sum(run) == len({tuple(text.ids[:end]) for text in texts for end in range(1, len(text))})
    monkeypatch.setattr(prefixes, "ROW", 16)
    assert max(map(len, texts)) > 17 and Scorer(task_model).row_width == 16
    assert_plain(Scorer(task_model)(texts), task_model)


@pytest.mark.parametrize("architecture", ["bert", "llama"])
def test_heads_stay_off_for_all_texts_or_for_some(architecture):
    task_model = language(architecture)
    silenced, texts = copy.deepcopy(task_model.network), pieces_of(task_model)
    last = [m for name, m in silenced.named_modules() if name.endswith(("o_proj", "attention.output.dense"))][-1]
    last.weight.data[:, 6:12] = 0
    with headwise.mask_heads(task_model.model, ["3-2"]):
        assert_plain(Scorer(task_model)(texts), task_model, network=silenced)
    off = np.zeros((len(texts), 3, 4), dtype=bool)
    off[::2, 2, 1] = True
    scores = Scorer(task_model)(texts, off=list(off))
    assert_plain(scores[::2], task_model, TEXTS[::2], silenced)
    assert_plain(scores[1::2], task_model, TEXTS[1::2])


@pytest.mark.parametrize("architecture", ["bert", "gpt2"])
def test_a_batch_that_does_not_fit_is_run_in_parts(architecture, monkeypatch):
    monkeypatch.setattr(prefixes, "ROW", 16)
    task_model = language(architecture)
    score = Scorer(task_model)

    def refuse(_, inputs):
        if len(inputs[0]) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")

    with task_model.model.network.get_input_embeddings().register_forward_pre_hook(refuse):
        scores = score(pieces_of(task_model))
    assert_plain(scores, task_model)


@torch.no_grad()
def test_a_word_ends_with_the_space_after_it():
    task_model, text = language("gpt2"), "The owl is, so"
    tokenizer = task_model.model.tokenizer
    read = read_texts(task_model.model, [text])[0][text]
    (log_probs,) = Scorer(task_model, trailing_spaces=True)([read.pieces])
    ends = [i for piece, i in tokenizer.get_vocab().items() if piece[0] in "ĠĊĉ \n\t" or i == tokenizer.eos_token_id]

    def ended(prefix):
        """The log-probability of the prefix and then a space."""
        after = task_model.network(torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(prefix)]])).logits[0, -1]
        return sum(plain.text_log_probs(task_model.network, tokenizer, prefix)) + after.softmax(-1)[ends].sum().log()

    expected = np.diff([0, *map(ended, ("The", "The owl", "The owl is,", text))])
    words, sums = zip(*read.by_word(log_probs), strict=True)
    assert words == ("The", "owl", "is,", "so") and sums == pytest.approx(expected, abs=2e-4)
    with pytest.raises(headwise.HeadwiseError, match="is for decoders"):
        Scorer(language("bert"), trailing_spaces=True)


def test_a_script_without_spaces_is_not_masked_to_its_end():
    read = read_texts(language("xlm-roberta").model, ["漢字漢"])[0]["漢字漢"]
    assert read.pieces.word[-4:].tolist() == [0, 1, 2, -1]
    assert [word for word, _ in read.by_word(np.ones(len(read.pieces)))] == ["漢", "字", "漢"]

"""`edit_heads` and `edit_states` against plain hooks, under every shortcut."""

import copy
import threading
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import headwise
from headwise import HeadwiseError, HeadwiseWarning
from tests import tiny
from tests.extraction.plain_scores import BOTH, TEXTS, language_model, plain_log_probs
from tests.models import families

IDS = torch.arange(20, 34).view(2, 7)
VECTORS = torch.randn(len(TEXTS), 24, generator=torch.Generator().manual_seed(0))
PAIRS = [{"good": f"The {noun} is in it.", "bad": f"The {noun} are in it."} for noun in ("dog", "cat", "old man")]


def shift(values, where):
    return values + VECTORS[0].view(values.shape[2:])


@contextmanager
def plain_hook(network, part, layer, change):
    """`change` gets and returns (row, piece, width)."""
    is_gpt2 = network.config.model_type == "gpt2"
    core = network.base_model
    blocks = core.h if is_gpt2 else core.encoder.layer
    if part == "heads":
        module = blocks[layer - 1].attn.c_proj if is_gpt2 else blocks[layer - 1].attention.output.dense
        handle = module.register_forward_pre_hook(lambda _, args: change(args[0]))
    else:
        modules = [core.drop, *blocks[:-1], core.ln_f] if is_gpt2 else [core.embeddings, *blocks]
        handle = modules[layer].register_forward_hook(lambda _, __, output: change(output))
    with handle:
        yield


@BOTH
@pytest.mark.parametrize(("part", "layer"), [("states", 0), ("states", 2), ("states", 3), ("heads", 1), ("heads", 3)])
def test_each_text_gets_its_own_edit_at_its_own_word(architecture, part, layer):
    """The texts begin alike, and two are the same: a shared prefix or input would get one edit for both."""
    network, model = language_model(architecture)
    words = {0: 1, 1: 2, 2: [0, 3], 3: 2}

    def add(values, where):
        flat = values.flatten(2)
        return (flat + where.pieces_of(words)[..., None] * VECTORS[where.index][:, None]).view_as(values)

    with getattr(headwise, f"edit_{part}")(model, add, layers=layer):
        edited = headwise.score(model, TEXTS, scoring="pll")
    for index, scored in enumerate(edited):
        added = torch.from_numpy(np.isin(scored.piece_words, words[index]))[:, None] * VECTORS[index]
        with plain_hook(network, part, layer, lambda values, added=added: values + added):
            ids, log_probs = plain_log_probs(network, model, scored)
        expected = np.where(scored.piece_words >= 0, log_probs[range(len(ids)), ids], np.nan)
        np.testing.assert_allclose(scored.by_piece, expected, atol=1e-4)
    assert abs(edited[1].log_prob - edited[3].log_prob) > 0.01


@BOTH
def test_two_forms_are_read_from_one_row_at_the_predicting_position(architecture):
    network, model = language_model(architecture)
    texts, rows = ["The dog is in it.", "We saw a dog."], []

    def steer(states, where):
        rows.extend(where.index)
        if architecture == "bert":
            assert torch.equal(where.predicting, where.ids == model.tokenizer.mask_token_id)
        states[where.predicting] += VECTORS[0]

    with headwise.edit_states(model, steer, layers=1):
        edited = headwise.score(model, texts, target=[2, 2], versus=["in", "the"])
    assert sorted(rows) == [0, 1]
    for scored, other in zip(edited, (" in", " the"), strict=True):
        (place,) = np.flatnonzero(scored.piece_words == 2)
        added = (torch.arange(len(scored.pieces)) == place - model.abilities.causal)[:, None] * VECTORS[0]
        with plain_hook(network, "states", 1, lambda states, added=added: states + added):
            ids, log_probs = plain_log_probs(network, model, scored)
        expected = (
            log_probs[place, ids[place]] - log_probs[place, model.tokenizer.encode(other, add_special_tokens=False)[0]]
        )
        assert scored.logit_difference == pytest.approx(expected.item(), abs=1e-4)


@BOTH
def test_an_edit_sees_the_true_state_of_every_piece_in_the_last_layer(architecture):
    network, model = language_model(architecture)
    seen = []
    with headwise.edit_states(model, lambda states, where: seen.append((states, where)), layers=3):
        scored = headwise.score(model, TEXTS)
    for states, where in seen:
        with torch.no_grad():
            plain = network.base_model(input_ids=where.ids, attention_mask=~where.padding)[0]
        torch.testing.assert_close(states[~where.padding], plain[~where.padding], atol=1e-4, rtol=0)
        for row, index in enumerate(where.index):
            assert where.word[row][~where.padding[row]].tolist() == scored[index].piece_words.tolist()
            assert (where.text[row], where.words[row]) == (TEXTS[index], scored[index].words)
        assert (where.word[where.padding] == -1).all()


@BOTH
def test_each_window_of_a_long_text_knows_its_words(architecture):
    _, model = language_model(architecture)
    words, found = ["a"] * 200, set()
    words[170] = "the"

    def look(_, where):
        found.update(model.tokenizer.convert_ids_to_tokens(where.ids[where.pieces_of(170)].tolist()))

    with headwise.edit_states(model, look, layers=0):
        (scored,) = headwise.score(model, [words], target=[[5, 171]])
    assert {piece.strip("Ġ") for piece in found} == {"the"} and np.isfinite(scored.by_word).sum() == 2


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_a_layers_state_is_its_hidden_state_and_decides_all_that_follows(architecture):
    network = tiny.model(architecture).network
    with torch.no_grad():
        own, other = (network(input_ids=ids, output_hidden_states=True).hidden_states for ids in (IDS, IDS + 40))
    for layer in range(4):
        seen = {}

        def swap(states, where, layer=layer, seen=seen):
            seen[where.layer] = states
            return other[layer] if where.layer == layer else None

        with headwise.edit_states(network, swap):
            output = network(input_ids=IDS, output_hidden_states=True)
        assert list(seen) == [0, 1, 2, 3]
        torch.testing.assert_close(seen[layer], own[layer])
        torch.testing.assert_close(list(output.hidden_states), [*own[:layer], *other[layer:]])
        torch.testing.assert_close(output[0], other[-1])


@BOTH
def test_mask_heads_is_such_an_edit(architecture):
    _, model = language_model(architecture)

    def switch_off(outputs, where):
        outputs[:, :, 1] = 0

    with headwise.mask_heads(model, "2-2"):
        masked = [one.log_prob for one in headwise.score(model, TEXTS)]
    with headwise.edit_heads(model, switch_off, layers=[2]):
        assert [one.log_prob for one in headwise.score(model, TEXTS)] == pytest.approx(masked, abs=1e-3)
    assert abs(headwise.score(model, TEXTS)[0].log_prob - masked[0]) > 0.01


@pytest.mark.parametrize("family", ["gemma3", "opt"])
def test_the_words_are_known_where_the_language_model_is_called_from_further_out(family):
    opt = {"auto": transformers.AutoModelForCausalLM, "ffn_dim": 32, "word_embed_proj_dim": 24}
    network = tiny.network("opt", **opt) if family == "opt" else families.network(family)
    options = {"tokenizer": tiny.tokenizer("bare")}
    (plain,) = headwise.score(network, ["It is late"], **options)
    with headwise.edit_states(network, lambda x, where: x * ~where.pieces_of({0: [], 1: 1})[..., None], layers=1):
        same, changed = headwise.score(network, ["It is late"] * 2, **options)
    np.testing.assert_allclose(same.by_word, plain.by_word, atol=1e-4)
    assert changed.by_word[0] == pytest.approx(plain.by_word[0], abs=1e-4)
    assert changed.by_word[2] != pytest.approx(plain.by_word[2], abs=1e-3)


def test_a_model_whose_states_cannot_be_reached_is_refused():
    with pytest.raises(HeadwiseError, match="cannot be edited"), headwise.edit_states(families.network("xlnet"), shift):
        pass


def test_the_outer_edit_comes_first():
    network, model = language_model("gpt2")
    with plain_hook(network, "states", 1, lambda states: 2 * (states + VECTORS[0])):
        expected = network(input_ids=IDS).logits
    with headwise.edit_states(model, shift, layers=1), headwise.edit_states(network, lambda x, _: 2 * x, layers=1):
        torch.testing.assert_close(network(input_ids=IDS).logits, expected)


@pytest.mark.parametrize("checkpointing", [False, True])
def test_gradients_pass_through_an_edit(checkpointing):
    no_dropout = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0, "use_cache": False}
    network = tiny.network("gpt2", transformers.AutoModelForCausalLM, **no_dropout).train()
    matrix = torch.eye(24).add(0.1).requires_grad_()

    def gradient():
        matrix.grad = None
        network(input_ids=IDS, labels=IDS).loss.backward()
        return matrix.grad

    with plain_hook(network, "states", 1, lambda states: states @ matrix):
        expected = gradient()
    if checkpointing:
        network.gradient_checkpointing_enable()
    with headwise.edit_states(network, lambda states, _: states @ matrix, layers=1):
        torch.testing.assert_close(gradient(), expected)


def test_an_edit_may_call_the_modules_that_are_hooked():
    network, model = language_model("gpt2")
    core, layers = network.transformer, []
    plain, normed = network(IDS).logits, core.ln_f(VECTORS)

    def look(values, where):
        layers.append(where.layer)
        core.ln_f(core.h[0].attn.c_proj(values.flatten(2)))

    with headwise.edit_states(model, look), headwise.edit_heads(model, look):
        assert torch.equal(network(IDS).logits, plain) and torch.equal(core.ln_f(VECTORS), normed)
    assert layers == [0, 1, 1, 2, 2, 3, 3]


def test_the_callers_own_embeddings_are_not_written_to():
    network, given = tiny.model("llama").network, VECTORS[None].clone()
    expected = network(inputs_embeds=given + VECTORS[0])[0]
    with headwise.edit_states(network, shift, layers=0):
        torch.testing.assert_close(network(inputs_embeds=given)[0], expected)
    assert torch.equal(given, VECTORS[None])


def test_a_direct_call_is_never_given_the_words_of_another_pass():
    network, model = language_model("bert")
    seen = []
    with headwise.edit_heads(model, lambda _, where: seen.append(where), layers=1):
        headwise.score(model, TEXTS[:1])
        ids = seen[-1].ids.clone()
        network(ids, attention_mask=(ids != 2).long())
    assert torch.equal(seen[-1].ids, ids) and torch.equal(seen[-1].padding, ids == 2)
    with pytest.raises(HeadwiseError, match="this pass does not know them"):
        seen[-1].pieces_of(0)


def test_lanes_call_the_edit_one_at_a_time_each_with_its_own_rows(monkeypatch):
    monkeypatch.setattr("headwise.models.passes.batches.CPU_BUDGET", 64)
    _, model = language_model("bert")
    inside, threads, usual, scores = [], set(), torch.get_num_threads(), []

    def add(states, where):
        inside.append(None)
        time.sleep(0.001)
        threads.add(threading.get_ident())
        assert len(inside) == 1
        inside.pop()
        return states + where.pieces_of(1)[..., None] * VECTORS[where.index][:, None]

    try:
        for count in 1, 3:
            torch.set_num_threads(count)
            with headwise.edit_states(model, add, layers=[1, 2]):
                scores.append([one.log_prob for one in headwise.score(model, TEXTS)])
    finally:
        torch.set_num_threads(usual)
    assert scores[0] == scores[1] and len(threads) > 2


def test_the_edits_own_products_are_not_taken_for_the_models():
    _, model = language_model("bert")
    (plain,) = headwise.extract(model, TEXTS[:1])
    with headwise.edit_heads(model, lambda outputs, _: outputs @ (100 * torch.eye(6)).softmax(-1)):
        (edited,) = headwise.extract(model, TEXTS[:1])
    np.testing.assert_allclose(edited.norm, plain.norm, atol=1e-5)


def test_extract_gives_the_edited_states_and_only_within_the_block():
    _, model = language_model("gpt2")

    def add(states, where):
        return states + where.pieces_of({TEXTS[0]: 2, TEXTS[2]: []})[..., None] * VECTORS[0]

    plain, begun_before = list(headwise.extract(model, TEXTS[::2])), headwise.extract(model, TEXTS[::2])
    with headwise.edit_states(model, add, layers=2):
        edited, unread = list(headwise.extract(model, TEXTS[::2])), headwise.extract(model, TEXTS[::2])
        with pytest.raises(HeadwiseError, match="has begun or ended"):
            list(begun_before)
    with pytest.raises(HeadwiseError, match="has begun or ended"), headwise.edit_states(model, add, layers=2):
        list(unread)
    expected = np.outer(np.arange(7) == 2, VECTORS[0])
    np.testing.assert_allclose(edited[0].states[2] - plain[0].states[2], expected, atol=1e-4)
    np.testing.assert_allclose(edited[1].states, plain[1].states, atol=1e-4)
    assert edited[0].about["model"]["edits"] == [{"part": "states", "function": "add", "layers": [2]}]


@BOTH
def test_a_study_is_of_the_edited_model_and_says_so(architecture):
    _, model = language_model(architecture)

    def add(states, where):
        return states + where.pieces_of(0)[..., None] * VECTORS[0]

    plain = headwise.judge(model, PAIRS)
    with headwise.edit_states(model, add, layers=1):
        result = headwise.judge(model, PAIRS)
        expected = [one.log_prob for one in headwise.score(model, [pair["good"] for pair in PAIRS])]
    assert list(result.tables["judgements"]["good_log_prob"]) == pytest.approx(expected, abs=1e-3)
    assert list(plain.tables["judgements"]["good_log_prob"]) != pytest.approx(expected, abs=1e-3)
    assert result.run["model"]["edits"] == [{"part": "states", "function": "add", "layers": [1]}]
    assert any("edit_states: the function add could replace the states in layer 1" in x for x in result.run["notes"])
    assert plain.run["model"]["edits"] == []


def test_the_checks_of_a_model_do_not_call_the_edit():
    network = copy.deepcopy(language_model("gpt2")[0]).to(torch.float16)
    texts = []
    with headwise.edit_states(network, lambda _, where: texts.extend(where.text), layers=1):
        headwise.score(network, TEXTS[:1], tokenizer=tiny.tokenizer("bare"))
    assert texts == TEXTS[:1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda x, _: x[0], r"In layer 1, the edit <lambda> returned the shape \(7, 24\).*\(2, 7, 24\)"),
        (lambda x, _: x.double(), "returned torch.float64 on cpu, but it got torch.float32"),
        (lambda x, _: x.detach().numpy(), "type ndarray"),
        (lambda x, _: language_model("gpt2")[0](IDS), "cannot run the model that it edits"),
        (lambda x: x, "function of two arguments"),
        (None, "function of two arguments"),
    ],
)
def test_a_faulty_edit_is_named_and_leaves_the_model_as_it_was(edit, message):
    network, model = language_model("gpt2")
    before = network(IDS).logits
    with pytest.raises(HeadwiseError, match=message), headwise.edit_states(model, edit, layers=1):
        network(IDS)
    assert torch.equal(network(IDS).logits, before) and not model.is_edited


def test_other_mistakes_are_named():
    _, model = language_model("gpt2")
    with pytest.raises(HeadwiseError, match=r"with heads are \[1, 2, 3\]"), headwise.edit_heads(model, shift, layers=0):
        pass
    with pytest.raises(HeadwiseError, match="takes a model in memory"), headwise.edit_states("gpt2", shift):
        pass
    with pytest.warns(HeadwiseWarning, match="shift was never called"), headwise.edit_states(model, shift):
        pass
    for words, message in ({0: 1}, "no entry for the text 1"), (40, "no word 40"), ([1, 2], "or a dictionary"):
        with (
            pytest.raises(HeadwiseError, match=message),
            headwise.edit_states(model, lambda _, where, words=words: where.pieces_of(words)),
        ):
            headwise.score(model, TEXTS[:2])


def with_shift_in_weights(network):
    """The plain model that `shift` in layer 1 amounts to."""
    baked = copy.deepcopy(network)
    baked.base_model.encoder.layer[0].output.LayerNorm.bias.data += VECTORS[0]
    return baked


def test_patching_an_edited_model_is_patching_the_model_with_those_weights():
    network, model = language_model("bert")
    contrasts = [
        {
            "context": f"The {noun} is ___ it.",
            "other_context": f"The {noun} in ___ it.",
            "answer": "a",
            "other_answer": "the",
        }
        for noun in ("dog", "cat", "man")
    ]
    expected = headwise.patch(
        with_shift_in_weights(network), contrasts, strongest=2, connected=2, tokenizer=model.tokenizer
    )
    with headwise.edit_states(model, shift, layers=1):
        result = headwise.patch(model, contrasts, strongest=2, connected=2)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, atol=1e-3, rtol=1e-2)


def test_the_cache_keeps_edited_and_plain_states_apart(english, cache):
    """One function changes what it does between two studies of one block."""
    network, model = language_model("bert")
    strength, (train, test) = [1], (english.sentences[:12], english.sentences[12:16])

    def run(model, **options):
        result = headwise.trees(model, train=train, test=test, epochs=1, rank=4, layers=[2], **options)
        return result.tables["tree_scores"]

    plain = run(model)
    entries = sorted(cache.glob("entry-*/*"))
    with headwise.edit_states(model, lambda states, _: states + strength[0] * VECTORS[0], layers=1):
        edited = run(model)
        strength[0] = 0
        pd.testing.assert_frame_equal(run(model), plain)
    assert entries and sorted(cache.glob("entry-*/*")) == entries and not edited.equals(plain)
    pd.testing.assert_frame_equal(edited, run(with_shift_in_weights(network), tokenizer=model.tokenizer), atol=0.5)


def test_fine_tuning_says_that_its_copy_lacks_the_mask():
    _, model = language_model("bert")
    pairs = [{"sentence1": f"a dog {n}", "sentence2": f"the dog {n}", "score": n % 5} for n in range(24)]
    train = partial(headwise.finetune_similarity, model, train=pairs[:16], test=pairs[16:], epochs=1, out=None)
    plain = train()
    with headwise.mask_heads(model, ["1-1", "1-2"]):
        masked = train()
    pd.testing.assert_frame_equal(masked.tables["predictions"], plain.tables["predictions"])
    (note,) = set(masked.run["notes"]) - set(plain.run["notes"])
    assert "mask_heads has no effect" in note


def test_fine_tuning_is_refused_since_its_copy_would_lack_the_edit():
    _, model = language_model("bert")
    pairs = [{"sentence1": f"a dog {n}", "sentence2": f"the dog {n}", "score": n % 5} for n in range(24)]
    with pytest.raises(HeadwiseError, match="would not have the edit"), headwise.edit_states(model, shift):
        headwise.finetune_similarity(model, train=pairs[:16], test=pairs[16:], out=None)

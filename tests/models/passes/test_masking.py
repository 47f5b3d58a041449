import copy

import numpy as np
import pytest
import torch
import transformers

import headwise
from headwise.models.loading.loader import adopt
from headwise.models.loading.model_source import source_of
from headwise.models.passes.batches import make_batch
from headwise.models.scoring.language_model import language_model
from headwise.models.scoring.readout import Readout
from headwise.models.scoring.word_loss import word_losses
from tests import plain, tiny

IDS = torch.tensor([[4, 9, 30, 17, 21, 2]])
SIZE = tiny.SIZES["hidden_size"] // tiny.SIZES["num_attention_heads"]
each_architecture = pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)


@torch.no_grad()
def output(network):
    return network(IDS)[0]


def zeroed(network, heads):
    """A copy without those heads' slices of the output weights. ALBERT's one layer is first made into several."""
    network = copy.deepcopy(network)
    core, (blocks, _, projection) = network.base_model, plain.PARTS[network.config.model_type]
    if core.config.model_type == "albert":
        groups = core.encoder.albert_layer_groups
        groups.extend(copy.deepcopy(groups[0]) for _ in range(core.config.num_hidden_layers - 1))
        core.config.num_hidden_groups, layers = len(groups), [group.albert_layers[0] for group in groups]
    else:
        layers = core.get_submodule(blocks)
    for layer, head in heads:
        module = layers[layer - 1].get_submodule(projection)
        weight = module.weight.data if isinstance(module, torch.nn.Linear) else module.weight.data.T
        weight[:, (head - 1) * SIZE : head * SIZE] = 0
    return network


def hooks(network):
    return [(len(module._forward_pre_hooks), "forward" in vars(module)) for module in network.modules()]


@each_architecture
def test_masking_nothing_changes_nothing(architecture):
    network = tiny.network(architecture)
    before = output(network)
    with headwise.mask_heads(network, []):
        assert torch.equal(output(network), before)


@each_architecture
def test_masking_a_head_equals_zeroing_its_slice_of_the_output_weights(architecture):
    network = tiny.network(architecture)
    before, expected = output(network), output(zeroed(network, [(2, 3), (3, 1)]))
    assert not torch.allclose(before, expected, atol=1e-3)
    with headwise.mask_heads(network, ["2-3"]), headwise.mask_heads(network, [(3, 1)]):
        for _ in range(2):
            torch.testing.assert_close(output(network), expected)


@each_architecture
def test_the_model_is_restored_also_after_an_exception(architecture):
    network = tiny.network(architecture).train()
    before = hooks(network), output(tiny.network(architecture))
    with pytest.raises(IndexError), headwise.mask_heads(network, "1-1"):
        network(IDS + 10_000)
    assert network.training
    assert hooks(network) == before[0]
    assert torch.equal(output(network.eval()), before[1])


def test_the_mean_replaces_a_heads_output():
    model, texts, seen = tiny.model("bert"), ["The cat sat", "A dog ran far away ."], []
    projection = model.network.encoder.layer[1].attention.output.dense
    with projection.register_forward_hook(lambda _, given, __: seen.append(given[0][0])), torch.no_grad():
        for text in texts:
            model.network(**model.tokenizer(text, return_tensors="pt"))
    expected = zeroed(model.network, [(2, 1)])
    expected.encoder.layer[1].attention.output.dense.bias.data += (
        projection.weight.data[:, :SIZE] @ torch.cat(seen).mean(0)[:SIZE]
    )
    with headwise.mask_heads(model, ["2-1"], mean_over=texts):
        torch.testing.assert_close(output(model.network), output(expected))


@pytest.mark.parametrize("head", ["0-1", "4-1", "1-5", "1", (1, -1), 7])
def test_a_head_that_does_not_exist(head):
    with (
        pytest.raises(headwise.HeadwiseError, match="from 1-1 to 3-4"),
        headwise.mask_heads(tiny.model("bert"), [head]),
    ):
        pass


def with_head(architecture):
    auto = transformers.AutoModelForCausalLM if architecture in tiny.DECODERS else transformers.AutoModelForMaskedLM
    return adopt(tiny.network(architecture, auto), tiny.tokenizer(tiny.ARCHITECTURES[architecture][0]))


@each_architecture
def test_word_losses_are_those_of_the_whole_model_on_one_sentence(architecture, english):
    task_model = language_model(source_of(with_head(architecture), None, None))
    texts, words = [text[:n] for text, n in zip(english.texts, (4, 6), strict=False)], np.array([[1, 3], [2, 4]])
    heads = [[[(3, 2)], [(3, 4)]], [[(1, 1), (2, 2)], [(2, 3)]], [[(2, 1)], [(2, 1)]]]  # by mask and sentence
    masks = torch.zeros(3, 2, 3, 4, dtype=torch.bool)
    for mask, row in np.ndindex(3, 2):
        for layer, head in heads[mask][row]:
            masks[mask, row, layer - 1, head - 1] = True
    pieces, before = task_model.model.align(texts).pieces, hooks(task_model.network)
    found = word_losses(Readout.checked(task_model), make_batch(task_model.model, pieces, [0, 1]), words, masks, None)
    assert hooks(task_model.network) == before

    for mask, row in np.ndindex(4, 2):
        ids, own = plain.read(task_model.model.tokenizer, texts[row])
        shown, shift = ids.clone(), int(architecture in tiny.DECODERS)
        if not shift:
            shown[0, [at for word in words[row] for at in own[word]]] = task_model.model.tokenizer.mask_token_id
        with torch.no_grad():
            log_p = zeroed(task_model.network, heads[mask - 1][row] if mask else [])(shown).logits[0].log_softmax(-1)
        expected = [-sum(log_p[at - shift, ids[0, at]] for at in own[word]) for word in words[row]]
        np.testing.assert_allclose(found[mask, row], expected, rtol=1e-4)


def test_layers_below_the_first_masked_head_run_once(english):
    task_model, runs = language_model(source_of(with_head("bert"), None, None)), []
    for number, layer in enumerate(task_model.model.network.encoder.layer, 1):
        layer.intermediate.register_forward_hook(lambda *_, number=number: runs.append(number))
    masks = torch.zeros(2, 1, 3, 4, dtype=torch.bool)
    masks[0, 0, 2, 0] = masks[1, 0, 1, 0] = True
    batch = make_batch(task_model.model, task_model.model.align(english.texts[:1]).pieces, [0])
    word_losses(Readout.checked(task_model), batch, np.array([[1]]), masks, None)
    assert runs[-6:] == [1, 2, 3, 3, 2, 3]

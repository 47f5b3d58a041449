import numpy as np
import psutil
import pytest
import torch
import transformers

from headwise.models.loading.loader import adopt
from headwise.models.loading.model_source import source_of
from headwise.models.passes.pairs import align_pairs
from headwise.models.states.store import open_stores
from headwise.studies.clusters import autoencoder, reducers
from headwise.studies.clusters.autoencoder import Sequences
from headwise.studies.clusters.steps import Statistics, Steps, kinds_of_steps
from tests import pairs, tiny

TEXTS = [row[:2] for row in pairs.rows(30)]
CPU = torch.device("cpu")


def store_of(model, extractor, texts=TEXTS):
    return open_stores([source_of(model, None, None)], [("pairs", texts)], extractor)[0][0]


def test_kinds_by_hand():
    # <s> a a a </s> b </s>
    kinds = kinds_of_steps(torch.tensor([-1, 0, 0, 0, -1, 1, -1]))
    assert kinds[[0, 1, 3, 5]].tolist() == [
        [0, 2, 2, 2, 1, 2, 1],
        [0, 3, 5, 6, 1, 7, 1],
        [0, 6, 4, 3, 1, 7, 1],
        [0, 7, 7, 7, 1, 3, 1],
    ]


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_steps_and_statistics_are_those_of_one_pair_at_a_time(architecture):
    model = tiny.model(architecture)
    steps, statistics = (store_of(model, extractor, TEXTS[:4]) for extractor in (Steps(), Statistics()))
    for index, (first, second) in enumerate(TEXTS[:4]):
        inputs = model.tokenizer(first, " " * (architecture in tiny.DECODERS) + second, return_tensors="pt")
        with torch.no_grad():
            maps = torch.cat(tiny.eager(model)(**inputs, output_attentions=True).attentions)
        np.testing.assert_allclose(steps.get(index, "values"), maps.sqrt().flatten(2).mT, atol=1e-3)
        n, kinds = maps.shape[-1], kinds_of_steps(torch.from_numpy(steps.get(index, "sentence")))
        shares = [maps[..., kinds == kind].sum(-1) / n for kind in range(8)]
        entropy = torch.special.entr(maps).sum(-1).mean(-1) / np.log(n)
        np.testing.assert_allclose(statistics.get(index, "values"), torch.stack([*shares, entropy], -1), atol=1e-4)


def test_bert_is_told_which_sentence_is_which():
    vocabulary = tiny.tokenizer("wordpiece").get_vocab()
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, cls_token="<s>", do_lower_case=False)
    model = adopt(tiny.network("bert"), tokenizer)
    inputs = tokenizer(*TEXTS[0], return_tensors="pt")
    assert inputs["token_type_ids"].any()
    with torch.no_grad():
        maps = torch.cat(tiny.eager(model)(**inputs, output_attentions=True).attentions)
    np.testing.assert_allclose(store_of(model, Steps()).get(0, "values"), maps.sqrt().flatten(2).mT, atol=1e-3)


def test_a_pair_that_is_too_long_or_deleted_is_refused():
    alignment = align_pairs(tiny.model("bert"), [("a " * 200, "b"), ("\u200b", "b"), ("[SEP]", "b")])
    assert list(alignment.refused) == [0, 1]
    assert alignment.pieces[0].per_word()[0] > 1


def test_a_code_does_not_depend_on_its_batch():
    store = store_of(tiny.model("bert"), Steps())
    reduction = reducers.Reduction(store, 3, 0, CPU)
    network, _ = reduction.start()
    with torch.no_grad():
        together = reduction.encode(network)
        alone = [network.encode(Sequences.read(store, [(pair, 1)], CPU))[0] for pair in range(len(TEXTS))]
    assert together[1].std(0).min() > 1e-3
    np.testing.assert_allclose(together[1], torch.stack(alone), atol=1e-5)


class Planted:
    """Attention on pairs of three lengths, with a given pull towards the other sentence."""

    def __init__(self, pulls):
        self.model, self.shards, self.arrays = {"attention_layers": [1, 2], "heads": 3}, pulls, []
        random = np.random.default_rng(0)
        for index, pull in enumerate(pulls):
            sentence = np.array([-1, 0, 0, -1, *[1] * (2 + index % 3), -1], np.int8)
            across = kinds_of_steps(torch.from_numpy(sentence)).numpy() == 7
            scores = random.normal(0, 0.3, (2, 3, *across.shape)) + pull * across
            maps = torch.from_numpy(scores).softmax(-1).sqrt().flatten(2).mT
            self.arrays.append({"sentence": sentence, "values": maps.half().numpy()})

    def get(self, pair, name):
        return self.arrays[pair][name]


def test_the_autoencoder_finds_a_planted_difference_and_its_code_matters(monkeypatch):
    monkeypatch.setattr(reducers, "_TRAINING_STEPS", 1500)
    pulls = np.random.default_rng(1).uniform(-2, 2, 120)
    found = reducers.Reduction(Planted(pulls), 2, 0, CPU).run()
    loss, shuffled, _, mean = found["losses"].mean((0, 1))
    assert loss < 0.4 * mean < shuffled
    for layer in found["codes"]:
        assert abs(np.corrcoef(layer[:, 0], pulls)[0, 1]) > 0.95
        assert layer[:, 0].std() > 2 * layer[:, 1].std()


def test_a_partner_is_another_pair_of_the_same_or_the_nearest_length():
    lengths = np.array([5, 9, 5, 20, 5, 10, 10])
    found = reducers.partners(lengths, np.random.default_rng(0))
    assert (found != np.arange(7)).all()
    assert lengths[found].tolist() == [5, 10, 5, 10, 5, 10, 10]


def test_a_sequence_too_long_for_cudnn_is_read_in_stretches(monkeypatch):
    torch.manual_seed(0)
    lstm, steps, lengths = torch.nn.LSTM(3, 4), torch.randn(23, 2, 3), []
    whole = lstm(steps)[0]
    monkeypatch.setattr(autoencoder, "MOST_STEPS", 10)
    lstm.register_forward_pre_hook(lambda _, args: lengths.append(len(args[0])))
    torch.testing.assert_close(autoencoder.in_stretches(lstm, steps), whole)
    assert lengths == [10, 10, 3]


def test_a_batch_of_hundreds_of_pairs_holds_no_file_open():
    texts = [row[:2] for row in pairs.rows(300)]
    [[store]] = open_stores([source_of(tiny.model("bert"), None, None)], [("pairs", texts)], Steps())
    before = psutil.Process().num_fds()
    held = [store.get(pair, "values") for pair in range(300)], Sequences.read(store, [(0, 0), (299, 2)], CPU)
    assert psutil.Process().num_fds() <= before and len(held[0]) == 300

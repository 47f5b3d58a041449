from dataclasses import dataclass

import numpy as np
import pytest
import torch

from headwise.studies.trees.measures import METRICS
from headwise.studies.trees.probes import StructuralProbe, Targets
from headwise.studies.trees.scoring import Fitted
from headwise.studies.trees.sentences import Gold
from headwise.studies.trees.training import StructuralProbeTraining, Training
from tests.trees import tree

CPU, LONGEST, WIDTH = torch.device("cpu"), 8, 24
RELATIONS = ("root", "obj", "det")


@dataclass(frozen=True, eq=False)
class Planted(Gold):
    stored: np.ndarray

    def states(self):
        return self.stored


def planted(count, seed):
    """Layer 0 is noise. In layer 1 each arc is a step along an axis of its own, among noise that has a huge outlier."""
    random = np.random.default_rng(seed)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH - 1,) * 2))[0]
    for _ in range(count):
        order = random.permutation(random.integers(5, LONGEST + 1))
        states = random.normal(size=(2, len(order), WIDTH))
        states[1, :, : LONGEST + 3] = 0
        governors, kinds = np.full(len(order), -1), np.zeros(len(order), int)
        for at, (word, axis) in enumerate(zip(order[1:], random.permutation(LONGEST), strict=False), 1):
            governors[word], kinds[word] = random.choice(order[:at]), random.integers(1, 3)
            states[1, word, :LONGEST] = states[1, governors[word], :LONGEST] + np.eye(LONGEST)[axis]
        states[1, :, LONGEST : LONGEST + 3] = np.eye(3)[kinds]
        states[1, :, :-1], states[1, :, -1] = states[1, :, :-1] @ rotation, 3e4 + 1e4 * states[1, :, -1]
        text = " ".join(f"w/{governor + 1}/{RELATIONS[kind]}" for governor, kind in zip(governors, kinds, strict=True))
        yield Planted(tree(text), torch.from_numpy(states).bfloat16().view(torch.int16).numpy())


def training(epochs, count):
    return Training(list(planted(count, 1)), list(planted(40, 2)), StructuralProbeTraining(16, epochs, 0, CPU), "")


@pytest.mark.full
def test_a_planted_tree_metric_is_recovered_from_its_layer_alone():
    fitted, test = Fitted(training(30, 2000), 16), list(planted(50, 3))
    assert set(fitted.best_rows.values()) == {1}
    words = sum(gold.tree.n_words for gold in test)
    counts = {"uuas": words - len(test), "las": words, "uas": words, "spearman": len(test), "root": len(test)}
    for metric, (noise, signal) in zip(METRICS, sum(parse.sums for parse in fitted.parse(test)), strict=True):
        assert signal / counts[metric] > 0.95 and noise / counts[metric] < 0.55, metric


def test_a_probe_trained_with_the_others_equals_the_same_probe_alone():
    shared = training(6, 60)
    wanted = [("distance", 0, 4), ("distance", 1, 4), ("depth", 1, 4), ("relation", 0, 4), ("distance", 1, 2)]
    for one, together in zip(wanted, shared.fit(wanted), strict=True):
        assert torch.equal(shared.fit([one])[0].weight, together.weight)


def test_the_distance_probes_gradient_is_that_of_its_loss():
    batch = list(planted(3, 0))
    states = torch.randn(sum(gold.tree.n_words for gold in batch), 6, generator=torch.Generator().manual_seed(0))
    probe, targets = StructuralProbe.new("distance", 0, 4, 6, 0, CPU), Targets.of(batch, RELATIONS, CPU)
    probe.set_gradients(states, targets)
    torch.testing.assert_close(probe.weight.grad, torch.autograd.grad(probe.loss(states, targets), probe.weight)[0])


def test_a_batchs_loss_is_the_sum_of_the_published_one_over_its_sentences():
    batch = list(planted(3, 0))
    states = [torch.randn(gold.tree.n_words, 6, generator=torch.Generator().manual_seed(0)) for gold in batch]
    probe = StructuralProbe.new("distance", 0, 4, 6, 0, CPU)
    plain = sum(
        abs((probe.weight @ (h[i] - h[j])).square().sum().item() - float(gold.distances[i, j])) / len(h) ** 2
        for gold, h in zip(batch, states, strict=True)
        for i, j in np.ndindex(len(h), len(h))
    )
    assert probe.loss(torch.cat(states), Targets.of(batch, RELATIONS, CPU)).item() == pytest.approx(plain, rel=1e-5)

"""Train a bank of edge probes from one read of each batch, keeping each probe at its best on held-out data."""

import math
from dataclasses import asdict, dataclass
from importlib.metadata import version

import numpy as np
import torch
from torch import Tensor

from headwise.models.runtime.cache import digest
from headwise.models.runtime.resuming import saved_state
from headwise.progress import progress
from headwise.studies.layers.bank import Bank
from headwise.studies.layers.batches import StoredStates, plan_batches, read_batch
from headwise.studies.layers.probe import EdgeProbes
from headwise.studies.layers.scoring import tally


@dataclass(frozen=True)
class EdgeProbeTraining:
    """Adam on a one-cycle schedule. It reaches in a few epochs what the published constant 1e-4 needs dozens for."""

    epochs: int | None = None
    """By default 8, or on a small task enough for `least_steps`."""
    by_code_length: bool = False
    """Choose each probe's best state by its held-out code length, not by its F1."""
    rate: float = 2e-3
    mixing_rate: float = 2e-2
    warm_up: float = 0.3
    usual_epochs: int = 8
    most_epochs: int = 30
    least_steps: int = 1200
    checks: int = 10

    def epochs_for(self, split: StoredStates) -> int:
        enough = math.ceil(self.least_steps / len(plan_batches(split)))
        return self.epochs or min(self.most_epochs, max(self.usual_epochs, enough))

    def share_of_rate(self, done: float) -> float:
        """`done` runs from 0 to 1."""
        if done < self.warm_up:
            return 0.04 + 0.96 * (1 - math.cos(math.pi * done / self.warm_up)) / 2
        return (1 + math.cos(math.pi * (done - self.warm_up) / (1 - self.warm_up))) / 2


def train(bank: Bank, split: StoredStates, dev: StoredStates, recipe: EdgeProbeTraining) -> EdgeProbes:
    """The state is saved at each check, so a killed run resumes and a finished one is not repeated."""
    probes = bank.new_probes(split)
    trainer = _Trainer(bank, probes, recipe)
    epochs, steps = recipe.epochs_for(split), len(plan_batches(split))
    checks = {math.ceil(epochs * check / recipe.checks) for check in range(1, recipe.checks + 1)}
    with saved_state(f"probes for {bank.name}", _key(bank, split, dev, recipe)) as saved:
        done, state = saved.load()
        trainer.restore(state)
        with progress(f"Probing {bank.name}", (epochs - done) * steps, "batches") as bar:
            for epoch in range(done, epochs):
                # Seeded by the epoch, a resumed run draws what an unbroken one would.
                random = np.random.default_rng([bank.seed, epoch])
                dropout = torch.Generator(bank.device).manual_seed(int(random.integers(2**62)))
                for step, sentences in enumerate(plan_batches(split, random), epoch * steps):
                    trainer.step(split, sentences, dropout, step / (epochs * steps))
                    bar.update()
                if epoch + 1 in checks:
                    held_out = tally(bank, probes, dev)
                    trainer.keep_better(-held_out.bits if recipe.by_code_length else held_out.f1)
                    saved.save(epoch + 1, trainer.state(finished=epoch + 1 == epochs))
    probes.load_state_dict(trainer.best)
    return probes


class _Trainer:
    def __init__(self, bank: Bank, probes: EdgeProbes, recipe: EdgeProbeTraining) -> None:
        self._bank, self._probes, self._recipe = bank, probes, recipe
        self._parameters = dict(probes.named_parameters())
        mixing = [probes.mixing, probes.gamma]
        rest = [p for p in probes.parameters() if not any(p is other for other in mixing)]
        self._adam = torch.optim.Adam([{"params": mixing}, {"params": rest}], fused=True)
        self.best = {name: p.detach().clone() for name, p in self._parameters.items()}
        self._best_score = np.full(len(bank.sees), -np.inf)

    def step(self, split: StoredStates, sentences: np.ndarray, dropout: torch.Generator, done: float) -> None:
        bank, recipe = self._bank, self._recipe
        for group, rate in zip(self._adam.param_groups, (recipe.mixing_rate, recipe.rate), strict=True):
            group["lr"] = rate * recipe.share_of_rate(done)
        n_targets = sum(len(split.examples[sentence].targets) for sentence in sentences)

        def add_gradients(part: np.ndarray) -> None:
            batch = read_batch(split, part, bank.device)
            logits = self._probes(batch, bank.dtype, dropout)
            gold = bank.gold(split, batch)[..., : bank.labels.n_known]
            # Summed over the probes, each one's gradient is that of its own mean loss.
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, gold) * len(logits)
            (loss * (len(batch.targets) / n_targets)).backward()

        bank.halving.run(sentences, add_gradients, self._adam.zero_grad)
        self._adam.step()
        self._adam.zero_grad()

    def keep_better(self, score: np.ndarray) -> None:
        better = torch.from_numpy(score >= self._best_score)
        self._best_score = np.fmax(score, self._best_score)
        for name, parameter in self._parameters.items():
            self.best[name][better] = parameter.detach()[better]

    def state(self, *, finished: bool) -> dict[str, Tensor]:
        state = {f"best/{name}": value for name, value in self.best.items()}
        if not finished:
            state["score/"] = torch.from_numpy(self._best_score)
            for name, parameter in self._parameters.items():
                state |= {
                    f"{part}/{name}": value for part, value in {"now": parameter, **self._adam.state[parameter]}.items()
                }
        return state

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        for key, value in state.items():
            part, name = key.split("/")
            if part == "score":
                self._best_score = value.numpy()
            elif part in ("best", "now"):
                (self.best if part == "best" else self._parameters)[name].copy_(value)
            else:
                self._adam.state[self._parameters[name]][part] = value.to(self._bank.device)


def _key(bank: Bank, split: StoredStates, dev: StoredStates, recipe: EdgeProbeTraining) -> str:
    data = []
    for part in split, dev:
        by_sentence = [digest(int(s), [(t.spans, t.labels) for t in part.examples[s].targets]) for s in part.sentences]
        data.append((part.store.key, by_sentence))
    labels = bank.labels.frequencies, sorted(bank.labels.unscored)
    setting = (bank.kinds, bank.layer_scale.tolist(), bank.seed, bank.device.type, str(bank.dtype), asdict(recipe))
    return digest("edge probes", version("headwise"), version("torch"), data, labels, setting)

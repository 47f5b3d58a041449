"""From a store of attention to codes: (layer, pair, dimension)."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor

from headwise.models.runtime.cache import remembered
from headwise.models.runtime.indexing import add_rows
from headwise.models.runtime.memory import release_freed_memory
from headwise.models.states.store import Store
from headwise.progress import progress
from headwise.stats.layout import principal_axes
from headwise.studies.clusters.autoencoder import Autoencoder, Sequences, in_batches
from headwise.studies.clusters.steps import KINDS

UPDATES = 500
MOST_EPOCHS = 12
RATE = 1e-2
WARM_RATE = 3e-3
"""For the parts that start from the linear code."""
HELD_OUT, MOST_HELD_OUT = 0.1, 200
LOSSES = ("loss", "shuffled_loss", "kind_loss", "mean_loss")

_TRAINING_STEPS, _READING_STEPS = 20_000, 60_000
"""In a batch."""
_PAIRS_FOR_MEANS, _PAIRS_FOR_START, _PAIRS_FOR_SCALE = 200, 1000, 16


def lengths_of(store: Store) -> np.ndarray:
    return np.array([len(store.get(pair, "sentence")) for pair in range(len(store.shards))])


def fast_codes(store: Store, dimensions: int) -> np.ndarray:
    """The principal components of each layer's statistics."""
    statistics = np.stack([store.get(pair, "values").copy() for pair in range(len(store.shards))], axis=1)
    return np.stack([principal_axes(layer.reshape(len(layer), -1), dimensions) for layer in statistics])


def autoencoder_codes(store: Store, dimensions: int, seed: int, device: torch.device) -> dict[str, np.ndarray]:
    """`codes`, and on the held-out pairs the `losses`: (pair, layer, LOSSES). Both are kept in the cache."""

    def compute() -> dict[str, np.ndarray]:
        with torch.enable_grad():
            return Reduction(store, dimensions, seed, device).run()

    label = f"codes of {store.model['name']}, seed {seed}"
    return remembered(label, (store.key, "codes", dimensions, seed), lambda: (compute(), None))[0]


class Reduction:
    def __init__(self, store: Store, dimensions: int, seed: int, device: torch.device) -> None:
        self._store, self._dimensions, self._seed, self._device = store, dimensions, seed, device
        self._random = np.random.default_rng(seed)
        self._lengths, self._layers = lengths_of(store), len(store.model["attention_layers"])
        shuffled = self._random.permutation(len(self._lengths))
        self.held_out, self._training = np.split(shuffled, [min(MOST_HELD_OUT, round(HELD_OUT * len(shuffled)))])

    def run(self) -> dict[str, np.ndarray]:
        network, means = self.start()
        self.train(network)
        with torch.no_grad():
            codes = self.encode(network)
            losses = self._losses(network, codes, means)
            scaled = codes.cpu().numpy().astype(np.float64) @ self._scales(network, codes)
        release_freed_memory()
        return {"codes": np.stack([principal_axes(layer, self._dimensions) for layer in scaled]), "losses": losses}

    def start(self) -> tuple[Autoencoder, Tensor]:
        """An untrained network, and each head's mean (layer, head). A pair weighs the same whatever its length."""
        sums = torch.zeros(self._layers * len(KINDS), self._store.model["heads"] + 2, device=self._device)
        for _, batch in self._read(self._training[:_PAIRS_FOR_MEANS]):
            moments = torch.cat([batch.steps, batch.steps.square().mean(-1, keepdim=True), batch.real], dim=-1)
            sums += add_rows((moments * batch.real / batch.real.sum(0)).flatten(0, 1), batch.place.flatten(), len(sums))
        values, squares, weights = sums[:, :-2], sums[:, -2], sums[:, -1:].clamp_min(1e-12)
        usual = values / weights
        variance = (squares.sum() - (usual * values).mean(-1).sum()) / weights.sum()
        by_layer = sums.unflatten(0, (self._layers, -1)).sum(1)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._seed)
            network = Autoencoder(usual, float(variance.clamp_min(1e-8).sqrt()), self._dimensions)
        network.to(self._device).start_from_linear(batch for _, batch in self._read(self._training[:_PAIRS_FOR_START]))
        return network, by_layer[:, :-2] / by_layer[:, -1:]

    def train(self, network: Autoencoder) -> None:
        """A fixed number of updates on a random sample, so the cost does not grow with the corpus."""
        items = list(product(self._training.tolist(), range(self._layers)))
        batches: list[list[tuple[int, int]]] = []
        for _ in range(MOST_EPOCHS):
            if len(batches) < UPDATES:
                epoch = in_batches(
                    [items[i] for i in self._random.permutation(len(items))], self._lengths, _TRAINING_STEPS
                )
                batches += [epoch[index] for index in self._random.permutation(len(epoch))[: UPDATES - len(batches)]]
        fresh = [*network.decoder.parameters(), *network.output.parameters()]
        warm = [parameter for parameter in network.parameters() if not any(parameter is each for each in fresh)]
        optimizer = torch.optim.Adam([{"params": fresh, "lr": RATE}, {"params": warm, "lr": WARM_RATE}])
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, 2 * (1 - step / len(batches))))
        typical = sum(map(len, batches)) / len(batches)
        with progress("Training the autoencoder", len(batches), "updates") as bar:
            for own in batches:
                batch = Sequences.read(self._store, own, self._device)
                errors = batch.errors(network.decode(network.encode(batch), batch))
                optimizer.zero_grad()
                (errors.sum() / typical / network.spread**2).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                bar.update()

    def encode(self, network: Autoencoder) -> Tensor:
        codes = torch.zeros(self._layers, len(self._lengths), self._dimensions, device=self._device)
        with progress("Reducing attention", int(self._layers * (self._lengths**2).sum()), "steps") as bar:
            for pairs, batch in self._read(np.arange(len(self._lengths))):
                codes[batch.layer, pairs] = network.encode(batch)
                bar.update(int((self._lengths[pairs] ** 2).sum()))
        return codes

    def _losses(self, network: Autoencoder, codes: Tensor, means: Tensor) -> np.ndarray:
        losses = np.zeros((len(self._lengths), self._layers, len(LOSSES)))
        other = partners(self._lengths, self._random)
        for pairs, batch in self._read(self.held_out):
            rebuilt = [network.decode(codes[batch.layer, whose], batch) for whose in (pairs, other[pairs].tolist())]
            rebuilt += [network.usual[batch.place], means[batch.layer]]
            losses[pairs, batch.layer.tolist()] = (
                torch.stack([batch.errors(each) for each in rebuilt], -1).cpu().numpy()
            )
        return losses[self.held_out]

    def _scales(self, network: Autoencoder, codes: Tensor) -> np.ndarray:
        """For each layer, the linear map under which a distance between codes is one between what they decode to.

        Training leaves the axes' scale and skew to chance, and every clustering algorithm depends on them.
        """
        centre = codes.mean(1)
        centred = (codes - centre[:, None]).cpu().double()
        spreads, axes = torch.linalg.eigh(centred.mT @ centred / codes.shape[1])
        moves = (axes * spreads.clamp_min(1e-12).sqrt()[:, None]).mT  # (layer, move, dimension): one deviation each
        gram, sample = torch.zeros_like(moves), self._training[:_PAIRS_FOR_SCALE]
        for _, batch in self._read(sample):
            start, own = centre[batch.layer], moves.to(codes)[batch.layer].unbind(1)
            changes = torch.stack(
                [network.decode(start + m / 2, batch) - network.decode(start - m / 2, batch) for m in own]
            )
            products = torch.einsum("asbh,csbh->bac", changes * batch.real / batch.real.sum(0), changes)
            gram.index_add_(0, batch.layer.cpu(), products.cpu().double() / changes.shape[-1] / len(sample))
        weights, directions = torch.linalg.eigh(gram)
        return (torch.linalg.inv(moves) @ directions * weights.clamp_min(0).sqrt()[:, None]).numpy() / network.spread

    def _read(self, pairs: np.ndarray) -> Iterator[tuple[list[int], Sequences]]:
        for items in in_batches(list(product(pairs.tolist(), range(self._layers))), self._lengths, _READING_STEPS):
            yield [pair for pair, _ in items], Sequences.read(self._store, items, self._device)


def partners(lengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each pair, a random other of the same length, or else of the nearest."""
    order = np.lexsort((random.random(len(lengths)), lengths))
    found = np.zeros(len(lengths), int)
    for same in np.split(np.arange(len(order)), np.flatnonzero(np.diff(lengths[order])) + 1):
        beside: Sequence[int] = [at for at in (same[0] - 1, same[-1] + 1) if 0 <= at < len(order)]
        length = lengths[order[same[0]]]
        nearest = np.roll(same, 1) if len(same) > 1 else min(beside, key=lambda at: abs(lengths[order[at]] - length))
        found[order[same]] = order[nearest]
    return found

"""The probes and their baselines, trained on one treebank and scored on another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import torch

from headwise.runs.study_comparison import item_keys
from headwise.stats.bootstrap import group_means
from headwise.stats.splitting import set_aside
from headwise.studies.probe.decoding import best_tree
from headwise.studies.probe.features import ENDS, Inputs, StoredFeatures, offset_inputs, random_inputs, signal_inputs
from headwise.studies.probe.probes import AttentionAndWords, AttentionOnly, AttentionProbe
from headwise.studies.probe.resilience import resilience
from headwise.studies.probe.single_heads import SingleHeads, score_single_heads
from headwise.studies.probe.training import CONVERGED, PUBLISHED, Fit, Trainer
from headwise.syntax.scores import layer_and_head
from headwise.syntax.views import DIRECTIONS

_CENTRE_SENTENCES = 1000


@dataclass
class ProbeStudy:
    """Each step adds to `tables` and `trees`."""

    train: StoredFeatures
    test: StoredFeatures
    dev: StoredFeatures | None
    published: bool
    direction: str
    seed: int
    device: torch.device
    trees: dict[str, np.ndarray] = field(default_factory=dict)
    """Each test word's governor in the decoded tree, by probe."""
    unconverged: list[str] = field(default_factory=list)
    _hits: dict[str, np.ndarray] = field(default_factory=dict)
    """Of the attention-only probe on the test words, by signal."""
    _parts: dict[str, list[pd.DataFrame]] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()}

    def probe(self, signal: str) -> None:
        """The attention-only probe, and the attention-and-words probe that starts from it."""
        trainer = self.trainer(signal_inputs(signal))
        probe, fit, hits = self._attention_only(trainer, signal)
        self._hits[signal] = hits
        self._add("probe_scores", self._scores(hits), signal=signal)
        self._add("sentence_scores", self._by_sentence(hits), signal=signal)
        self._add("probe_weights", self._weights(trainer, fit), signal=signal)
        self._add("probe_against_heads", self._against_heads(hits, self._rankings(signal)), signal=signal)
        self._compare("attention", signal, hits, fit)
        self._decode("attention", signal, trainer, probe, fit)

        vectors = [self.train.stored("vectors", s).float() for s in trainer.train.sentences[:_CENTRE_SENTENCES]]
        with_words = AttentionAndWords(trainer.scale, torch.cat(vectors).mean(0).to(self.device))
        start = with_words.start_from(trainer.start() if self.published else fit.parameters)
        fit = self._fit(trainer, with_words, start, f"{signal} and words")
        self._compare("words", signal, trainer.hits(with_words, fit.parameters, self.test)[:, 0], fit)
        self._decode("words", signal, trainer, with_words, fit)

    def baselines(self) -> None:
        model = self.train.store.model
        for name, inputs in (
            ("offsets", offset_inputs),
            ("random", random_inputs(len(model["attention_layers"]) * model["heads"], self.seed)),
        ):
            _, fit, hits = self._attention_only(self.trainer(inputs), f"{name} as inputs")
            self._compare(name, "", hits, fit)

    def control(self, name: str, other: "ProbeStudy", signal: str) -> None:
        """`other`: the same study on the features of a control model. The signal has been probed before."""
        title = f"{name.replace('_', '-')} {signal}"
        _, fit, hits = other._attention_only(other.trainer(signal_inputs(signal)), title)
        self._compare(name, signal, hits, fit)
        self.unconverged += other.unconverged
        arcs, gains = self.test.arcs, 100.0 * self._hits[signal] - 100.0 * hits
        gain = group_means(gains, np.where(arcs.punctuation, -1, 0), 1, arcs.rank, self.seed)
        table = pd.DataFrame({"sentences": arcs.n_items, **gain.columns("gain")})
        self._add("probe_against_controls", table, control=name, signal=signal)

    def resilience(self, signal: str, relations: Sequence[str], *, every_k: bool) -> None:
        rankings = [ranking for ranking in self._rankings(signal) if ranking.relation in relations and ranking.has_best]
        if rankings:
            curves, converged = resilience(self.trainer(signal_inputs(signal)), self.test, rankings, every_k=every_k)
            self._add("resilience", curves)
            if not (converged or self.published):
                self.unconverged.append("fewer heads")

    def trainer(self, inputs: Inputs) -> Trainer:
        if self.published:
            return Trainer(self.train, None, inputs, PUBLISHED, self.seed, self.device)
        train, dev = self.train, self.dev
        if dev is None:
            items = train.arcs.rank[train.arcs.starts]
            train, dev = (replace(train, sentences=part) for part in set_aside(items, self.seed))
        return Trainer(train, dev, inputs, CONVERGED, self.seed, self.device)

    def _rankings(self, signal: str) -> list[SingleHeads]:
        return score_single_heads(self.train, self.test, signal, self.direction)

    def _attention_only(self, trainer: Trainer, name: str) -> tuple[AttentionProbe, Fit, np.ndarray]:
        probe = AttentionOnly(trainer.scale)
        fit = self._fit(trainer, probe, trainer.start(), name)
        return probe, fit, trainer.hits(probe, fit.parameters, self.test)[:, 0]

    def _fit(self, trainer: Trainer, probe: AttentionProbe, start: torch.Tensor, name: str) -> Fit:
        fit = trainer.fit(probe, start, name=f"on {name}")
        if not (fit.converged[0] or self.published):
            self.unconverged.append(name)
        return fit

    def _decode(self, name: str, signal: str, trainer: Trainer, probe: AttentionProbe, fit: Fit) -> None:
        governors = np.zeros(len(self.test.arcs), dtype=int)
        for chunk in trainer.chunks(self.test):
            scores = probe.logits(fit.parameters, chunk)[..., 0].log_softmax(1).cpu().double().numpy()
            trees = [best_tree(sentence) for sentence in np.split(scores, len(chunk.sentences))]
            governors[self.test.entries(chunk.sentences)] = np.concatenate(trees)
        self.trees[f"{name}_probe_{signal}"] = governors
        self._compare(f"{name}_tree", signal, governors == self.test.arcs.governor, fit)

    def _scores(self, hits: np.ndarray) -> pd.DataFrame:
        """`all` is the UAS: root words count, punctuation does not."""
        arcs = self.test.arcs
        groups = np.concatenate([np.where(arcs.punctuation, -1, 0), arcs.relation + 2])
        names = ["all", "root", *arcs.relations]
        accuracy = group_means(np.tile(100.0 * hits, 2), groups, len(names), np.tile(arcs.rank, 2), self.seed)
        return pd.DataFrame(
            {"relation": names, "count": np.bincount(groups[groups >= 0]), **accuracy.columns("accuracy")}
        )

    def _by_sentence(self, hits: np.ndarray) -> pd.DataFrame:
        arcs = self.test.arcs
        count, correct = (np.add.reduceat(1 * (x & ~arcs.punctuation), arcs.starts) for x in (True, hits))
        return pd.DataFrame({"key": item_keys(arcs), "count": count, "correct": correct})

    def _compare(self, name: str, signal: str, hits: np.ndarray, fit: Fit) -> None:
        self._add("probe_comparison", self._scores(hits).assign(epochs=fit.epochs[0]), probe=name, signal=signal)

    def _against_heads(self, hits: np.ndarray, rankings: list[SingleHeads]) -> pd.DataFrame:
        arcs, head_hits = self.test.arcs, np.zeros_like(hits)
        for ranking in rankings:
            head_hits[ranking.entries] = ranking.best_hits
        probe, head = (arcs.mean_by_relation(100.0 * found, self.seed) for found in (hits, head_hits))
        scores = {"count": arcs.counts, "probe_accuracy": probe.value, "head_accuracy": head.value}
        on_test = pd.DataFrame({"relation": arcs.relations, **scores, **(probe - head).columns("difference")})
        layers, heads = self.train.store.model["attention_layers"], self.train.store.model["heads"]
        rows = []
        for ranking in rankings:
            best_head = layer_and_head(ranking.order[0], layers, heads) if ranking.has_best else (0, 0)
            rows.append((ranking.relation, ranking.train_count, *best_head, ranking.offset, ranking.offset_accuracy))
        chosen = pd.DataFrame(rows, columns=["relation", "train_count", "layer", "head", "offset", "offset_accuracy"])
        table = chosen.merge(on_test, on="relation").assign(
            direction=[ranking.direction for ranking in rankings], sentences=[ranking.sentences for ranking in rankings]
        )
        table.loc[table["layer"] == 0, ["head_accuracy", "difference", "low", "high"]] = np.nan
        return table

    def _weights(self, trainer: Trainer, fit: Fit) -> pd.DataFrame:
        model = self.train.store.model
        cells = [DIRECTIONS, model["attention_layers"], range(1, model["heads"] + 1)]
        weights = fit.parameters[0, :-ENDS] * trainer.scale
        table = pd.MultiIndex.from_product(cells, names=["direction", "layer", "head"]).to_frame(index=False)
        return table.assign(
            weight=weights.cpu().numpy(), standardised_weight=(weights * trainer.deviation).cpu().numpy()
        )

    def _add(self, name: str, table: pd.DataFrame, **keys: str) -> None:
        self._parts.setdefault(name, []).append(table.assign(**keys)[[*keys, *table.columns]])

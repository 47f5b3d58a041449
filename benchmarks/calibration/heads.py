"""Simulated heads with known accuracies, through the code of `heads` and of `compare`."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from headwise.corpora.corpus import Corpus
from headwise.corpora.treebanks.tree import Tree
from headwise.stats.verdicts import CLEAR, judged, verdicts
from headwise.studies.heads.baselines import AgainstBaselines
from headwise.studies.heads.best_heads import BestHeadsInView
from headwise.studies.heads.changes import head_changes
from headwise.studies.heads.found_arcs import FoundArcs
from headwise.syntax.arcs import Arcs
from headwise.syntax.scores import Scores

SENTENCES, WORDS, LAYERS, HEADS = 200, 12, 6, 8
SHARES = np.array([30, 20, 15, 12, 10, 6, 4, 3]) / 100
"""Of the arcs, for each relation. The rarest has about 65."""
BASELINE = 0.4
"""The true share of arcs whose governor is the next word."""


def simulated_arcs(random, next_word=BASELINE, shares=SHARES):
    """`next_word` may differ by relation. The other governors are anywhere else."""
    relation = random.choice(len(shares), (SENTENCES, WORDS), p=shares)
    position = np.arange(1, WORDS + 1)
    elsewhere = (position + random.integers(1, WORDS - 1, relation.shape)) % WORDS + 1
    is_next = random.random(relation.shape) < np.broadcast_to(next_word, len(shares))[relation]
    governor = np.where(position == WORDS, 0, np.where(is_next, position + 1, elsewhere))
    trees = tuple(
        Tree(
            (str(n),) * WORDS,
            tuple(governor[n].tolist()),
            tuple(f"r{r}" for r in relation[n]),
            id=str(n),
            path=Path(),
            line=n,
        )
        for n in range(SENTENCES)
    )
    return Arcs.of(Corpus("simulated", trees, (), {}))


def simulated_predictions(arcs, truth, random):
    """(word, head), from the true accuracies. Some sentences are harder, and heads often err together."""
    ease = random.uniform(-0.1, 0.1, SENTENCES)[arcs.sentence, None]
    shape = len(arcs), truth.shape[1]
    luck = np.where(random.random(shape) < 0.5, random.random((len(arcs), 1)), random.random(shape))
    return np.where(luck < truth[arcs.relation] + ease, arcs.governor[:, None], 0).astype(np.uint8)


def view_of(arcs, predictions, seed, **controls):
    def scores(of_model):
        both_ways = np.stack([of_model, 0 * of_model], 1).reshape(len(arcs), 1, 2, LAYERS, HEADS)
        return Scores.of(arcs, ("norm",), range(1, LAYERS + 1), both_ways, seed)

    contest, of_controls = (
        AgainstBaselines.of(arcs, ["_"] * len(arcs), seed),
        {name: scores(of) for name, of in controls.items()},
    )
    return BestHeadsInView.of(contest, scores(predictions), "norm", "to_governor", of_controls)


def best_heads(arcs, predictions, seed):
    return view_of(arcs, predictions, seed).by_relation(1, causal=False)


def against_blind(arcs, predictions, blind, seed):
    """The gain over the word-blind model and its verdict, by relation and then over all arcs."""
    view = view_of(arcs, predictions, seed, blind=blind)
    by_relation = view.by_relation(1, causal=False)
    return pd.concat([by_relation, judged(view.overall(by_relation), "blind_gain", SENTENCES, "blind_gain_")])


def differences(arcs, first, second, seed):
    """By relation and over all, and then head by head."""
    runs = [FoundArcs.of(arcs, predictions, arcs.relations) for predictions in (first, second)]
    before, after = (run.scored.estimate(np.arange(SENTENCES), seed) for run in runs)
    units, rows = runs[0].scored.units(np.arange(SENTENCES)), []
    for headline in before:
        change = after[headline] - before[headline]
        rows.append((*map(float, (change.value, *change.interval)), units.get(headline, SENTENCES)))
    heads = pd.DataFrame(
        [("to_governor", *divmod(n, HEADS)) for n in range(LAYERS * HEADS)], columns=["direction", "layer", "head"]
    )
    return np.array(rows), head_changes(*runs, heads.assign(head=heads["head"] + 1), by_relation=True)


def run(runs, seed):
    outcomes, shape = defaultdict(list), (len(SHARES), LAYERS * HEADS)
    for number in range(runs):
        random = np.random.default_rng([seed, number])
        arcs = simulated_arcs(random)

        # Half of the heads lie within three points of the best, and the rest far below.
        truth = 0.6 - np.where(
            random.random(shape) < 0.5, random.uniform(0, 0.03, shape), random.uniform(0.03, 0.4, shape)
        )
        predictions = simulated_predictions(arcs, truth, random)
        best = best_heads(arcs, predictions, number)
        chosen = truth[np.arange(len(best)), (best["layer"] - 1) * HEADS + best["head"] - 1]
        for name, true in ("the best accuracy", truth.max(1)), ("the named head's accuracy", chosen):
            outcomes[f"intervals that cover {name}"] += list(best["low"].le(100 * true) & best["high"].ge(100 * true))
        gain = 100 * (truth.max(1) - BASELINE)
        outcomes["intervals that cover the gain"] += list(best["gain_low"].le(gain) & best["gain_high"].ge(gain))

        tied = best_heads(arcs, simulated_predictions(arcs, np.full(shape, BASELINE), random), number)
        outcomes["no effect: runs with a claim about the baseline"].append(tied["gain_verdict"].isin(CLEAR).any())

        rows, changes = differences(arcs, predictions, simulated_predictions(arcs, truth, random), number)
        outcomes["intervals that cover the difference of two runs"] += list((rows[:, 1] <= 0) & (rows[:, 2] >= 0))
        claims = np.isin([*verdicts(*rows[:1].T), *verdicts(*rows[1:].T)], CLEAR)
        outcomes["no effect: runs with a claim that two runs differ"].append(claims.any())
        for name, table in changes.items():
            outcomes[f"no effect: runs with a claim in {name}"].append(table["verdict"].isin(CLEAR).any())

        planted = np.full(shape, BASELINE)
        planted[0, 5] += 0.2
        better = simulated_predictions(arcs, planted, random)
        outcomes["planted: a head 20 points above the baseline is found"].append(
            best_heads(arcs, better, number)["gain_verdict"][0] == "above"
        )
        rows, changes = differences(arcs, simulated_predictions(arcs, np.full(shape, BASELINE), random), better, number)
        outcomes["planted: the runs differ in its relation"].append(verdicts(*rows[1:].T)[0] == "above")
        changed = changes["head_differences"].query("relation == @arcs.relations[0] and layer == 0 and head == 6")
        outcomes["planted: that head has changed"].append(changed["verdict"].item() == "above")

        # The word-blind model's heads are far above the offset too, and in other places.
        rows = against_blind(arcs, predictions, simulated_predictions(arcs, truth[:, ::-1], random), number)
        covered = rows["blind_gain_low"].le(0) & rows["blind_gain_high"].ge(0)
        outcomes["intervals that cover the gain over the word-blind model"] += list(covered)
        outcomes["no effect: runs with a claim about the word-blind model"].append(
            rows["blind_gain_verdict"].isin(CLEAR).any()
        )
        rows = against_blind(arcs, predictions, simulated_predictions(arcs, truth[:, ::-1] - 0.1, random), number)
        outcomes["planted: a model 10 points above the word-blind one is found"].append(
            rows["blind_gain_verdict"].iloc[-1] == "above"
        )
    return {name: float(np.mean(values)) for name, values in outcomes.items()}

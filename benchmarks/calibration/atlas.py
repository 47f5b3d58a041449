"""Simulated paired scores with known gains over two controls, through the rule that gives an atlas's Yes and No.

python -m benchmarks.calibration atlas
"""

import numpy as np
import pandas as pd

from headwise.runs.evidence import MARGIN
from headwise.stats.bootstrap import group_means
from headwise.stats.margins import against_all, by_margin
from headwise.stats.verdicts import Verdict, verdicts

SENTENCES, WORDS, ACCURACY = 60, 8, 70


def simulate(gains, random):
    """Sentences differ in how hard they are for each rival. Returns the verdict, and whether the gains are covered."""
    truth = np.array([ACCURACY, *(ACCURACY - gain for gain in gains)]) / 100
    chances = truth + random.uniform(-0.2, 0.2, (SENTENCES, len(truth)))
    scores, sentence = 100 * random.binomial(WORDS, chances) / WORDS, np.arange(SENTENCES)
    outcomes, covered, seed = [], [], int(random.integers(1 << 30))
    for control, true_gain in enumerate(gains, 1):
        gain = group_means(scores[:, 0] - scores[:, control], 0 * sentence, 1, sentence, seed)
        numbers = gain.value.item(), *(bound.item() for bound in gain.interval), SENTENCES
        outcomes.append(by_margin(verdicts(*numbers).item(), *numbers, MARGIN))
        covered.append(numbers[1] <= true_gain <= numbers[2])
    return against_all(outcomes), np.mean(covered)


def one_run(random):
    like_a_control, covered = simulate((20, 0), random)
    return {
        "coverage of the gains": covered,
        "false claim of Yes for a model that equals one control": like_a_control == Verdict.ABOVE,
        "false claim of No for a model that is just at the margin": simulate((20, MARGIN), random)[0] == Verdict.BELOW,
        "found a gain of 15 points over both": simulate((15, 15), random)[0] == Verdict.ABOVE,
    }


def run(runs, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame([one_run(random) for _ in range(runs)]).mean().to_dict()

"""Mean patching of a simulated linear model with known shares, through the tables and the verdict of `patch`.

python -m benchmarks.calibration patch
"""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from headwise.stats.verdicts import CLEAR, Verdict, judged, verdicts
from headwise.studies.patch import tables
from headwise.studies.patch.page.results import CONTROLS, is_used
from headwise.studies.patch.plan import Estimated, HeadSet, PatchingPlan
from headwise.studies.patch.sample import Item, ItemSample
from headwise.studies.patch.shares import Shares

CARRIED = np.array([0, 0, 0, 0.25, 0.75])
"""Each head's true share. The first three carry no number, and serve as the controls."""


def sample_of(sign):
    text = SimpleNamespace(id="", context="", other_context="", answer="", other_answer="", stimuli=None)
    row = SimpleNamespace(is_adjacent=False, regions=dict)
    return ItemSample([Item(text, [row], f"{at:016x}", str(sign[at])) for at in range(len(sign))], [], "Number")


def best_of_noise(random):
    """Whether the ten heads that are chosen from 144, of which none carries the number, get a clear effect."""
    sign = np.repeat([1, -1], 30)
    sample, outputs = sample_of(sign), random.normal(size=(60, 144))
    donors = sample.donors()
    falls = sign[:, None] * (outputs - donors @ outputs / donors.sum(1, keepdims=True))
    chosen = HeadSet.highest(falls[:, None], 10, sample).masks[:, 0]
    items = tables.contrasts(sample, Estimated(np.ones(60), -np.ones(60), falls))
    effect = Shares(items, int(random.integers(1 << 30))).effects([(falls * chosen).sum(1)])
    return verdicts(effect.value, *effect.interval, 60, digits=2).item() in CLEAR


def simulate(counts, attending, random, wiping=0.0):
    """`wiping`: the share of the logit difference that any mean in the attending head removes."""
    sign, n = np.repeat([1, -1], counts), sum(counts)
    sample = sample_of(sign)
    outputs = 4 * CARRIED * sign[:, None] + 0.7 * random.standard_t(6, (n, len(CARRIED)))
    reading = sign[:, None] * random.lognormal(-0.045, 0.3, (n, 1))  # verbs differ in how strongly they respond
    difference = (reading * outputs).sum(1)

    def falls(**which):
        donors = sample.donors(**which)
        return reading * (outputs - donors @ outputs / donors.sum(1, keepdims=True))

    other, same, wiped = falls(), falls(same_value=True), 2 * wiping * difference
    shape, seed = (1, len(CARRIED)), int(random.integers(1 << 30))
    heads = {"best": 4, "attending": attending, "previous_word": 1}
    sets = {(choice, 5): HeadSet.fixed([head], shape, sample) for choice, head in heads.items()}
    changes = {("together", choice, 5): other[:, head] for choice, head in heads.items()}
    changes |= {("random", choice, 5): other[:, 2] for choice in heads}
    changes["also_previous", "attending", 5] = np.zeros(n)
    changes["together", "attending", 5] = other[:, attending] + wiped
    changes["same_value", "attending", 5] = same[:, attending] + wiped
    changes |= {("head", head, head): other[:, head] for head in range(5)} | {("layer", "attention", 1): other.sum(1)}
    estimated, every = Estimated(difference, -difference, other[:, None]), list(range(5))
    items = tables.contrasts(sample, estimated)
    found = tables.effects([1], sample, PatchingPlan(shape, every, every, [], sets), estimated, changes, items, seed)
    sets = found["sufficiency"]
    for name in CONTROLS:
        sets = judged(sets, f"over_{name}", sets["sentences"], f"over_{name}_", digits=2)
    return found["head_effects"], is_used(sets.iloc[1])


def one_run(random):
    found = {"false claim for the best of 144 idle heads": best_of_noise(random)}
    for name, counts in ("equal values", (30, 30)), ("few plurals", (50, 10)):
        heads, silent = simulate(counts, 0, random)
        covered = (heads["low"] <= CARRIED) & (heads["high"] >= CARRIED)
        planted = simulate(counts, 4, random)[1]
        found |= {
            f"coverage of no effect, {name}": covered[:3].mean(),
            f"coverage of a true effect, {name}": covered[3:].mean(),
            f"false claim that a silent head is used, {name}": silent == Verdict.ABOVE,
            f"false claim from wiping out the sentence, {name}": simulate(counts, 0, random, 0.3)[1] == Verdict.ABOVE,
            f"false claim that a used head is not, {name}": simulate(counts, 3, random)[1] == Verdict.BELOW,
            f"found the head that is used, {name}": planted == Verdict.ABOVE,
        }
    return found


def run(runs, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame([one_run(random) for _ in range(runs)]).mean().to_dict()

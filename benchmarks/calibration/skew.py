"""Families of 18 tests without an effect, on items with a skewness of 2, through each user of the test across items."""

import numpy as np
import pandas as pd

import headwise
from headwise.stats.small_samples import difference_over_items, verdicts_over_items
from headwise.stats.verdicts import CLEAR
from headwise.studies.patch.shares import Shares, judged_shares

TESTS = 18


def of_own_numbers(values, random):
    return headwise.verdicts([headwise.mean_interval(own) for own in values])


def of_unpaired_margins(values, random):
    """The other condition varies little, so that nothing cancels the skew."""
    _, low, high, p = np.array([difference_over_items(own, random.normal(0, 0.3, len(own))) for own in values]).T
    return verdicts_over_items(low, high, p, values.shape[1])


def of_patching(values, random):
    n = values.shape[1]
    items = pd.DataFrame({"key": np.arange(n).astype(str), "gap": random.gamma(9, 0.2, n), "weight": 1.0, "value": ""})
    return judged_shares(pd.DataFrame(Shares(items, 0).effects(values).columns("effect")), "effect", n)["verdict"]


def run(runs, seed, sizes=(8, 24, 48)):
    shares = {}
    for verdicts in of_own_numbers, of_unpaired_margins, of_patching:
        for items in sizes:
            random = np.random.default_rng([seed, items])
            families = random.exponential(size=(runs, TESTS, items)) - 1
            errs = [np.isin(verdicts(values, random), CLEAR).any() for values in families]
            shares[f"false claim: {verdicts.__name__}, {items} items"] = np.mean(errs)
    return shares

"""Where a resilience curve shows that a relation is spread over many heads (Quiñones 2021, chapter 7)."""

import numpy as np
import pandas as pd

from headwise.stats.verdicts import Verdict, verdicts


def with_spread(curves: pd.DataFrame) -> pd.DataFrame:
    """The curves with `distributed`: the probe clearly beats the offset baseline, and no head that is left does.

    A relation counts if that holds for some k, so every k of every relation is one family of tests.
    """
    gains = verdicts(curves["gain"], curves["gain_low"], curves["gain_high"], curves["sentences"])
    one_way = (gains == Verdict.ABOVE) & (curves["best_head_accuracy"] <= curves["offset_accuracy"]).to_numpy()
    both_ways = np.logical_and(one_way, curves["reverse_head_accuracy"] <= curves["offset_accuracy"])
    return curves.assign(distributed=one_way, distributed_both_ways=both_ways)

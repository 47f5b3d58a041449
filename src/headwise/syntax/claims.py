"""What may be claimed of the best heads in a result of `heads`."""

import pandas as pd

from headwise.corpora.treebanks.treebank import is_punctuation
from headwise.results.record import Record
from headwise.stats.verdicts import judged

GAINS = ("gain", "rule_gain", "untrained_gain", "blind_gain")


def with_verdicts(best: pd.DataFrame, min_arcs: int) -> pd.DataFrame:
    """One view's rows, with a verdict against each baseline. The family is the relations that have `min_arcs` arcs."""
    tested = (best["count"] >= min_arcs) & ~best["relation"].map(is_punctuation).astype(bool)
    for gain in filter(best.columns.__contains__, GAINS):
        best = judged(best, gain, best["sentences"].where(tested, 0), f"{gain}_")
    return best


def best_heads_of(record: Record, signal: str, direction: str) -> pd.DataFrame:
    """With `best`, each row has its own direction."""
    if direction == "best":
        return record.tables["best_directions"].query("signal == @signal")
    return record.tables["best_heads"].query("signal == @signal and direction == @direction")

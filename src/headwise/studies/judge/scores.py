"""From each pair's verdict to accuracies, with intervals from resampling the good sentences."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from headwise.stats import LEVEL
from headwise.stats.bootstrap import Estimate, group_means, ratio, resampled_sums

FAR = 4
"""Words so far apart, or farther, are set against closer ones."""
_DISTANCES = {"1": 1, "2": 2, "3": 3, "4-5": 5, "6-9": 9, "10+": np.inf}
_ATTRACTORS = {"0": 0, "1": 1, "2": 2, "3+": np.inf}
_LENGTHS = {"good shorter": -1, "same length": 0, "good longer": np.inf}


def tables(judgements: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    sentence = pd.factorize(judgements["key"], sort=True)[0]
    scores, changes = [], []
    for group, names in _groupings(judgements):
        index, shown = pd.factorize(names, sort=group != "paradigm" and group != "phenomenon")

        def percent(column: str, index: np.ndarray = index, n: int = len(shown)) -> Estimate:
            return group_means(100 * judgements[column].to_numpy(float), index, n, sentence, seed)

        known = judgements[index >= 0].groupby(index[index >= 0])
        about = {"group": group, "name": list(shown), "count": known.size(), "sentences": known["key"].nunique()}
        accuracy, baseline = percent("correct"), percent("baseline")
        scores.append(
            pd.DataFrame(
                about
                | _with_exact_bounds(accuracy, about["sentences"].to_numpy())
                | {"ties": known["tie"].sum(), "baseline": baseline.value}
                | (accuracy - baseline).columns("over_baseline", "over_baseline_")
            )
        )
        if "masked_correct" in judgements and group in ("all", "phenomenon", "paradigm"):
            named, drawn = percent("masked_correct"), percent("random_correct")
            changes.append(
                pd.DataFrame(
                    about
                    | {"accuracy": accuracy.value, "masked": named.value}
                    | (named - accuracy).columns("change")
                    | (drawn - accuracy).columns("random_change", "random_")
                    | (named - drawn).columns("over_random", "over_random_")
                )
            )
    made = {"judgements": judgements, "judge_scores": pd.concat(scores, ignore_index=True)}
    made["judge_contrasts"] = _contrasts(judgements, sentence, seed)
    return made | ({"mask_changes": pd.concat(changes, ignore_index=True)} if changes else {})


def by_layer(correct: Mapping[int, pd.Series], keys: pd.Series, seed: int) -> pd.DataFrame:
    sentence, distinct = pd.factorize(keys, sort=True)
    layer = np.repeat(np.arange(len(correct)), len(keys))
    percents = 100.0 * np.concatenate(list(correct.values()))
    accuracy = group_means(percents, layer, len(correct), np.tile(sentence, len(correct)), seed)
    about = {"layer": list(correct), "count": len(keys), "sentences": len(distinct)}
    return pd.DataFrame(about | _with_exact_bounds(accuracy, np.array(len(distinct))))


def _groupings(judgements: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    yield "all", pd.Series("all", judgements.index)
    yield from ((group, judgements[group]) for group in ("phenomenon", "paradigm"))
    for group, values, tops in (
        ("distance", judgements["distance"], _DISTANCES),
        ("attractors", judgements["attractors"], _ATTRACTORS),
        ("length", judgements["good_pieces"] - judgements["bad_pieces"], _LENGTHS),
    ):
        if values.notna().any():
            yield group, pd.cut(values, [-np.inf, *tops.values()], labels=list(tops))


def _with_exact_bounds(accuracy: Estimate, sentences: np.ndarray) -> dict[str, np.ndarray]:
    """If all are right or all wrong, so is every resample. The open end is then the exact binomial one."""
    (low, high), reach = accuracy.interval, 100 * (1 - (LEVEL / 2) ** (1 / sentences))
    return {
        "accuracy": accuracy.value,
        "low": np.where(accuracy.value == 100, 100 - reach, low),
        "high": np.where(accuracy.value == 0, reach, high),
    }


def _contrasts(judgements: pd.DataFrame, sentence: np.ndarray, seed: int) -> pd.DataFrame:
    """Pairs that may be harder against the others of their own paradigm, since paradigms differ in much else.

    The paradigms' differences are pooled with the weights of Mantel and Haenszel.
    """
    distance, attractors = judgements["distance"], judgements["attractors"]
    longer = judgements["good_pieces"] - judgements["bad_pieces"]
    sides = {
        "attractors": (attractors > 0, attractors == 0),
        "distance": (distance >= FAR, distance < FAR),
        "good longer": (longer > 0, longer == 0),
        "good shorter": (longer < 0, longer == 0),
    }
    paradigm, paradigms = pd.factorize(judgements["paradigm"])
    correct, rows = judgements["correct"].to_numpy(float), []
    for name, (these, those) in sides.items():
        in_both = np.isin(paradigm, np.intersect1d(paradigm[these], paradigm[those]))
        if not (used := (these | those).to_numpy() & in_both).any():
            continue
        column = 4 * paradigm[used] + 2 * those.to_numpy()[used]
        places = np.tile(sentence[used], 2), np.concatenate([column, column + 1])
        cells = np.concatenate([correct[used], np.ones(used.sum())])
        by_sentence = sparse.csc_array((cells, places), shape=(sentence.max() + 1, 4 * len(paradigms)))
        difference = resampled_sums(by_sentence, seed).map(_pooled_difference)
        fewer = min(len(set(sentence[side & used])) for side in (these, those))
        counts = {"contrast": name, "count": int((these & used).sum()), "others": int((those & used).sum())}
        rows.append(counts | {"sentences": fewer} | {k: float(v) for k, v in difference.columns("difference").items()})
    return pd.DataFrame(rows, columns=["contrast", "count", "others", "sentences", "difference", "low", "high"])


def _pooled_difference(sums: np.ndarray) -> np.ndarray:
    right, count, others_right, others = np.moveaxis(sums.reshape(*sums.shape[:-1], -1, 4), -1, 0)
    total = np.maximum(count + others, 1)
    return 100 * ratio(((right * others - others_right * count) / total).sum(-1), (count * others / total).sum(-1))

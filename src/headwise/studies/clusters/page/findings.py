"""What the tables of `headwise clusters` say, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from headwise.report.relations import select
from headwise.report.wording import between, estimate, fixed, layer_list
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import Verdict, verdicts_of_tests
from headwise.studies.clusters.page.results import ClusterResults

NOTABLE = 0.06
"""The ε² from which an effect is usually called medium."""
_LARGE = 0.14


def findings(record: Record) -> list[str]:
    results = ClusterResults(record)
    if (results.quality["k"] < 2).all():
        return [f"No layer's codes fall into two or more clusters by {results.algorithm}.", *_codes(record)]
    effects = results.effects(results.tests).dropna(subset="effect_size")
    if len(effects) and (effects["verdict"] == Verdict.NONE).all():
        opening = "With length taken out of the codes, the" if results.settings["remove_length"] else "The"
        too_few = (
            f"{opening} clusters hold fewer than {ENOUGH_SENTENCES} pairs, too few for a verdict on what they differ "
            "in."
        )
        absent = (text for name, text in _ABSENT.items() if results.pairs[name].isna().all())
        return [too_few, *absent, *_tightness(results), *_codes(record)]
    tables = record.tables
    return [
        *_leaders(results, effects, tables["effect_order"]),
        *_features(results, effects, tables["feature_peaks"], tables["effect_order"]),
        *_missed(results, effects),
        *_tightness(results),
        *_codes(record),
    ]


def _notable(effects: pd.DataFrame) -> pd.DataFrame:
    return effects[effects["clear"] & (effects["effect_size"] >= NOTABLE)]


def _leaders(results: ClusterResults, effects: pd.DataFrame, order: pd.DataFrame) -> Iterator[str]:
    notable = _notable(effects[effects["row"] == effects["feature"]])
    leaders = notable.merge(select(order, leads=True), on=["feature", "layer"])
    opening = (
        f"{'With length taken out of the codes, the' if results.settings['remove_length'] else 'The'} sentence pairs "
        f"were clustered by each layer's attention ({results.algorithm})."
    )
    if len(leaders):
        parts = (f"{name} in {layer_list(rows['layer'])}" for name, rows in leaders.groupby("feature"))
        text = (
            f"{opening} What separates the clusters clearly more than any other feature tested is {'; '.join(parts)}."
        )
        if (leaders["feature"] == "length").any():
            text += " Length also shows in the attention of an untrained model, so it is no sign of anything learned."
        yield text
    elif not len(notable):
        yield f"{opening} No feature that was tested is shown to differ notably between the clusters."
    elif len(results.features) > 1:
        yield f"{opening} In no layer does one feature stand out from the others."


def _features(
    results: ClusterResults, effects: pd.DataFrame, peaks: pd.DataFrame, order: pd.DataFrame
) -> Iterator[str]:
    for name in "similarity", "length", "structure":
        tests, at_fixed_length = (effects[effects["row"] == row] for row in (name, f"{name} at fixed length"))
        if not len(tests):
            untested = f"{name.capitalize()} is not tested, since it does not vary among pairs of different clusters."
            yield _ABSENT[name] if results.pairs[name].isna().all() else untested
            continue
        peak, notable = select(peaks, feature=name).iloc[0], _notable(tests)
        size = f"ε² = {estimate(peak['effect_size'], peak['low'], peak['high'], 2)}"
        if len(notable):
            layers = select(order, feature=name, may_peak=True)["layer"]
            place = f"in one of {layer_list(layers)}" if len(layers) > 1 else f"in {layer_list(layers)}"
            text = (
                f"{name.capitalize()} differs clearly and notably between the clusters in "
                f"{layer_list(notable['layer'])}. The largest share of its variance that they explain is {size}"
                + (f", {place}." if len(layers) < len(tests) else "; which layer leads cannot be told.")
            )
        else:
            text = f"{name.capitalize()} is not shown to differ notably between clusters: its largest effect is {size}."
        if len(left := _notable(at_fixed_length)):
            text += f" Among pairs of equal length it differs clearly and notably in {layer_list(left['layer'])}."
        elif len(notable) and name != "length":
            text += (
                " Among pairs of equal length that is not shown for any layer."
                if len(at_fixed_length)
                else " No pairs of equal length fall in different clusters."
            )
        yield text


_ABSENT = {
    "similarity": "Similarity is not tested, since the pairs have no scores. "
    "Add a column of them, or name it with --columns.",
    "structure": "Structure is not tested. To add it, give the sentences' trees with --parses, or install spaCy: "
    "pip install 'headwise[spacy]', then python -m spacy download en_core_web_sm. "
    "--spacy names another language's pipeline.",
}


def _missed(results: ClusterResults, effects: pd.DataFrame) -> Iterator[str]:
    """The layers' F-tests are one family."""
    fits = select(results.record.tables["code_effects"], feature="similarity")
    pairs, dimensions = results.pairs["similarity"].count(), results.settings["dimensions"]
    # The saved R² is adjusted, so 1 − R² is the residual variance over the total variance.
    left, freedom = (1 - fits["r_squared"].to_numpy(float)).clip(1e-12), pairs - dimensions - 1
    p = special.fdtrc(dimensions, freedom, (((pairs - 1) / left - freedom) / dimensions).clip(0))
    clear = verdicts_of_tests(np.log10(p.clip(1e-300)), pairs) == Verdict.ABOVE
    missed = fits[clear & (fits["r_squared"] >= _LARGE)]
    missed = missed[~missed["layer"].isin(_notable(effects[effects["row"] == "similarity"])["layer"])]
    if len(missed):
        yield (
            f"In {layer_list(missed['layer'])} the codes do vary clearly with similarity (R² of {_LARGE} or more), "
            "but the clusters are cut another way. Try a larger --k, or --remove-length."
        )


def _tightness(results: ClusterResults) -> Iterator[str]:
    """A silhouette has no interval, so no layer is called the tightest."""
    if len(silhouettes := results.quality["silhouette"].dropna()) > 1:
        yield (
            f"The clusters' silhouette, which nears 1 where they lie far apart, runs from "
            f"{between(silhouettes.min(), silhouettes.max(), 2)} over the layers."
        )


def _codes(record: Record) -> Iterator[str]:
    if "reconstruction" in record.tables:
        row = record.tables["reconstruction"].iloc[-1]
        own, shuffled = (
            fixed(100 * row[name] / (row["mean_loss"] or float("nan"))) for name in ("loss", "shuffled_loss")
        )
        yield (
            f"On {row['count']} held-out pairs, the autoencoder's error in rebuilding the attention is {own}% of its "
            f"variance from the pair's own code, and {shuffled}% from the code of another pair of the same length. "
            f"The share of the error that the own code saves is {fixed(row['saving'])}% "
            f"({between(row['low'], row['high'])})."
        )

"""What the tables of `headwise clusters` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import between, fixed, listing
from headwise.results.record import Record
from headwise.studies.clusters.page.results import ClusterResults

NOTABLE = 0.06
"""The ε² from which an effect is usually called medium."""
_LARGE = 0.14
_ENOUGH_PAIRS = 100
"""With fewer, a large R² could be chance."""


def findings(record: Record) -> list[str]:
    results = ClusterResults(record)
    if (results.quality["k"] < 2).all():
        return [f"No layer's codes fall into two or more clusters by {results.algorithm}.", *_codes(record)]
    effects = results.effects(results.tests).dropna(subset="effect_size")
    return [
        *_leaders(results, effects),
        *_features(results, effects),
        *_missed(results, effects),
        *_tightness(results),
        *_codes(record),
    ]


def _layers(numbers: pd.Series) -> str:
    """`layers 1 to 4, 7 and 8`."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        runs += [] if runs and runs[-1][-1] == number - 1 else [[]]
        runs[-1].append(number)
    parts = [text for run in runs for text in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    return f"layer{'s' * (len(numbers) > 1)} {listing(parts, most=len(parts))}"


def _notable(effects: pd.DataFrame) -> pd.DataFrame:
    return effects[effects["clear"] & (effects["effect_size"] >= NOTABLE)]


def _leaders(results: ClusterResults, effects: pd.DataFrame) -> Iterator[str]:
    plain = _notable(effects[effects["row"] == effects["feature"]])
    leaders = plain.loc[plain.groupby("layer")["effect_size"].idxmax()]
    parts = [f"in {name} in {_layers(own['layer'])}" for name, own in leaders.groupby("feature")]
    opening = "With length taken out of the codes, the" if results.settings["remove_length"] else "The"
    if parts and len(results.features) > 1:
        yield f"{opening} clusters of attention ({results.algorithm}) differ most {'; '.join(parts)}."
    elif not parts:
        yield f"{opening} clusters of attention ({results.algorithm}) differ notably in no feature that was tested."


def _features(results: ClusterResults, effects: pd.DataFrame) -> Iterator[str]:
    for name in "similarity", "length", "structure":
        own, held = (effects[effects["row"] == row] for row in (name, f"{name} at fixed length"))
        if not len(own):
            untested = f"{name.capitalize()} is not tested, since it does not vary among pairs of different clusters."
            yield _ABSENT[name] if results.pairs[name].isna().all() else untested
            continue
        top, notable = own.loc[own["effect_size"].idxmax()], _notable(own)
        extent = (
            f"has a notable effect in {_layers(notable['layer'])}"
            if len(notable)
            else "has no effect that is both notable and significant"
        )
        text = (
            f"{name.capitalize()} {extent}; its largest ε² is {fixed(top['effect_size'], 2)}, in layer {top['layer']}."
        )
        if len(left := _notable(held)):
            top = left.loc[left["effect_size"].idxmax()]
            text += (
                f" Among pairs of equal length it is notable in {_layers(left['layer'])}, "
                f"at most {fixed(top['effect_size'], 2)} in layer {top['layer']}."
            )
        elif len(notable) and name != "length":
            most = held["effect_size"].max()
            text += (
                f" Among pairs of equal length it is at most {fixed(most, 2)}."
                if len(held)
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
    fits = results.record.tables["code_effects"].query(f"feature == 'similarity' and r_squared >= {_LARGE}")
    missed = fits[~fits["layer"].isin(_notable(effects[effects["row"] == "similarity"])["layer"])]
    if len(missed) and results.pairs["similarity"].count() >= _ENOUGH_PAIRS:
        yield (
            f"In {_layers(missed['layer'])} the codes do vary with similarity (R² up to "
            f"{fixed(missed['r_squared'].max(), 2)}), but the clusters are cut another way. "
            "Try a larger --k, or --remove-length."
        )


def _tightness(results: ClusterResults) -> Iterator[str]:
    quality = results.quality.dropna().sort_values("silhouette")
    if len(quality) > 1:
        loose, tight = quality.iloc[0], quality.iloc[-1]
        yield (
            f"The clusters are tightest in layer {tight['layer']} (silhouette {fixed(tight['silhouette'], 2)}) and "
            f"loosest in layer {loose['layer']} ({fixed(loose['silhouette'], 2)})."
        )


def _codes(record: Record) -> Iterator[str]:
    if "reconstruction" in record.tables:
        row = record.tables["reconstruction"].iloc[-1]
        own, shuffled = (
            fixed(100 * row[name] / (row["mean_loss"] or float("nan"))) for name in ("loss", "shuffled_loss")
        )
        yield (
            f"On {row['count']} held-out pairs the autoencoder's loss is {own}% of the input's variance, "
            f"and {shuffled}% with the code of another pair as long. A pair's own code saves {fixed(row['saving'])}% "
            f"({between(row['low'], row['high'])})."
        )

"""The findings of `headwise features`: a sentence for each feature, and then what holds of all."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.wording import between, counted, estimate, fixed, layer_list, listing, percent
from headwise.results.record import Record
from headwise.stats.verdicts import Verdict
from headwise.studies.features.page.results import WORDS, FeatureResults

_ENCODED = {
    Verdict.ABOVE: "is encoded",
    Verdict.BELOW: "is not linearly encoded",
    Verdict.UNCLEAR: "is not clearly encoded",
}


def findings(record: Record) -> list[str]:
    results = FeatureResults(record)
    if len(results.treebanks) == 1:
        sentences = [_of_one(results, row) for row in results.summary.itertuples()]
    else:
        sentences = [_of_several(results, feature) for feature in results.features]
    return [*sentences, *_spelling(results), *_handover(results), *_erasure(results), *_transfer(results)]


def _above(rows: pd.DataFrame, column: str = "verdict") -> pd.DataFrame:
    return rows[rows[column] == Verdict.ABOVE]


def _clear_layers(curve: pd.DataFrame) -> str:
    layers = list(_above(curve)["layer"])
    if len(layers) == len(curve) > 3 and max(layers) >= len(layers):
        return "every layer that was studied"
    return layer_list(layers)


def _of_one(results: FeatureResults, row: Any) -> str:
    encoding, (answer, evidence) = results.of("encoding", row), _use(results, row)
    if encoding.empty and not row.pairs:
        return f"{row.feature} could not be studied: this treebank has too few words and minimal pairs for it."
    if row.encoded == Verdict.NONE:
        return f"{row.feature} has too few lemmas to tell whether it is encoded, and {answer}: {evidence}."
    words = WORDS.get(encoding["word_class"].iloc[0], "words")
    where = f" in {_clear_layers(encoding)}" if row.encoded == Verdict.ABOVE else ""
    link = "but" if (row.encoded == Verdict.ABOVE) != (row.used == Verdict.ABOVE) else "and"
    return (
        f"{row.feature} {_ENCODED[row.encoded]}{where}, {link} {answer}: a classifier reads it from unseen {words} "
        f"with {percent(row.accuracy)} accuracy (the majority value has {percent(row.baseline)}), and {evidence}."
    )


def _use(results: FeatureResults, row: Any) -> tuple[str, str]:
    """The answer, and the clause that supports it."""
    if not row.pairs:
        gaps = set(results.of("gaps", row)["lacks"])
        if "preference" in gaps:
            return "its use cannot be tested", "the model does not clearly prefer the agreeing form"
        lacking = "words to learn its direction from" if "direction" in gaps else "minimal pairs to steer"
        return "its use cannot be tested", f"there are too few {lacking}"
    curve = results.of(results.own, row).query("place == 'controller'")
    effect = estimate(row.effect, row.effect_low, row.effect_high, 2)
    pushing = "moving the controller along its direction"
    if row.used == Verdict.ABOVE:
        layers = _clear_layers(curve)
        return "the model uses it", (
            f"{pushing} in {layers} turns the model toward the other form, with an effect of up to {effect}, "
            "where 1 is a full reversal"
        )
    if row.used == Verdict.NONE:
        return "its use gets no verdict", f"only {row.pairs} minimal pairs were steered"
    best = curve.loc[curve["effect"].idxmax()]
    answer = "steering shows no use of it" if row.used == Verdict.BELOW else "it is not clearly used"
    rivals = {
        "control": "a random direction",
        "reverse": "the opposite push",
        "other": f"the direction of {row.other_feature.lower()}",
    }
    strongest = best[list(rivals)].astype(float).idxmax()
    return answer, (
        f"{pushing} has an effect of at most {fixed(best['effect'], 2)} on the choice of form, against "
        f"{fixed(best[strongest], 2)} for {rivals[strongest]}"
    )


def _of_several(results: FeatureResults, feature: str) -> str:
    rows = results.summary[results.summary["feature"] == feature]
    classified, steered = rows[rows["encoded"] != Verdict.NONE], rows[rows["used"] != Verdict.NONE]
    if classified.empty and steered.empty:
        return f"{feature} could not be studied: no treebank has enough words or minimal pairs for it."
    encoded, used = _above(classified, "encoded"), _above(steered, "used")
    of_encoding, of_use = "has too few lemmas to tell whether it is encoded", "its use could not be tested in any"
    if len(classified):
        of_encoding = f"is encoded in {_some(len(encoded), len(classified), 'treebank')} with enough lemmas"
    if len(encoded):
        accuracy, where = _range(encoded["accuracy"], 1), _layer_range(encoded["encoding_layer"])
        of_encoding += f" (with an accuracy of {accuracy}%, at its best in {where})"
    if len(steered):
        of_use = f"the model clearly uses it in {_some(len(used), len(steered), 'treebank')} with enough pairs"
    if len(used):
        effect, where = _range(used["effect"], 2), _layer_range(used["steering_layer"])
        of_use += f" (with an effect of {effect} in {where}, where 1 is a full reversal)"
    return f"{feature} {of_encoding}, and {of_use}."


def _some(count: int, total: int, noun: str) -> str:
    if total == 1:
        return f"the one {noun}" if count else f"no {noun}"
    if count == total:
        return f"both {noun}s" if total == 2 else f"all {total} {noun}s"
    return f"{count or 'none'} of the {total} {noun}s"


def _range(values: pd.Series, digits: int) -> str:
    low, high = values.min(), values.max()
    return fixed(low, digits) if fixed(low, digits) == fixed(high, digits) else between(low, high, digits)


def _layer_range(layers: pd.Series) -> str:
    return f"layer{'s' if layers.nunique() > 1 else ''} {_range(layers, 0)}"


def _spelling(results: FeatureResults) -> Iterator[str]:
    """A model with random weights can encode a feature too, since its embeddings tell the endings apart."""
    encoded = _above(results.summary, "encoded")
    if encoded.empty:
        return
    rows = list(encoded.itertuples())
    adding = [row for row in rows if len(_above(results.of("encoding", row), "context_verdict"))]
    text = "Layer 0, which has only a word's spelling and position, "
    if len(results.treebanks) == 1:
        text += f"gives {listing(f'{percent(row.layer_0)} for {row.feature.lower()}' for row in rows)}. "
        some = f"for {listing(row.feature.lower() for row in adding)}"
    else:
        text += f"gives an accuracy of {_range(encoded['layer_0'], 1)}%. "
        some = f"in {_some(len(adding), len(rows), 'test')}"
    yield text + (f"Later layers are clearly better {some}." if adding else "No later layer is clearly better.")


def _handover(results: FeatureResults) -> Iterator[str]:
    passing = results.summary.dropna(subset="passes_by")
    clauses = []
    for feature, rows in passing.groupby("feature", sort=False):
        first, last = int(rows["passes_after"].min()) + 1, int(rows["passes_by"].max())
        where = f"in layer {last}" if first == last else f"within layers {first} to {last}"
        count = f" ({counted(len(rows), 'treebank')})" if len(results.treebanks) > 1 else ""
        clauses.append(f"{where} for {str(feature).lower()}{count}")
    if clauses:
        yield f"The feature passes from the controller to the target's position {listing(clauses)}."


def _erasure(results: FeatureResults) -> Iterator[str]:
    tested = [row for row in results.steered.itertuples() if row.used != Verdict.NONE]
    if not tested:
        return
    harmful = [row for row in tested if len(_above(results.of("erasure", row)))]
    opening = "Erasing the feature from the controller in one layer"
    if not harmful:
        yield f"{opening} does not weaken the model's preference clearly more than erasing a random label does."
        return
    if len(results.treebanks) == 1:
        clauses = []
        for row in harmful:
            best = results.strongest_erasure(row)
            clauses.append(
                f"{row.feature.lower()} (accuracy goes from {percent(best['before'], 0)} to "
                f"{percent(best['accuracy'], 0)} in layer {best['layer']}, and to {percent(best['control'], 0)} with "
                "the random label)"
            )
        cases = f"for {listing(clauses)}"
    else:
        cases = f"in {_some(len(harmful), len(tested), 'test')}"
    text = f"{opening} weakens the model's preference more than erasing a random label does {cases}."
    harm = results.tables["harm"]
    harm = harm[harm["verdict"] != Verdict.NONE]
    if harmed := len(_above(harm)):
        text += f" It also clearly harms another feature's pairs in {_some(harmed, len(harm), 'test')}."
    elif len(harm):
        text += " It does no clear harm to the other features' pairs."
    yield text


def _transfer(results: FeatureResults) -> Iterator[str]:
    for feature in results.features:
        cells = results.matrix(feature)
        is_own = cells["source"] == cells["treebank"]
        others = cells[~is_own & (cells["verdict"] != Verdict.NONE)]
        if len(others):
            own = others["treebank"].map(cells[is_own].set_index("treebank")["effect"])
            yield (
                f"Another treebank's direction for {feature.lower()} clearly steers the model in "
                f"{_some(len(_above(others)), len(others), 'combination')}, with a mean effect of "
                f"{fixed(others['effect'].mean(), 2)} against {fixed(own.mean(), 2)} for a treebank's own."
            )

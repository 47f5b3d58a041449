"""One model across languages, in sentences."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

import pandas as pd

from headwise.atlases.across import ENOUGH, FEWEST, FEWEST_SENTENCES
from headwise.atlases.page.view import AtlasView
from headwise.atlases.questions import MAIN, MEASURES, SPLITTING
from headwise.report.wording import between, counted, estimate, fixed, layer_list, listing, percent, signed
from headwise.stats.head_overlap import STRONGEST
from headwise.stats.verdicts import CLEAR, Verdict

FACTORS = {
    "objects_first": "the share of objects before their verb",
    SPLITTING: "the number of pieces in a word",
    "family": "the family",
}
_NAMED, _MOST_RECURRING, _MOST_IN_MATRIX = 2, 5, 24
HOW = (
    f"Each language counts once, with the mean of its treebanks; a score on fewer than {FEWEST_SENTENCES} sentences is "
    f"left out. Intervals are 95%, over languages, and a verdict needs {ENOUGH} of them."
)


def in_brief(view: AtlasView, models: Sequence[str]) -> Iterator[str]:
    yield from (_counts(view, model) for model in models)
    yield "These count the treebanks with a Yes, of those that give a verdict. A Yes beats every control by a margin."
    for model in (broad := [model for model in models if n_languages(view, model) >= ENOUGH]):
        yield from (f"In {model}, {text}" for text in (*shared_heads(view, model), *factors(view, model)))
        layers = [
            f"{' or '.join([str(row.layer), *row.as_often.split()])} for {MAIN[row.measure].topic} "
            f"({row.in_layer} of {row.languages} languages{' each' if row.as_often else ''})"
            for row in _layers(view, model)
            if row.in_layer > 1
        ]
        if layers:
            yield f"In {model}, the layer that stands out most often is {listing(layers)}."
    yield from dict.fromkeys(caution(view, model) for model in broad)


def in_full(view: AtlasView, model: str) -> Iterator[str]:
    for measure, question in MAIN.items():
        if len(tested := _answered(view, model, measure).sort_values("gain", kind="stable")):
            answers = [f"“{text}” on {count:,}" for text, count in tested["answer"].value_counts().items()]
            ends = [f"{signed(row['gain'])} on {row['treebank']}" for row in (tested.iloc[0], tested.iloc[-1])]
            gain = f"runs from {ends[0]} to {ends[1]}" if len(tested) > 1 else f"is {ends[0]}"
            yield (
                f"{question.text} Of {counted(len(tested), 'treebank')} with a verdict, the answer is "
                f"{listing(answers, len(answers))}. In points, the gain over the baseline {gain}."
            )
        else:
            yield f"{question.text} No treebank gives a verdict."
    yield from (text[0].upper() + text[1:] for text in (*shared_heads(view, model), *factors(view, model)))


def n_languages(view: AtlasView, model: str) -> int:
    return view.of("languages", model)["language"].nunique()


def caution(view: AtlasView, model: str) -> str:
    languages = view.of("languages", model).drop_duplicates("language")
    if len(languages) < FEWEST:
        return f"Nothing is said across languages: that needs {FEWEST} of them, and a verdict needs {ENOUGH}."
    families = languages.loc[languages["family"] != "", "family"].value_counts()
    related = f", {families.iloc[0]} of them {families.index[0]}" if len(families) and families.iloc[0] > 1 else ""
    unknown = len(languages) - families.sum()
    return (
        f"These are only {len(languages)} languages{related}, and no random sample of the world's. Related languages "
        "and translated texts are alike, so the intervals across languages are too narrow. Treebanks also differ in "
        "genre and annotation, and languages in how much of them the model was trained on."
        + (f" {counted(unknown, 'treebank')} of unknown language count as one language each." if unknown else "")
    )


def shared_heads(view: AtlasView, model: str) -> Iterator[str]:
    yield from _recurring_heads(view.of("shared_heads", model))
    for measure in MAIN:
        rows = view.of("shared_heads", model, measure)
        tested = rows[rows["verdict"] != Verdict.NONE]
        clear = tested[tested["verdict"] == Verdict.ABOVE].sort_values("value", ascending=False, kind="stable")
        named = [
            f"For {r.work}, head {r.head} gains {estimate(r.value, r.low, r.high, form=signed)} points on average, "
            f"and is the best head in {r.best_in} of {r.languages} languages."
            for r in clear[:_NAMED].itertuples()
        ]
        if len(tested):
            does = MAIN[measure].shared.format(clear=len(clear), tested=tested["tested"].iloc[0])
            opening = (
                f"one and the same head {does}"
                if len(clear)
                else f"no one head is clearly best for {MAIN[measure].topic}"
            )
            yield " ".join([f"on average over the languages, {opening}.", *named])
    if len(pairs := view.of("head_overlap", model)):
        languages, correlation = {*pairs["first_language"], *pairs["second_language"]}, pairs["correlation"]
        span = f", from {between(correlation.min(), correlation.max(), 2)}" if len(pairs) > 1 else ""
        yield (
            f"two of the {len(languages)} languages share on average {fixed(pairs['shared'].mean())} of the "
            f"{STRONGEST} heads that carry most of their agreement, where chance would give "
            f"{fixed(pairs['by_chance'].mean())}. "
            f"The effects of all heads correlate at r = {fixed(correlation.mean(), 2)} on average{span}."
        )


def overlap_matrix(view: AtlasView, model: str) -> dict[str, dict[str, Any]]:
    """By two languages, their row of `head_overlap`. Empty if there are too many to show."""
    matrix: dict[str, dict[str, Any]] = {}
    for row in view.of("head_overlap", model).itertuples():
        matrix.setdefault(row.first_language, {})[row.second_language] = row
        matrix.setdefault(row.second_language, {})[row.first_language] = row
    return matrix if len(matrix) <= _MOST_IN_MATRIX else {}


def shared_layers(view: AtlasView, model: str) -> Iterator[str]:
    for row in _layers(view, model):
        said = "No layer stands out in two languages."
        if row.in_layer > 1:
            ties = f", and as often for {layer_list(map(int, row.as_often.split()))}" if row.as_often else ""
            said = f"{MAIN[row.measure].layer.format(row.layer)} That holds in {row.in_layer} of {row.languages} "
            said += f"languages{ties}."
        if row.lowest < row.highest:
            said += f" Over all of them it runs from layer {row.lowest} to {row.highest}."
        depth = estimate(row.depth, row.low, row.high, 0, percent)
        yield f"{MEASURES[row.measure].label}: {said} On average it is at {depth} of the model's depth."


def factors(view: AtlasView, model: str) -> Iterator[str]:
    rows = view.of("factors", model)
    if len(tested := rows[rows["verdict"] != Verdict.NONE]):
        clear = [_follows(row) for row in tested[tested["verdict"].isin(CLEAR)].itertuples()]
        yield (
            f"the gains over the baseline clearly follow word order, family or the tokenizer's splitting in "
            f"{len(clear) or 'none'} of {counted(len(tested), 'test')}. "
            + (" ".join(clear) or "With so few languages, that does not show that there is no such link.")
        )


def factor_value(row: Any) -> str:
    if isnan(row.value):
        return "–"
    if row.factor == "family":
        return estimate(row.value, row.low, row.high, form=signed)
    return "ρ = " + estimate(row.value, row.low, row.high, 2)


def _recurring_heads(rows: pd.DataFrame) -> Iterator[str]:
    """A count, and no test."""
    recurring = rows[2 * rows["best_in"] > rows["languages"]].sort_values("best_in", ascending=False, kind="stable")
    named = [
        f"{head} for {listing(f'{row.work} ({row.best_in} of {row.languages})' for row in its.itertuples())}"
        for head, its in recurring.groupby("head", sort=False)
    ]
    if named:
        more = f"; and {len(named) - _MOST_RECURRING} more" if len(named) > _MOST_RECURRING else ""
        yield (
            "one and the same head does best in most of the languages that were tested: "
            f"{'; '.join(named[:_MOST_RECURRING])}{more}."
        )


def _follows(row: Any) -> str:
    gain, is_above = f"The gain in {MAIN[row.measure].topic}", row.verdict == Verdict.ABOVE
    if row.factor == "family":
        return f"{gain} is {'higher' if is_above else 'lower'} in {row.family} languages: {factor_value(row)} points."
    return f"{gain} {'rises' if is_above else 'falls'} with {FACTORS[row.factor]}: {factor_value(row)}."


def _answered(view: AtlasView, model: str, measure: str) -> pd.DataFrame:
    scores = view.of("atlas", model, measure)
    return scores[~scores["answer_verdict"].isin(["", Verdict.NONE])]


def _counts(view: AtlasView, model: str) -> str:
    parts, limits, untested = list[str](), list[str](), list[str]()
    for measure, question in MAIN.items():
        if len(tested := _answered(view, model, measure)):
            yes = tested.loc[tested["answer_verdict"] == Verdict.ABOVE, "answer"]
            total = f"{len(tested):,}" if parts else counted(len(tested), "treebank")
            parts.append(f"{question.claim} on {len(yes):,} of {total}")
            if limited := [f"“{text}” on {n:,}" for text, n in yes[yes != "Yes"].value_counts().items()]:
                limits.append(f"For {question.topic}, the answer is {listing(limited)} of those.")
        else:
            untested.append(question.topic)
    if not parts:
        return f"No treebank gives a verdict on {model}."
    gaps = [f"No treebank gives a verdict on {listing(untested)}."] if untested else []
    return " ".join([f"{model} {listing(parts)}.", *limits, *gaps])


def _layers(view: AtlasView, model: str) -> list[Any]:
    return list(view.of("shared_layers", model).itertuples())

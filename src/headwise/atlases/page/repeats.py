"""What one model's languages share, in sentences. Their sections are those of the model's page."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import pandas as pd

from headwise.atlases.across import ENOUGH, FEWEST, FEWEST_SENTENCES
from headwise.atlases.page.view import AtlasView
from headwise.atlases.questions import MAIN, SPLITTING
from headwise.report.findings import Finding
from headwise.report.relations import gloss
from headwise.report.wording import counted, estimate, fixed, layer_list, listing, signed
from headwise.stats.head_overlap import STRONGEST
from headwise.stats.verdicts import CLEAR, Verdict

FACTORS = {"objects_first": "Objects before the verb", SPLITTING: "Pieces per word"}
_WHERE_MORE = {
    "objects_first": "in languages that more often put the object before the verb",
    SPLITTING: "in languages whose words the tokenizer splits into more pieces",
}
_MOST_RECURRING, _MOST_IN_MATRIX, _LAYERS_IN_OPENING = 3, 24, 2
HOW = (
    f"Each language counts once, with the mean of its treebanks. A score on fewer than {FEWEST_SENTENCES} sentences is "
    f"left out. Intervals across languages are 95%, and a verdict needs {ENOUGH} languages."
)


def findings(view: AtlasView, model: str) -> list[Finding]:
    return [*shared_heads(view, model), *_overlap(view, model), *shared_layers(view, model), *_factors(view, model)]


def n_languages(view: AtlasView, model: str) -> int:
    return view.of("languages", model)["language"].nunique()


def caution(view: AtlasView, model: str) -> str:
    languages = view.of("languages", model).drop_duplicates("language")
    if len(languages) < FEWEST:
        return f"Shared layers and heads are reported from {FEWEST} languages on, and are tested from {ENOUGH} on."
    families = languages.loc[languages["family"] != "", "family"].value_counts()
    related = f", {families.iloc[0]} of them {families.index[0]}" if len(families) and families.iloc[0] > 1 else ""
    text = (
        f"These are only {len(languages)} languages{related}. Related languages and translated texts resemble each "
        "other, so the results across languages are less certain than they look."
    )
    if unknown := len(languages) - families.sum():
        text += f" Each treebank of unknown language ({unknown:,} here) counts as a language of its own."
    return text


def shared_heads(view: AtlasView, model: str) -> Iterator[Finding]:
    is_said = False
    for measure, question in MAIN.items():
        rows = view.of("shared_heads", model, measure)
        if not len(tested := rows[rows["verdict"] != Verdict.NONE]):
            continue
        clear = tested[tested["verdict"] == Verdict.ABOVE].sort_values(["best_in", "value"], ascending=False)
        if len(clear):
            does = question.shared.format(clear=len(clear), tested=counted(tested["tested"].iloc[0], "relation"))
            best = next(clear.itertuples())
            text = (
                f"A single head {does}. For {named(best.work)}, head {best.head} is the best head in {best.best_in} of "
                f"{best.languages} languages."
            )
        else:
            text = f"No single head is clearly the best across languages in the test of {question.topic}."
        # The overlap of the strongest heads says the same more fully.
        yield Finding(text, "heads", minor=question.compares_heads)
        is_said = is_said or not question.compares_heads
    if recurring := _recurring_heads(view.of("shared_heads", model)):
        yield Finding(recurring, "heads", minor=is_said)


def overlap_matrix(view: AtlasView, model: str) -> dict[str, dict[str, Any]]:
    """By two languages, their row of `head_overlap`. Empty if there are too many to show."""
    matrix: dict[str, dict[str, Any]] = {}
    for row in view.of("head_overlap", model).itertuples():
        matrix.setdefault(row.first_language, {})[row.second_language] = row
        matrix.setdefault(row.second_language, {})[row.first_language] = row
    return matrix if len(matrix) <= _MOST_IN_MATRIX else {}


def shared_layers(view: AtlasView, model: str) -> Iterator[Finding]:
    said, unshared = [], []
    for row in view.of("shared_layers", model).itertuples():
        question = MAIN[row.measure]
        if row.in_layer > 1:
            ties = f", and as often in {layer_list(map(int, row.as_often.split()))}" if row.as_often else ""
            said.append(f"{question.layer.format(row.layer)} ({row.in_layer} of {row.languages} languages){ties}.")
        else:
            unshared.append(question.topic)
    if said:
        yield Finding(" ".join(said[:_LAYERS_IN_OPENING]), "layers")
    yield from (Finding(text, "layers", minor=True) for text in said[_LAYERS_IN_OPENING:])
    if unshared:
        yield Finding(f"No two languages have the same best layer for {listing(unshared)}.", "layers", minor=bool(said))


def named(work: str) -> str:
    return f"{work} ({gloss(work)})" if gloss(work) else work


def factor_value(row: Any) -> str:
    if isnan(row.value):
        return "–"
    if row.factor == "family":
        return estimate(row.value, row.low, row.high, form=signed) + " points"
    return "ρ = " + estimate(row.value, row.low, row.high, 2)


def _overlap(view: AtlasView, model: str) -> Iterator[Finding]:
    if len(pairs := view.of("head_overlap", model)):
        share = "On average, two languages share" if len(pairs) > 1 else "The two languages share"
        yield Finding(
            f"{share} {fixed(pairs['shared'].mean())} of the heads that matter most for agreement (at most "
            f"{STRONGEST} in each language), where random heads of the same layers would share "
            f"{fixed(pairs['by_chance'].mean())}.",
            "overlap",
        )


def _factors(view: AtlasView, model: str) -> Iterator[Finding]:
    rows = view.of("factors", model)
    if not len(tested := rows[rows["verdict"] != Verdict.NONE]):
        return
    clear = tested[tested["verdict"].isin(CLEAR)]
    for number, (key, its) in enumerate(clear.groupby(["factor", "family", "verdict"], sort=False)):
        factor, family, verdict = key
        where = f"in {family} languages than in the others" if family else _WHERE_MORE[factor]
        size, topics = "larger" if verdict == Verdict.ABOVE else "smaller", [MAIN[m].topic for m in its["measure"]]
        text = f"The gain over the baseline in {listing(topics)} is clearly {size} {where}."
        yield Finding(text, "factors", minor=number > 0)
    if not len(clear):
        yield Finding(
            "The gains over the baselines show no clear link to word order, language family or the splitting of words "
            "into pieces. With so few languages, a real link could be missed.",
            "factors",
        )


def _recurring_heads(rows: pd.DataFrame) -> str:
    """A count, and no test."""
    recurring = rows[2 * rows["best_in"] > rows["languages"]].sort_values("best_in", ascending=False, kind="stable")
    heads = [f"{row.head} for {named(row.work)}" for row in recurring[:_MOST_RECURRING].itertuples()]
    if len(recurring) > len(heads):
        heads.append("others")
    return f"Most of the languages have the same best head: {listing(heads)}." if heads else ""

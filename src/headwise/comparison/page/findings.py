"""What the tables of `headwise compare` say, in sentences."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from headwise.report.findings import Finding
from headwise.report.wording import listing
from headwise.runs.comparison_view import MOST_OF_A_KIND, PAIR, ComparedRuns
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import CLEAR, Verdict


def findings_on_runs(compared: ComparedRuns) -> list[Finding]:
    scores = [Finding(text, "scores") for headline in compared.leading if (text := _score(compared, *headline))]
    of_study = compared.study.module("page.comparison").findings(compared) if compared.comparison.has_page else ()
    if compared.study_answers:
        return [*of_study, *(replace(finding, minor=True) for finding in [*scores, *_curves(compared)])]
    answer = scores[:1] or [Finding("No two runs have a score in common, so there is nothing to compare.", "scores")]
    return [*answer, *_by_relation(compared), *of_study, *scores[1:], *_curves(compared)]


def _score(compared: ComparedRuns, part: str, metric: str) -> str:
    """Empty if fewer than two runs have it."""
    values = compared.all_of("headlines", part, metric).dropna(subset="value").set_index("run")["value"]
    paired, subject = compared.all_of("differences", part, metric), compared.subject(part, metric)
    if len(values) < 2:
        return ""
    if len(paired) and not paired[["difference", "low", "high"]].to_numpy().any():
        if values.nunique() == 1:
            runs = "both runs" if len(values) == 2 else "every run"
            if len(values) < len(compared.runs):
                runs = "the runs that have this score"
            return f"{subject} is exactly the same in {runs}: {compared.amount(values.iloc[0], metric)}."
        return (
            f"{subject} {_range(compared, values, metric)}, but is exactly the same on the sentences that runs share."
        )
    tested = paired[paired["verdict"] != Verdict.NONE]
    if len(tested) and len(values) == 2:
        return f"{subject} {_two_runs(compared, tested.iloc[0], values, metric)}."
    if len(tested) > 1 and (verdict := _two_models(compared, tested)):
        return f"{subject} {verdict}."
    return f"{subject} {_range(compared, values, metric)}{_tests(paired, tested)}."


def _two_runs(compared: ComparedRuns, pair: pd.Series, values: pd.Series, metric: str) -> str:
    lower, higher = pair[PAIR] if pair["difference"] > 0 else pair[PAIR][::-1]
    is_clear = pair["verdict"] in CLEAR
    if pair["left_out"] or not {lower, higher} <= set(values.index):  # then their own scores were not what was tested
        by = compared.amount(abs(pair["difference"]), metric, difference=True)
        verdict = "a clear difference" if is_clear else "no clear difference"
        return f"is {by} higher for “{higher}” than for “{lower}” on the sentences that both have, which is {verdict}"
    high, low = (f"“{run}” ({compared.amount(values[run], metric)})" for run in (higher, lower))
    if is_clear:
        return f"is clearly higher for {high} than for {low}"
    return f"does not differ clearly between {high} and {low}"


def _two_models(compared: ComparedRuns, tested: pd.DataFrame) -> str:
    """Where every pair of runs sets the same two models against each other, as on several corpora. Otherwise empty."""
    model = compared.runs.set_index("run")["model"]
    sides = set(zip(tested["first_run"].map(model), tested["second_run"].map(model), strict=True))
    first, second = min(sides)
    if len(sides) > 1 or first == second:
        return ""
    wins, losses = (int((tested["verdict"] == verdict).sum()) for verdict in CLEAR)
    comparisons = f"{len(tested):,} comparisons on the same sentences"
    if not wins and not losses:
        return f"does not differ clearly between “{first}” and “{second}” in any of the {comparisons}"
    if losses > wins:
        first, second, wins, losses = second, first, losses, wins
    return (
        f"is clearly higher for “{second}” than for “{first}” in {wins:,} of {comparisons}, "
        f"and clearly lower in {losses or 'none'}"
    )


def _range(compared: ComparedRuns, values: pd.Series, metric: str) -> str:
    low, high = (compared.amount(value, metric) for value in (values.min(), values.max()))
    if low == high:
        return f"is {low} in every run"
    return f"ranges from {low} for “{values.idxmin()}” to {high} for “{values.idxmax()}”"


def _tests(paired: pd.DataFrame, tested: pd.DataFrame) -> str:
    """The rest of the sentence that gives the range."""
    if len(tested):
        clear = int(tested["verdict"].isin(CLEAR).sum())
        if len(tested) == 1:
            first, second = tested[PAIR].iloc[0]
            verdict = "clear" if clear else "not clear"
            return f"; only “{first}” and “{second}” could be tested, and their difference is {verdict}"
        if not clear:
            return ", but no two runs differ clearly"
        verb = "differs" if clear == 1 else "differ"
        return f", and {clear:,} of the {len(tested):,} pairs of runs that were tested {verb} clearly"
    if paired.empty:
        return ", but the runs were scored on different sentences, so the difference cannot be tested"
    if paired["sentences"].isna().any():  # the page opens with what such an old result cannot show
        return ""
    if (paired["sentences"] < ENOUGH_SENTENCES).all():
        return ", but the runs share too few sentences to test a difference"
    return ", but the scores vary too little between sentences to test a difference"


def _by_relation(compared: ComparedRuns) -> Iterator[Finding]:
    table = compared.tables["differences"]
    tested = table[(table["part"] != "all") & (table["verdict"] != Verdict.NONE)]
    if not compared.comparison.by_relation or len(tested[PAIR].drop_duplicates()) != 1:
        return
    first, second = tested[PAIR].iloc[0]
    higher, lower = (list(tested.loc[tested["verdict"] == verdict, "part"]) for verdict in CLEAR)
    if not higher and not lower:
        yield Finding("No single relation differs clearly between the two runs.", "scores")
        return
    if not higher:
        first, second, higher, lower = second, first, lower, higher
    text = f"“{second}” scores clearly higher than “{first}” on {_relations(higher)}"
    yield Finding(f"{text}, and clearly lower on {_relations(lower) if lower else 'none'}.", "scores")


def _relations(names: list[str]) -> str:
    """Without a count, which would stand in no table."""
    if len(names) == 1:
        return f"the relation {names[0]}"
    return f"the relations {listing(names if len(names) <= 8 else [*names[:6], 'others'], 8)}"


def _curves(compared: ComparedRuns) -> Iterator[Finding]:
    for part, metric in [] if compared.is_training else compared.leading[:1]:
        rows = compared.all_of("curves", part, metric).dropna(subset="value")
        for series, curve in list(rows.groupby("series", sort=False))[:MOST_OF_A_KIND]:
            start, end, peak = (
                f"{compared.amount(curve['value'][at], metric)} at {curve['revision'][at]}"
                for at in (curve.index[0], curve.index[-1], curve["value"].idxmax())
            )
            text = f"{compared.subject(part, metric)} of “{series}” goes from {start} to {end}."
            if len(curve) > 1:
                yield Finding(text if peak in (start, end) else f"{text} It is highest with {peak}.", "scores")

"""What the tables of `headwise compare` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import between, counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.runs.comparison_view import MOST_OF_A_KIND, ComparedRuns
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import CLEAR, Verdict


def findings(record: Record) -> list[str]:
    compared = ComparedRuns(record)
    of_study = compared.study.module("page.comparison").findings(compared) if compared.comparison.has_page else ()
    sentences = [*_differences(compared), *of_study, *_range(compared), *_curves(compared)]
    return sentences or ["The runs have no score to compare."]


def _range(compared: ComparedRuns) -> Iterator[str]:
    table = compared.tables["headlines"]
    for part, metric in compared.main[:MOST_OF_A_KIND]:
        rows = table[(table["part"] == part) & (table["metric"] == metric)].dropna(subset="value")
        if len(rows) > 1 and rows["value"].nunique() == 1:
            value = fixed(rows["value"].iloc[0], compared.digits(metric))
            yield f"{compared.title(part, metric)} is {value} in each of {counted(len(rows), 'run')}."
        elif len(rows) > 1:
            low, high = (
                f"{fixed(r['value'], compared.digits(metric))} ({r['run']})"
                for _, r in rows.sort_values("value").iloc[[0, -1]].iterrows()
            )
            yield f"{compared.title(part, metric)} runs from {low} to {high}."


def _differences(compared: ComparedRuns) -> Iterator[str]:
    table = compared.tables["differences"]
    if not len(table):
        yield "No two runs share enough of their sentences, so no difference between them can be tested."
    else:
        table = table.dropna(subset="sentences")  # without their number, nothing can be said of a difference
        paired = [headline for headline in compared.main if headline in compared.metrics_of(table)]
        for part, metric in [both for both in paired if not compared.study.metric(both[1]).minor][:MOST_OF_A_KIND]:
            rows = table[(table["part"] == part) & (table["metric"] == metric)]
            yield _difference(compared, rows, compared.title(part, metric), compared.digits(metric))
        if compared.comparison.by_relation:
            yield from _by_relation(table[(table["part"] != "all") & (table["verdict"] != Verdict.NONE)])


def _difference(compared: ComparedRuns, rows: pd.DataFrame, name: str, digits: int) -> str:
    widest, model = rows.loc[rows["difference"].abs().idxmax()], compared.runs.set_index("run")["model"]
    size = estimate(widest["difference"], widest["low"], widest["high"], digits, signed)
    text, tested = (
        f"{widest['second_run']} minus {widest['first_run']} is {size}",
        rows[rows["verdict"] != Verdict.NONE],
    )
    if not rows[["difference", "low", "high"]].to_numpy().any():
        return f"{name} is exactly the same in the runs, on the sentences that they share."
    if not len(tested):
        lack = "on too few sentences" if (rows["sentences"] < ENOUGH_SENTENCES).all() else "with too little variation"
        return f"{name} is paired {lack} for a verdict. The widest difference: {text}."
    if len(rows) == 1:
        verdict = "a clear difference" if widest["verdict"] in CLEAR else "no clear difference"
        return f"{name}, on the same sentences: {text}, which is {verdict}."
    sides = set(zip(rows["first_run"].map(model), rows["second_run"].map(model), strict=True))
    higher, lower = ((tested["verdict"] == verdict).sum() for verdict in CLEAR)
    if len(sides) == 1 and len(set(side := sides.pop())) == 2:
        span = between(rows["difference"].min(), rows["difference"].max(), digits)
        return (
            f"{name}, on the same sentences: {side[1]} is clearly above {side[0]} in {higher} of {len(rows)} "
            f"pairs of runs, and clearly below in {lower}. The differences run from {span}."
        )
    return (
        f"{name} differs clearly in {higher + lower} of {len(rows)} pairs of runs on the same sentences. The widest: "
        f"{text}."
    )


def _by_relation(tested: pd.DataFrame) -> Iterator[str]:
    if len(pairs := tested[["first_run", "second_run"]].drop_duplicates()) == 1:
        higher, lower = (listing(tested.loc[tested["verdict"] == verdict, "part"], 8) for verdict in CLEAR)
        opening = f"Of {counted(len(tested), 'relation')} tested"
        if higher or lower:
            yield (
                f"{opening}, {pairs['second_run'].iloc[0]} is clearly higher for {higher or 'none'}, "
                f"and clearly lower for {lower or 'none'}."
            )
        else:
            yield f"{opening}, none differs clearly on its own."


def _curves(compared: ComparedRuns) -> Iterator[str]:
    curves = compared.tables["curves"].dropna(subset="value")
    for part, metric in compared.metrics_of(curves)[:1]:
        rows = curves[(curves["part"] == part) & (curves["metric"] == metric)]
        for series, curve in list(rows.groupby("series", sort=False))[:MOST_OF_A_KIND]:
            start, end, peak = (
                f"{fixed(curve['value'][at], compared.digits(metric))} at {curve['revision'][at]}"
                for at in (curve.index[0], curve.index[-1], curve["value"].idxmax())
            )
            run = compared.runs[compared.runs["series"] == series].iloc[0]
            subject = series if run["model"] in series.split(" · ") else f"{run['model']} ({series})"
            text = f"{compared.title(part, metric)}, over the training of {subject}: from {start} to {end}"
            yield text + ("." if peak in (start, end) else f", with a peak of {peak}.")

"""What the tables of `headwise compare` say, in sentences."""

from collections.abc import Iterator

from headwise.report.wording import between, estimate, fixed, signed
from headwise.results.record import Record
from headwise.runs.compared import MOST_OF_A_KIND, ComparedRuns
from headwise.stats import ENOUGH_SENTENCES


def findings(record: Record) -> list[str]:
    compared = ComparedRuns(record)
    of_study = compared.study.module("page.comparison").findings(compared) if compared.comparison.has_page else ()
    sentences = [*_differences(compared), *of_study, *_range(compared), *_curves(compared)]
    return sentences or ["The runs have no score to compare."]


def _range(compared: ComparedRuns) -> Iterator[str]:
    table = compared.tables["headlines"]
    for part, metric in compared.main[:MOST_OF_A_KIND]:
        rows = table[(table["part"] == part) & (table["metric"] == metric)].dropna(subset="value")
        if len(rows) > 1:
            low, high = (
                f"{fixed(r['value'], compared.digits(metric))} ({r['run']})"
                for _, r in rows.sort_values("value").iloc[[0, -1]].iterrows()
            )
            yield f"{compared.title(part, metric)} runs from {low} to {high}."


def _differences(compared: ComparedRuns) -> Iterator[str]:
    table = compared.tables["differences"]
    if not len(table):
        yield "No two runs share nine tenths of their sentences, so no difference between them can be tested."
        return
    metrics = [metric for metric in compared.main if metric in compared.metrics_of(table)]
    metrics = [metric for metric in metrics if not compared.study.metric(metric[1]).minor]
    table = table.assign(clear=((table["low"] > 0) | (table["high"] < 0)) & (table["count"] >= ENOUGH_SENTENCES))
    model = compared.runs.set_index("run")["model"]
    for part, metric in metrics[:MOST_OF_A_KIND]:
        rows, name = table[(table["part"] == part) & (table["metric"] == metric)], compared.title(part, metric)
        widest = rows.loc[rows["difference"].abs().idxmax()]
        size = estimate(widest["difference"], widest["low"], widest["high"], compared.digits(metric), signed)
        text = f"{widest['second_run']} less {widest['first_run']} is {size}"
        sides = set(zip(rows["first_run"].map(model), rows["second_run"].map(model), strict=True))
        if len(rows) == 1:
            verdict = "a clear difference" if widest["clear"] else "no clear difference"
            verdict = verdict if widest["count"] >= ENOUGH_SENTENCES else "on too few sentences for a verdict"
            yield f"{name}, on the same sentences: {text}, which is {verdict}."
        elif (rows["count"] < ENOUGH_SENTENCES).all():
            yield f"{name} is paired on too few sentences for a verdict. The widest difference: {text}."
        elif len(sides) == 1 and len(set(side := sides.pop())) == 2:
            higher, lower = ((rows["clear"] & (way * rows["difference"] > 0)).sum() for way in (1, -1))
            span = between(rows["difference"].min(), rows["difference"].max(), compared.digits(metric))
            yield (
                f"{name}, on the same sentences: {side[1]} is clearly above {side[0]} in {higher} of {len(rows)} "
                f"pairs of runs, and clearly below in {lower}. The differences run from {span}."
            )
        else:
            yield (
                f"{name} differs clearly in {rows['clear'].sum()} of {len(rows)} pairs of runs on the same sentences. "
                f"The widest: {text}."
            )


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

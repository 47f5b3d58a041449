"""What the tables of `headwise compare` say, in sentences."""

from collections.abc import Iterator

from headwise.report.compare.shown import Shown, digits, title
from headwise.report.wording import between, counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats.bootstrap import ENOUGH_SENTENCES

_MOST_OF_A_KIND = 3


def findings(record: Record) -> list[str]:
    shown = Shown(record)
    topics = {
        "heads": (_baseline, _range, _differences, _agreement, _depths, _shared, _curves),
        "layers": (_order, _differences, _curves),
    }
    found = [text for topic in topics.get(shown.study, (_range, _differences, _curves)) for text in topic(shown)]
    return found or ["The runs have no score to compare."]


def _range(shown: Shown) -> Iterator[str]:
    table = shown.tables["headlines"]
    for part, metric in shown.main[:_MOST_OF_A_KIND]:
        rows = table[(table["part"] == part) & (table["metric"] == metric)].dropna(subset="value")
        if len(rows) > 1:
            low, high = (
                f"{fixed(r['value'], digits(metric))} ({r['run']})"
                for _, r in rows.sort_values("value").iloc[[0, -1]].iterrows()
            )
            yield f"{title(part, metric)} runs from {low} to {high}."


def _differences(shown: Shown) -> Iterator[str]:
    table = shown.tables["differences"]
    if not len(table):
        yield "No two runs share nine tenths of their sentences, so no difference between them can be tested."
        return
    metrics = [metric for metric in shown.main if metric in shown.metrics_of(table)]
    metrics = [metric for metric in metrics if metric[1] != "f1_first"]
    table = table.assign(clear=((table["low"] > 0) | (table["high"] < 0)) & (table["count"] >= ENOUGH_SENTENCES))
    model = shown.runs.set_index("run")["model"]
    for part, metric in metrics[:_MOST_OF_A_KIND]:
        rows, name = table[(table["part"] == part) & (table["metric"] == metric)], title(part, metric)
        widest = rows.loc[rows["difference"].abs().idxmax()]
        size = estimate(widest["difference"], widest["low"], widest["high"], digits(metric), signed)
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
            span = between(rows["difference"].min(), rows["difference"].max(), digits(metric))
            yield (
                f"{name}, on the same sentences: {side[1]} is clearly above {side[0]} in {higher} of {len(rows)} "
                f"pairs of runs, and clearly below in {lower}. The differences run from {span}."
            )
        else:
            yield (
                f"{name} differs clearly in {rows['clear'].sum()} of {len(rows)} pairs of runs on the same sentences. "
                f"The widest: {text}."
            )


def _baseline(shown: Shown) -> Iterator[str]:
    gains = shown.tables["gains"]
    by_relation = (gains["low"] > 0).groupby(gains["relation"], sort=False).agg(["size", "sum"])
    common = by_relation[2 * by_relation["size"] > len(shown.runs)]
    always, never = common.index[common["sum"] == common["size"]], common.index[common["sum"] == 0]
    every = "every run" if (common["size"][always] == len(shown.runs)).all() else "every run that has the relation"
    if len(common):
        yield (
            f"Of the {counted(len(common), 'relation')} that most runs have, a single head clearly beats the offset "
            f"baseline in {every} for {listing(always, 8) or 'none'}"
            + (f", and in no run for {listing(never, 8)}." if len(never) else ".")
        )


def _agreement(shown: Shown) -> Iterator[str]:
    table = shown.tables["correlations"]
    corpus = shown.runs.set_index("run")["corpus_number"]
    for apart, rows in table.groupby(table["first_run"].map(corpus) != table["second_run"].map(corpus)):
        accuracy, gain = (rows[rows["metric"] == metric] for metric in ("held_out_accuracy", "gain"))
        where = "different corpora" if apart else "the same corpus"
        if len(accuracy) == len(gain) == 1:
            r, s = (estimate(x.correlation, x.low, x.high, 0) for x in rows.itertuples())
            yield (
                f"Over {accuracy['count'].iloc[0]} relations, the accuracies of the two runs on {where} correlate at "
                f"Pearson {r}, and their gains at {s}."
            )
        elif len(accuracy) and len(gain):
            r, s = (fixed(own["correlation"].median(), 0) for own in (accuracy, gain))
            yield (
                f"Between runs on {where}, the relations' accuracies correlate at a median Pearson of {r}, "
                f"and their gains at {s}."
            )


def _depths(shown: Shown) -> Iterator[str]:
    depths = shown.tables["depths"].dropna().merge(shown.runs, on="run").groupby("model", sort=False)["depth"].median()
    if len(depths):
        places = listing(f"{depth:.0f}% in {model}" for model, depth in depths.items())
        yield f"The heads that beat the baseline lie at a median relative depth of {places}."


def _shared(shown: Shown) -> Iterator[str]:
    for model, rows in list(shown.tables["shared_heads"].groupby("model", sort=False))[:_MOST_OF_A_KIND]:
        text = (
            f"In {model}, a relation's best head on the other corpora is also a corpus's own best in "
            f"{rows['same_head'].sum()} of {len(rows)} cases. Its mean gain is {signed(rows['gain'].mean())}, "
            f"against the own head's {signed(rows['own_gain'].mean())}."
        )
        alike, unlike = (fixed(rows[name].mean(), 0) for name in ("map_correlation", "other_map_correlation"))
        yield f"{text} A relation's maps correlate at {alike} across corpora, and with other relations' at {unlike}."


def _order(shown: Shown) -> Iterator[str]:
    order, agreement = shown.tables["task_order"], shown.tables["correlations"]["correlation"]
    for run, rows in list(order[order["reliable"]].groupby("run", sort=False))[:_MOST_OF_A_KIND]:
        tasks = listing((f"{r.task} ({r.depth:.0f}%)" for r in rows.sort_values("depth").itertuples()), 8)
        yield f"By relative depth, {run} solves {tasks}."
    if len(agreement):
        median = "a median " * (len(agreement) > 1)
        yield f"The runs' orders of the tasks agree at {median}Spearman {fixed(agreement.median(), 0)}."
    if unreliable := (~order["reliable"]).sum():
        yield f"No depth can be given in {unreliable} of {len(order)} cases, and those are left out of the order."


def _curves(shown: Shown) -> Iterator[str]:
    curves = shown.tables["curves"].dropna(subset="value")
    for part, metric in shown.metrics_of(curves)[:1]:
        rows = curves[(curves["part"] == part) & (curves["metric"] == metric)]
        for series, own in list(rows.groupby("series", sort=False))[:_MOST_OF_A_KIND]:
            start, end, peak = (
                f"{fixed(own['value'][at], digits(metric))} at {own['revision'][at]}"
                for at in (own.index[0], own.index[-1], own["value"].idxmax())
            )
            run = shown.runs[shown.runs["series"] == series].iloc[0]
            subject = series if run["model"] in series.split(" · ") else f"{run['model']} ({series})"
            text = f"{title(part, metric)}, over the training of {subject}: from {start} to {end}"
            yield text + ("." if peak in (start, end) else f", with a peak of {peak}.")

"""What the page of `compare` adds for results of `heads`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.page import Content
from headwise.report.wording import counted, estimate, fixed, listing, signed
from headwise.runs.compared import MOST_OF_A_KIND, ComparedRuns
from headwise.studies.heads.page.comparison_charts import figures


def content(compared: ComparedRuns) -> Content:
    by_run = compared.tables["gains"].groupby("run", sort=False)
    runs = [(run, gains[["relation", "held_out_accuracy", "gain"]].round(3).values.tolist()) for run, gains in by_run]
    return Content(
        figures(compared), {}, {"runs": runs, "pair": [0, 1]}, Path(__file__).with_name("comparison.html.j2")
    )


def findings(compared: ComparedRuns) -> list[str]:
    return [*_baseline(compared), *_agreement(compared), *_depths(compared), *_shared(compared)]


def _baseline(compared: ComparedRuns) -> Iterator[str]:
    gains = compared.tables["gains"]
    by_relation = (gains["low"] > 0).groupby(gains["relation"], sort=False).agg(["size", "sum"])
    common = by_relation[2 * by_relation["size"] > len(compared.runs)]
    always, never = common.index[common["sum"] == common["size"]], common.index[common["sum"] == 0]
    every = "every run" if (common["size"][always] == len(compared.runs)).all() else "every run that has the relation"
    if len(common):
        yield (
            f"Of the {counted(len(common), 'relation')} that most runs have, a single head clearly beats the offset "
            f"baseline in {every} for {listing(always, 8) or 'none'}"
            + (f", and in no run for {listing(never, 8)}." if len(never) else ".")
        )


def _agreement(compared: ComparedRuns) -> Iterator[str]:
    table = compared.tables["correlations"]
    corpus = compared.runs.set_index("run")["corpus_number"]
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
            r, s = (fixed(of_metric["correlation"].median(), 0) for of_metric in (accuracy, gain))
            yield (
                f"Between runs on {where}, the relations' accuracies correlate at a median Pearson of {r}, "
                f"and their gains at {s}."
            )


def _depths(compared: ComparedRuns) -> Iterator[str]:
    depths = (
        compared.tables["depths"].dropna().merge(compared.runs, on="run").groupby("model", sort=False)["depth"].median()
    )
    if len(depths):
        places = listing(f"{depth:.0f}% in {model}" for model, depth in depths.items())
        yield f"The heads that beat the baseline lie at a median relative depth of {places}."


def _shared(compared: ComparedRuns) -> Iterator[str]:
    for model, rows in list(compared.tables["shared_heads"].groupby("model", sort=False))[:MOST_OF_A_KIND]:
        text = (
            f"In {model}, a relation's best head on the other corpora is also a corpus's own best in "
            f"{rows['same_head'].sum()} of {len(rows)} cases. Its mean gain is {signed(rows['gain'].mean())}, "
            f"against the own head's {signed(rows['own_gain'].mean())}."
        )
        alike, unlike = (fixed(rows[name].mean(), 0) for name in ("map_correlation", "other_map_correlation"))
        yield f"{text} A relation's maps correlate at {alike} across corpora, and with other relations' at {unlike}."

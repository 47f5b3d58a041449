"""What the page of `compare` adds for results of `heads`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.page import Content
from headwise.report.wording import between, counted, estimate, fixed, listing, signed
from headwise.runs.comparison_view import MOST_OF_A_KIND, PAIR, ComparedRuns
from headwise.stats.verdicts import CLEAR, Verdict


def content(compared: ComparedRuns) -> Content:
    from headwise.studies.heads.page.change_charts import change_figures
    from headwise.studies.heads.page.comparison_charts import figures, left_out

    corpus = compared.runs.set_index("run")["corpus_number"]
    columns = ["relation", "held_out_accuracy", "gain"]
    runs = [
        {"name": name, "corpus": int(corpus[name]), "scores": gains[columns].values.tolist()}
        for name, gains in compared.tables["gains"].groupby("run", sort=False)
    ]
    numbers = {run["name"]: number for number, run in enumerate(runs)}
    paired = compared.tables["differences"][PAIR].drop_duplicates().map(numbers.get).dropna()
    return Content(
        figures(compared) | change_figures(compared),
        {"left_out": left_out(compared)},
        {"runs": runs, "paired": paired.values.tolist()},
        Path(__file__).with_name("comparison.html.j2"),
    )


def findings(compared: ComparedRuns) -> list[str]:
    return [*_changed(compared), *_baseline(compared), *_agreement(compared), *_depths(compared), *_shared(compared)]


def _baseline(compared: ComparedRuns) -> Iterator[str]:
    gains = compared.tables["gains"].query("verdict != 'none'")
    by_relation = (gains["verdict"] == Verdict.ABOVE).groupby(gains["relation"], sort=False).agg(["size", "sum"])
    common = by_relation[2 * by_relation["size"] > len(compared.runs)]
    always, never = common.index[common["sum"] == common["size"]], common.index[common["sum"] == 0]
    every = "every run" if (common["size"][always] == len(compared.runs)).all() else "every run that can test it"
    if len(common):
        yield (
            f"Of the {counted(len(common), 'relation')} that most runs can test, a single head clearly beats the "
            "offset "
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
            r, s = (estimate(x.correlation / 100, x.low / 100, x.high / 100, 2) for x in rows.itertuples())
            yield (
                f"Over {accuracy['count'].iloc[0]} relations, the accuracies of the two runs on {where} correlate at "
                f"r = {r}, and their gains at r = {s}."
            )
        elif len(accuracy) and len(gain):
            r, s = (fixed(of_metric["correlation"].median() / 100, 2) for of_metric in (accuracy, gain))
            yield (
                f"Between runs on {where}, the relations' accuracies correlate at a median r = {r}, "
                f"and their gains at r = {s}."
            )


def _depths(compared: ComparedRuns) -> Iterator[str]:
    depths = compared.tables["depths"].dropna()
    if len(depths):
        places = listing(
            (f"{row.depth:.0f}% ({between(row.low, row.high, 0)}) in {row.run}" for row in depths.itertuples()), 4
        )
        yield f"As a share of the model's layers, the median depth of the heads that beat the offset is {places}."


def _changed(compared: ComparedRuns) -> Iterator[str]:
    if "head_differences" not in compared.tables:
        return
    layers = dict(list(compared.tables["layer_differences"].groupby(PAIR)))
    for (first, second), rows in list(compared.tables["head_differences"].groupby(PAIR, sort=False))[:1]:
        if (rows["verdict"] == Verdict.NONE).all():
            continue
        clear, of_layers = rows[rows["verdict"].isin(CLEAR)], layers[first, second]
        changed, heads = (len(table.drop_duplicates(["layer", "head"])) for table in (clear, rows))
        text = (
            f"From {first} to {second}, {changed} of {counted(heads, 'head')} clearly changed in accuracy, on all "
            "arcs or on a relation."
        )
        if changed:
            top = clear.loc[clear["difference"].abs().idxmax()]
            where = "all arcs" if top["relation"] == "all" else top["relation"]
            size = estimate(top["difference"], top["low"], top["high"], form=signed)
            text += (
                f" The largest change is that of head {top['layer']}-{top['head']} on {where}, read "
                f"{top['direction']}: {size} points."
            )
        moved = of_layers.loc[of_layers["verdict"].isin(CLEAR), "layer"].nunique()
        yield (
            f"{text} The mean of a layer's heads clearly changed in {moved} of "
            f"{counted(of_layers['layer'].nunique(), 'layer')}."
        )


def _shared(compared: ComparedRuns) -> Iterator[str]:
    for model, rows in list(compared.tables["shared_heads"].groupby("model", sort=False))[:MOST_OF_A_KIND]:
        text = (
            f"In {model}, a relation's best head on the other corpora is also a corpus's own best in "
            f"{rows['same_head'].sum()} of {len(rows)} cases. Its mean gain is {signed(rows['gain'].mean())}, "
            f"against the own head's {signed(rows['own_gain'].mean())}."
        )
        alike, unlike = (fixed(rows[name].mean() / 100, 2) for name in ("map_correlation", "other_map_correlation"))
        yield (
            f"{text} A relation's maps correlate at r = {alike} across corpora, and with other relations' at r = "
            f"{unlike}."
        )

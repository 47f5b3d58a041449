"""What the tables of `headwise trees` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import counted, estimate, fixed, layer_list, listing, percent
from headwise.results.record import Record
from headwise.stats.verdicts import AGAINST, Verdict
from headwise.studies.trees.page.results import BASELINES, TreeResults

_AGAINST = AGAINST | {Verdict.NONE: "without a verdict, for too few sentences, against"}
_TESTS_NAMED = 3


def findings(record: Record) -> list[str]:
    results = TreeResults(record)
    tests = [test for test in results.tests if len(results.of(results.best, test, "uuas"))]
    named = tests[: _TESTS_NAMED if len(tests) <= _TESTS_NAMED else 1]
    return [
        *(_overview(results) if len(tests) > _TESTS_NAMED else ()),
        *(_recovered(results, test) for test in named),
        *_transfer(results),
        *(text for test in named for text in _further_measures(results, test)),
        *(text for test in named[:1] for topic in (_layers, _long_arcs, _ranks) for text in topic(results, test)),
    ]


def _layer(row: pd.Series) -> str:
    numbers = [int(number) for number in row["layers"].split()]
    return layer_list(numbers) + (" (each fold chose its own)" if len(numbers) > 1 else "")


def _percent(row: pd.Series) -> str:
    return estimate(row["value"], row["low"], row["high"], form=percent)


def _overview(results: TreeResults) -> Iterator[str]:
    uuas = results.best.query("metric == 'uuas'").sort_values("value", kind="stable")
    chain = results.baselines.query("metric == 'uuas' and baseline == 'chain'")
    worst, best = (f"{fixed(row['value'])}% on {row['test']}" for row in (uuas.iloc[0], uuas.iloc[-1]))
    yield (
        f"The share of arcs that the distances between words recover (UUAS) runs from {worst} to {best}. It is clearly "
        f"above the chain of neighbours in {(chain['gain_verdict'] == Verdict.ABOVE).sum()} of "
        f"{counted(len(chain), 'treebank')}."
    )


def _recovered(results: TreeResults, test: str) -> str:
    best, baselines = results.of(results.best, test, "uuas").iloc[0], results.of(results.baselines, test, "uuas")
    names = baselines["baseline"].map(BASELINES) + " (" + baselines["value"].map(fixed) + "%)"
    against = ", and ".join(f"{_AGAINST[key]} {listing(of)}" for key, of in names.groupby(baselines["gain_verdict"]))
    trained = f", with a probe trained on {best['train']}" if best["train"] != test else ""
    return (
        f"On {test}{trained}, the distances between words' states in {_layer(best)} recover {_percent(best)} of the "
        f"arcs (UUAS). That is {against}."
    )


def _further_measures(results: TreeResults, test: str) -> Iterator[str]:
    sentences = [] if results.distance_only else [_labelled(results, test)]
    for _, row in results.of(results.best, test, "spearman").iterrows():
        where = f"In {_layer(row)}" if sentences else f"On {test}, in {_layer(row)}"
        sentences.append(f"{where}, predicted and true distances correlate at {fixed(row['value'] / 100, 2)}.")
    if sentences:
        yield " ".join(sentences)


def _labelled(results: TreeResults, test: str) -> str:
    las, uas, root = (results.of(results.best, test, metric).iloc[0] for metric in ("las", "uas", "root"))
    return (
        f"Read as a parser on {test}, {_layer(las)} gives {_percent(las)} of the words their right governor and "
        f"relation (LAS), and {fixed(uas['value'])}% their governor (UAS). In {_layer(root)}, the depth probe finds "
        f"the root of {fixed(root['value'])}% of the sentences."
    )


def _transfer(results: TreeResults) -> Iterator[str]:
    tested = results.transfer[results.transfer["gain_verdict"] != Verdict.NONE]
    if len(tested):
        scores = tested["value"] + tested["gain"]
        yield (
            f"Trained on another of the treebanks, a probe is clearly above the chain of neighbours in "
            f"{(tested['gain_verdict'] == Verdict.ABOVE).sum()} of {counted(len(tested), 'combination')}, with a UUAS "
            f"from {fixed(scores.min())}% to {fixed(scores.max())}%."
        )


def _layers(results: TreeResults, test: str) -> Iterator[str]:
    curve = results.of(results.layers, test, "uuas")
    below, above = (curve.loc[curve["difference_verdict"] == x, "layer"] for x in (Verdict.BELOW, Verdict.ABOVE))
    if len(below) or len(above):
        yield (
            f"The best layer was chosen without the test sentences. On {test}, "
            + "; ".join(
                f"UUAS is clearly {way} in {layer_list(layers)}"
                for way, layers in (("lower", below), ("higher", above))
                if len(layers)
            )
            + "."
        )


def _long_arcs(results: TreeResults, test: str) -> Iterator[str]:
    arcs = results.arcs.query("by == 'length' and gain_verdict != 'none'")
    shares = arcs[arcs["test"] == test].set_index("group")["value"]
    if {"1", "7+"} <= set(shares.index):
        yield (
            f"On {test}, the trees have {fixed(shares['1'])}% of the arcs between neighbours, and "
            f"{fixed(shares['7+'])}% of those between words that are 7 or more apart."
        )


def _ranks(results: TreeResults, test: str) -> Iterator[str]:
    if results.ranks is not None and len(curve := results.of(results.ranks, test, "uuas")) > 1:
        scores = listing((f"{fixed(row.value)}% at {row.rank}" for row in curve.itertuples()), 10)
        below = curve.loc[curve["difference_verdict"] == Verdict.BELOW, "rank"]
        lower = f" With {listing(map(str, below), 10)} it is clearly lower than with {curve['rank'].max()}."
        yield f"By the number of the probe's dimensions, UUAS on {test} is {scores}." + (lower if len(below) else "")

"""What the tables of `headwise patch` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import counted, estimate, fixed, layer_list, listing, signed
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.patch.page.results import PatchResults
from headwise.studies.patch.plan import BEST

_TRUSTED = 0.9
"""The correlation from which the estimates can stand for exact effects."""
_THAN = {
    Verdict.ABOVE: "clearly more than",
    Verdict.BELOW: "clearly less than",
    Verdict.UNCLEAR: "not clearly different from",
}


def findings(record: Record) -> list[str]:
    gap = record.tables["gap"].iloc[0]
    measured = (
        f"The answer's lead is {signed(gap['measure'], 2)} nats in the context and "
        f"{signed(gap['other_measure'], 2)} in "
        f"the other: a gap of {estimate(gap['gap'], gap['low'], gap['high'], 2)} over "
        f"{counted(gap['count'], 'contrast')}."
    )
    if not record.tables["contrasts"]["other_answer"].any():
        measured = measured.replace("lead", "log-probability", 1)
    if not gap["told_apart"]:
        advice = " With so few, every gap would have to have the same sign. Run it on more contrasts."
        few = advice * (gap["verdict"] == Verdict.NONE)
        return [
            f"This run does not show that the model tells the two contexts apart, so no head is ranked. {measured}{few}"
        ]
    results = PatchResults(record)
    wrong_way = " The model tells the contexts apart the wrong way round, so the effects are shares of that mistake."
    topics = _attends, _sufficiency, _connections, _where, _trust
    return [
        _strongest(results),
        measured + wrong_way * bool(gap["gap"] < 0),
        *(text for topic in topics for text in topic(results)),
    ]


def _effect(row: pd.Series) -> str:
    return estimate(row["effect"], row["low"], row["high"], 2)


def _strongest(results: PatchResults) -> str:
    def named(rows: pd.DataFrame) -> str:
        return listing(f"{row.name} ({fixed(row.effect, 2)})" for row in rows[:5].itertuples())

    heads = results.exact
    if (heads["verdict"] == Verdict.NONE).all():
        return (
            f"The largest effects, as shares of the gap, are those of {named(heads)}. There are too few contrasts "
            "for a verdict."
        )
    above, below = (heads[heads["verdict"] == verdict] for verdict in CLEAR)
    text = (
        f"Of {counted(len(heads), 'head')} patched one at a time, {len(above)} clearly restore a part of the gap "
        "between the two contexts"
    )
    text += f". The largest shares are those of {named(above)}." if len(above) else "."
    return text + f" {len(below)} clearly work against it, most of all {named(below[:3])}." * bool(len(below))


def _against(value: float, verdict: Verdict, rival: str) -> str:
    return f"{_THAN.get(verdict, 'against')} the {fixed(value, 2)} of {rival}"


def _sufficiency(results: PatchResults) -> Iterator[str]:
    best = results.best
    if best["count"] == len(results.heads):
        yield f"Together, all {best['count']} heads of the model restore {_effect(best)} of the gap."
        return
    random = _against(best["random"], best["over_random_verdict"], "as many random heads from the same layers")
    yield f"Together, the best {best['count']} heads restore {_effect(best)} of the gap, {random}."


def _attends(results: PatchResults) -> Iterator[str]:
    if (row := results.attending) is None:
        return
    relation, verdicts = results.attention["relation"], (row["over_random_verdict"], row["over_best_verdict"])
    if row["count"] == len(results.heads):
        yield f"The model has too few heads to compare the {BEST} that follow {relation} best with others."
        return
    shared = len(set(row["heads"].split()) & set(results.best["heads"].split()))
    if shared == row["count"]:
        answer = f"The heads that follow {relation} are the very heads that carry the behaviour."
    elif verdicts == (Verdict.ABOVE, Verdict.BELOW):
        answer = f"The heads that follow {relation} carry a part of the behaviour, and others carry more."
    elif verdicts[0] == Verdict.ABOVE:
        answer = f"The heads that follow {relation} do carry the behaviour."
    elif verdicts[1] == Verdict.BELOW:
        answer = f"The heads that follow {relation} are not the ones that carry most of the behaviour."
    else:
        answer = f"This run does not show whether the heads that follow {relation} carry the behaviour."
    yield (
        f"{answer} Of the {row['count']} that follow it best, {shared} {'is' if shared == 1 else 'are'} among the "
        f"{row['count']} with the highest effect. Together they restore {_effect(row)} of the gap: "
        f"{_against(row['random'], verdicts[0], 'random heads from the same layers')}, and "
        f"{_against(results.best['effect'], verdicts[1], 'those with the highest effect')}."
    )


def _connections(results: PatchResults) -> Iterator[str]:
    tested = results.connections[results.connections["verdict"] != Verdict.NONE]
    clear = tested[tested["verdict"].isin(CLEAR)]
    largest = listing(f"{row.start} through {row.end} ({fixed(row.effect, 2)})" for row in clear[:3].itertuples())
    if len(tested):
        text = f"Of {counted(len(tested), 'connection')} among the strongest heads, {len(clear)} have a clear effect."
        yield text + f" The largest: {largest}." * bool(largest)


def _where(results: PatchResults) -> Iterator[str]:
    effects = results.layers.pivot(index="layer", columns="part", values="effect")
    if {"cue", "answer"} <= set(effects) and len(later := effects.index[effects["answer"] > effects["cue"]]):
        count = results.layers.query("part == 'answer'")["count"].iloc[0]
        yield (
            f"On {counted(count, 'contrast')}, the state at the answer's place first restores more than "
            "that at the cue "
            f"after layer {later[0]} of {results.record.run['model']['layers']}."
        )
    blocks = results.layers.query("part == 'feed_forward' and verdict == 'above'")
    if len(blocks):
        top = blocks.loc[blocks["effect"].idxmax()]
        yield (
            f"A feed-forward block clearly restores a part in {layer_list(blocks['layer'])}. "
            f"The largest share is {_effect(top)}, in layer {top['layer']}."
        )


def _trust(results: PatchResults) -> Iterator[str]:
    if not pd.isna(results.correlation):
        text = (
            "Over the heads that were patched, the estimate and the exact effect correlate at r = "
            f"{fixed(results.correlation, 2)}."
        )
        doubtful = results.correlation < _TRUSTED and len(results.exact) < len(results.heads)
        yield text + " So the estimates may have missed a strong head: run again with --exact." * bool(doubtful)

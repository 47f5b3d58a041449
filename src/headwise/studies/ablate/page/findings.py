"""What the tables of `headwise ablate` say, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headwise.report.relations import select
from headwise.report.wording import counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats.verdicts import Verdict, verdicts

_HARM = {
    Verdict.ABOVE: "clearly more harm than",
    Verdict.BELOW: "clearly less harm than",
    Verdict.UNCLEAR: "neither clearly more nor clearly less harm than",
}


def best_heads(record: Record) -> dict[str, pd.Series]:
    """Each relation's, unless it finds no arc."""
    firsts = record.tables["ablated_heads"].query("rank == 1 and accuracy > 0")
    return {row["relation"]: row for _, row in firsts.iterrows()}


def judged_contrasts(record: Record) -> pd.DataFrame:
    """The rows that are spoken of: every relation with the most heads off, and `all` with the fewest.

    Both contrasts of all these rows are one family, so a model with idle heads gets any verdict in 5% of runs at most.
    """
    table, removed = record.tables["ablation_contrasts"], record.run["settings"]["removed"]
    table = table[(table["removed"] == removed[-1]) | ((table["removed"] == removed[1]) & (table["relation"] == "all"))]
    with_heads = best_heads(record)
    ranked = table["relation"].isin([*with_heads, "all"] if with_heads else []).to_numpy()
    value, low, high, sentences = (
        table[[first, second]].to_numpy().T
        for first, second in [
            ("over_random", "specific"),
            *((n, f"specific_{n}") for n in ("low", "high", "sentences")),
        ]
    )
    found = verdicts(value, low, high, np.where(ranked, sentences, 0), digits=2)
    # In a model that sees no words the loss can fall without any heads, and fall less without the best.
    best = select(record.tables["ablation"], choice="best")
    rises = table[["relation", "removed"]].merge(best, how="left")["low"].to_numpy() > 0
    over_random, specific = np.where((found == Verdict.ABOVE) & ~rises, Verdict.UNCLEAR.value, found)
    return table.assign(verdict=over_random, specific_verdict=specific)


def findings(record: Record) -> list[str]:
    contrasts, removed = judged_contrasts(record), record.run["settings"]["removed"]
    last = select(contrasts, removed=removed[-1]).set_index("relation")
    sentences = [_overall(record, last.loc["all"]), *_by_relation(last.drop("all")), _specific(record, last)]
    if removed[1] < removed[-1]:
        first = select(contrasts, removed=removed[1]).iloc[0]
        harm = _HARM.get(first["verdict"])
        sentences.append(
            f"With only {counted(removed[1], 'head')} off, the difference from random heads is {_size(first)}"
            + (f": the best do {harm} random ones." if harm else ".")
        )
    return sentences


def _size(row: pd.Series, name: str = "over_random", prefix: str = "") -> str:
    return estimate(row[name], row[f"{prefix}low"], row[f"{prefix}high"], 2, signed)


def _pooled(record: Record, choice: str) -> pd.Series:
    most = record.run["settings"]["removed"][-1]
    return select(record.tables["ablation"], relation="all", removed=most, choice=choice).iloc[0]


def _overall(record: Record, pooled: pd.Series) -> str:
    best, random = _pooled(record, "best"), _pooled(record, "random")
    action = f"Switching off a relation's {counted(pooled['removed'], 'best head')}"
    opening = (
        f"{action} does {_HARM[pooled['verdict']]} switching off as many random heads of the same layers."
        if pooled["verdict"] in _HARM
        else f"{action} cannot be judged against random heads: too few sentences are scored, or nothing varies."
    )
    if pooled["verdict"] == Verdict.UNCLEAR and best["low"] <= 0:
        opening = f"{action} is not shown to do any harm."
    elif pooled["verdict"] == Verdict.ABOVE and pooled["specific_verdict"] != Verdict.ABOVE:
        opening += (
            " That does not show that these heads serve the relation, since they are not shown to matter more to its "
            "words than to other words."
        )
    return (
        f"{opening} The model's loss on the relation's words, {fixed(best['loss'], 2)} nats with every head on, "
        f"changes by {signed(best['loss_change'], 2)} without the best heads and by "
        f"{signed(random['loss_change'], 2)} without the random ones: a difference of {_size(pooled)}."
    )


def _by_relation(relations: pd.DataFrame) -> Iterator[str]:
    if tested := (relations["verdict"] != Verdict.NONE).sum():
        more, less = (relations.index[relations["verdict"] == side] for side in (Verdict.ABOVE, Verdict.BELOW))
        yield (
            f"Taken one at a time, losing the best heads does clearly more harm for {len(more)} of "
            f"{counted(tested, 'relation')} with enough sentences"
            + (f": {listing(more, 10)}." if len(more) else ".")
            + (f" It does clearly less for {listing(less, 10)}." if len(less) else "")
        )


def _specific(record: Record, last: pd.DataFrame) -> str:
    pooled, relations = last.loc["all"], last.drop("all")
    if pd.isna(pooled["specific"]):
        return "No sentence has another word to compare the relation's own with."
    text = (
        f"On other words of the same sentences, losing the best heads changes the loss by "
        f"{signed(_pooled(record, 'best')['other_loss_change'], 2)}. Beyond what random heads do, the extra harm to "
        f"the relation's own words is {_size(pooled, 'specific', 'specific_')}"
    )
    endings = {
        Verdict.ABOVE: ", which is clearly above 0.",
        Verdict.BELOW: ", which is clearly below 0.",
        Verdict.UNCLEAR: ", which could be chance, given the number of tests.",
    }
    specific = relations.index[relations["specific_verdict"] == Verdict.ABOVE]
    by_relation = f" Taken one at a time, it is clearly above 0 for {listing(specific, 10)}." if len(specific) else ""
    if pooled["specific_verdict"] == Verdict.UNCLEAR and _pooled(record, "best")["low"] <= 0:
        return f"{text}.{by_relation}"
    return text + endings.get(pooled["specific_verdict"], ".") + by_relation

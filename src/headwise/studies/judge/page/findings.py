"""What the tables of `headwise judge` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats.verdicts import AGAINST, Verdict, judged, verdicts
from headwise.studies.judge.scores import FAR

CHANCE = 50
MEASURES = {
    "log-probability": "the log-probability of each piece after those before it",
    "pll-word": "the log-probability of each piece when it and the rest of its word are masked",
    "pll": "the log-probability of each piece when it alone is masked",
    "target": "the log-probability of the words that differ, each masked in turn",
}
_HOW_OFTEN = {
    Verdict.ABOVE: "clearly more often",
    Verdict.BELOW: "clearly less often",
    Verdict.UNCLEAR: "neither clearly more nor clearly less often",
}
_CONTRASTS = {
    "attractors": ("with an attractor between the two words", "without one"),
    "distance": (f"where the two words are {FAR} or more words apart", "where they are closer"),
    "good longer": ("where the good sentence has more pieces than the bad one", "where they have equally many"),
    "good shorter": ("where the good sentence has fewer pieces than the bad one", "where they have equally many"),
}


def judged_scores(record: Record) -> pd.DataFrame:
    """Each grouping is one family against chance, and another against the baseline."""

    def family(rows: pd.DataFrame) -> pd.DataFrame:
        against_chance = verdicts(
            rows["accuracy"] - CHANCE, rows["low"] - CHANCE, rows["high"] - CHANCE, rows["sentences"]
        )
        return judged(rows.assign(verdict=against_chance), "over_baseline", rows["sentences"], "over_baseline_")

    return pd.concat(family(rows) for _, rows in record.tables["judge_scores"].groupby("group", sort=False))


def judged_changes(record: Record) -> pd.DataFrame | None:
    if "mask_changes" not in record.tables:
        return None
    return pd.concat(
        judged(judged(rows, "change", rows["sentences"]), "over_random", rows["sentences"], "over_random_")
        for _, rows in record.tables["mask_changes"].groupby("group", sort=False)
    )


def findings(record: Record) -> list[str]:
    scores, changes = judged_scores(record), judged_changes(record)
    phenomena, paradigms = (scores[scores["group"] == group] for group in ("phenomenon", "paradigm"))
    return [
        *_overall(scores.iloc[0]),
        *([] if changes is None else [_heads_off(changes.iloc[0], record.run["settings"]["mask_heads"])]),
        *(_range(phenomena, "phenomena") if len(phenomena) > 1 else _range(paradigms, "paradigms")),
        *_against_chance(paradigms),
        *_contrasts(record.tables["judge_contrasts"]),
    ]


def _overall(total: pd.Series) -> Iterator[str]:
    share = f"{fixed(total['accuracy'])}% of {counted(total['count'], 'pair')}"
    said = f"The model prefers the grammatical sentence in {share}"
    baseline = f"Going by the words' frequency alone gets {fixed(total['baseline'])}%"
    if total["verdict"] == Verdict.NONE:
        yield f"{said}. These are too few sentences, or too alike, for a verdict."
    else:
        interval = f"{fixed(total['low'])} to {fixed(total['high'])}"
        yield f"{said} ({interval}), which is {AGAINST[total['verdict']]} the {CHANCE}% of chance."
    if total["over_baseline_verdict"] == Verdict.NONE:
        yield f"{baseline}."
    else:
        gain = estimate(total["over_baseline"], total["over_baseline_low"], total["over_baseline_high"], form=signed)
        yield f"{baseline}. The model is {AGAINST[total['over_baseline_verdict']]} that: in points, {gain}."


def _heads_off(total: pd.Series, heads: list[str]) -> str:
    said = f"With head{'s' * (len(heads) > 1)} {listing(heads, 8)} switched off, the model is right"
    random = f"As many random heads of the same layers change it by {signed(total['random_change'])}"
    if total["verdict"] == Verdict.NONE:
        why = "no pair changes" if total["low"] == total["high"] == 0 else "these are too few sentences, or too alike"
        return f"{said} in {fixed(total['masked'])}% of the pairs. There is no verdict: {why}. {random} points."
    change = estimate(total["change"], total["low"], total["high"], form=signed)
    beyond = {
        Verdict.BELOW: ", and accuracy is clearly lower without the named heads than without those",
        Verdict.ABOVE: ", and accuracy is clearly higher without the named heads than without those",
        Verdict.UNCLEAR: ", which is not clearly different",
    }.get(total["over_random_verdict"], "")
    return (
        f"{said} {_HOW_OFTEN[total['verdict']]}: in {fixed(total['masked'])}% of the pairs, a change in points of "
        f"{change}. {random}{beyond}."
    )


def _range(rows: pd.DataFrame, plural: str) -> Iterator[str]:
    rows = rows[rows["verdict"] != Verdict.NONE].sort_values("accuracy", kind="stable")
    if len(rows) > 1 and rows["accuracy"].round(1).nunique() > 1:
        weakest, strongest = (f"{fixed(row['accuracy'])}% on {row['name']}" for row in (rows.iloc[0], rows.iloc[-1]))
        yield f"Over the {len(rows):,} {plural} with enough sentences, accuracy runs from {weakest} to {strongest}."


def _against_chance(paradigms: pd.DataFrame) -> Iterator[str]:
    tested = paradigms[paradigms["verdict"] != Verdict.NONE].sort_values("accuracy", kind="stable")
    if len(paradigms) > 1 and len(tested):
        above, below = (tested[tested["verdict"] == verdict] for verdict in (Verdict.ABOVE, Verdict.BELOW))
        both = int((above["over_baseline_verdict"] == Verdict.ABOVE).sum())
        names = listing(f"{row.name} ({fixed(row.accuracy)}%)" for row in below.itertuples())
        yield (
            f"It is clearly above chance in {len(above):,} of {counted(len(tested), 'paradigm')} with enough sentences"
            + f", and in {both:,} of those also clearly above word frequency" * bool(len(above))
            + "."
            + f" It clearly prefers the ungrammatical sentence in {names}." * bool(len(below))
        )


def _contrasts(contrasts: pd.DataFrame) -> Iterator[str]:
    for row in judged(contrasts, "difference", contrasts["sentences"]).itertuples():
        if row.verdict != Verdict.NONE:
            these, those = _CONTRASTS[row.contrast]
            yield (
                f"Within a paradigm, it is right {_HOW_OFTEN[row.verdict]} {these} ({counted(row.count, 'pair')}) than "
                f"{those}: in points, {estimate(row.difference, row.low, row.high, form=signed)}."
            )

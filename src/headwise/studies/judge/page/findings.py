"""What the tables of `headwise judge` say, in sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from headwise.report.wording import between, counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats.verdicts import AGAINST, HOW_OFTEN, Verdict, judged
from headwise.studies.judge.claims import BASELINES, against_each, baselines_in, with_chance
from headwise.studies.judge.claims import CHANCE as CHANCE
from headwise.studies.judge.page.margins import margin_findings
from headwise.studies.judge.scores import FAR

MEASURES = {
    "log-probability": "the log-probability of each piece after those before it",
    "pll-word": "the log-probability of each piece when it and the rest of its word are masked",
    "pll": "the log-probability of each piece when it alone is masked",
    "target": "the log-probability of the words that differ, each masked in turn",
}
_CONTRASTS = {
    "attractors": ("with an attractor between the two words", "without one"),
    "distance": (f"where the two words are {FAR} or more words apart", "where they are closer"),
    "good longer": ("where the good sentence has more pieces than the bad one", "where they have equally many"),
    "good shorter": ("where the good sentence has fewer pieces than the bad one", "where they have equally many"),
}


def judged_scores(record: Record) -> pd.DataFrame:
    """Each grouping is one family against each baseline. `verdict` is that against chance."""
    groupings = with_chance(record.tables["judge_scores"]).groupby("group", sort=False)
    scores = pd.concat(against_each(rows) for _, rows in groupings)
    return scores.assign(verdict=scores["over_chance_verdict"])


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
    attractors = record.tables.get("attractor_scores")
    return [
        _overall(scores.iloc[0], attractors),
        *([] if attractors is None else _attractors(attractors, record.run["settings"])),
        *([] if changes is None else [_heads_off(changes.iloc[0], record.run["settings"]["mask_heads"])]),
        *margin_findings(record),
        *(_range(phenomena, "phenomena") if len(phenomena) > 1 else _range(paradigms, "paradigms")),
        *_against_chance(paradigms),
        *_contrasts(record.tables["judge_contrasts"]),
    ]


def _overall(total: pd.Series, attractors: pd.DataFrame | None) -> str:
    share = f"{fixed(total['accuracy'])}% of {counted(total['count'], 'pair')}"
    said = f"The model prefers the grammatical sentence in {share}"
    ties = f", and gives both sentences the same score in {total['ties']:,}" if total["ties"] else ""
    if total["verdict"] == Verdict.NONE:
        return (
            f"{said}{ties}. {_too_few(total)} for a verdict on the accuracy. "
            f"Going by the words' frequency alone gets {fixed(total['baseline'])}%."
        )
    said += f" ({between(total['low'], total['high'])}){ties}. {_against_baselines(total)}"
    if not _beats_all(total):
        return f"{said} So this score does not show that the model knows the grammar."
    if attractors is None or attractors["verdict"].iloc[0] != Verdict.ABOVE:
        said += " The neighbouring words alone may be enough for such a score."
        if "blind" not in total:
            said += " So may knowing which forms are common, which --word-blind tests."
    return said


def _too_few(row: pd.Series) -> str:
    if row["sentences"] == row["count"]:
        return "That is too few"
    return f"They are versions of only {counted(row['sentences'], 'item')}, which is too few"


def _beats_all(row: pd.Series) -> bool:
    return all(row[f"over_{name}_verdict"] == Verdict.ABOVE for name in baselines_in(row.index))


def _against_baselines(row: pd.Series) -> str:
    names, parts = baselines_in(row.index), []
    for verdict, words in AGAINST.items():
        if alike := [name for name in names if row[f"over_{name}_verdict"] == verdict]:
            parts.append(f"{words} {listing(f'{BASELINES[name]} ({fixed(row[name])}%)' for name in alike)}")
    strongest = max(names, key=lambda name: row[name])
    gain, low, high = (row[f"over_{strongest}{end}"] for end in ("", "_low", "_high"))
    return (
        f"That is {'; it is '.join(parts)}. "
        f"The difference from the strongest of these baselines is {estimate(gain, low, high, form=signed)} points."
    )


def _attractors(scores: pd.DataFrame, settings: Mapping[str, Any]) -> Iterator[str]:
    total = scores.iloc[0]
    if total["verdict"] == Verdict.NONE:
        more = (
            " --attractor-pairs scores more of them." if settings["sample"] and not settings["attractor_pairs"] else ""
        )
        yield (
            f"There is an attractor in {counted(total['count'], 'pair')}. {_too_few(total)} to test whether the "
            f"model looks beyond the neighbouring words.{more}"
        )
        return
    conclusion = "the model uses" if total["verdict"] == Verdict.ABOVE else "this run does not show that the model uses"
    yield (
        f"The model is right in {fixed(total['accuracy'])}% of the {total['count']:,} pairs with an attractor "
        f"({between(total['low'], total['high'])}). {_against_baselines(total)} The window is the same model, shown "
        f"only the changed word and its two neighbours. So {conclusion} more than the neighbouring words."
    )
    phenomena = scores[scores["group"] == "phenomenon"]
    tested = phenomena[phenomena["verdict"] != Verdict.NONE]
    if len(phenomena) > 1 and len(tested):
        parts = []
        for beats_all, rows in tested.groupby(tested["verdict"] == Verdict.ABOVE):
            names = listing(
                f"{row.name} ({fixed(row.accuracy)}%, against {fixed(row.window)}% with the window)"
                for row in rows.itertuples()
            )
            parts.append(f"{'clearly' if beats_all else 'not clearly'} above every baseline on {names}")
        yield f"With an attractor, the model is {'; it is '.join(reversed(parts))}."


def _heads_off(total: pd.Series, heads: list[str]) -> str:
    said = f"With {'heads' if len(heads) > 1 else 'head'} {listing(heads, 8)} switched off, the model is right"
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
        f"{said} {HOW_OFTEN[total['verdict']]}: in {fixed(total['masked'])}% of the pairs, a change in points of "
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
        share = f"{len(above):,} of {counted(len(tested), 'paradigm')}"
        text = f"It is clearly above chance in {share} with enough sentences"
        if len(above):
            others = listing(BASELINES[name] for name in baselines_in(above.columns) if name != "chance")
            text += f", and in {above.apply(_beats_all, axis=1).sum():,} of those also clearly above {others}"
        if len(below):
            names = listing(f"{row.name} ({fixed(row.accuracy)}%)" for row in below.itertuples())
            text += f". It clearly prefers the ungrammatical sentence in {names}"
        yield f"{text}."


def _contrasts(contrasts: pd.DataFrame) -> Iterator[str]:
    for row in judged(contrasts, "difference", contrasts["sentences"]).itertuples():
        if row.verdict != Verdict.NONE:
            these, those = _CONTRASTS[row.contrast]
            yield (
                f"Within a paradigm, it is right {HOW_OFTEN[row.verdict]} {these} ({counted(row.count, 'pair')}) than "
                f"{those}: in points, {estimate(row.difference, row.low, row.high, form=signed)}."
            )

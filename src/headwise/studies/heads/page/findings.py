"""What the tables of `headwise heads` say, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headwise.report.relations import select
from headwise.report.wording import between, counted, estimate, listing, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import AGAINST, CLEAR, Verdict, verdicts, verdicts_of_tests
from headwise.studies.heads.page import breakdowns
from headwise.studies.heads.page.results import FACTORS, LANDINGS, HeadsResults

_FEWEST_FOUND = 4
"""Relations that a head must find before their clusters are spoken of."""


def findings(record: Record) -> list[str]:
    results = HeadsResults(record)
    scores = _baselines, _part, _overall, _word_blind, _untrained, _ceiling
    details = _place, _failures, _landings, _clusters, _signals
    return [text for topic in (*scores, *details) for text in topic(results)]


def _baselines(results: HeadsResults) -> Iterator[str]:
    best = results.best()
    tested = best[best["gain_verdict"] != Verdict.NONE]
    if not len(tested):
        text = (
            "No relation can be judged against the baselines: each has too few sentences, or the same outcome in all "
            "of them. The accuracies describe these sentences only."
        )
        if results.n_items < (sentences := results.record.run["inputs"]["treebank"]["records"]):
            text += f" The {sentences:,} sentences are copies or versions of {counted(results.n_items, 'item')}."
        yield text
        return
    clear = tested[tested["beats_all"]]
    text = (
        f"For {len(clear)} of {counted(len(tested), 'relation')}, a single attention head finds a word's "
        f"governor clearly more often than {_rivals(results)}."
    )
    if len(clear):
        rival = clear[list(results.baselines.values())].max(axis=1)
        top = clear.loc[(clear["held_out_accuracy"] - rival).idxmax()]
        text += (
            f" The widest lead is for {top['relation']}: the best head, {top['name']}, is right "
            f"{top['held_out_accuracy']:.1f}% of "
            f"the time on sentences not used to choose it, against {rival[top.name]:.1f}%."
        )
        if not results.has_blind:
            text += (
                " Such a lead can come from the words' positions alone, so it does not yet show syntax: "
                "--word-blind tests that."
            )
    if untested := len(best) - len(tested):
        text += f" {counted(untested, 'more relation')} cannot be judged."
    yield text
    if results.has_rule:
        behind = tested.loc[tested["rule_gain_verdict"] == Verdict.BELOW, "relation"]
        yield (
            f"Against the distance alone, which is too weak a test to show syntax, the head is clearly ahead for "
            f"{(tested['gain_verdict'] == Verdict.ABOVE).sum()}. The rule is a demanding test, since it is given the "
            "parts of speech and the model is not. It is clearly better than the best head for "
            f"{listing(behind) or 'no relation'}."
        )
    else:
        yield (
            "The distance is a weak baseline. The stronger one, a rule such as “the nearest verb”, needs parts of "
            "speech, and this run had none."
        )


def _rivals(results: HeadsResults) -> str:
    distance, rule = "the word at the relation's most common distance", "a rule such as “the nearest verb”"
    blind = "the best head of the word-blind model, which sees positions but no words"
    if results.has_rule and results.has_blind:
        return f"each of three baselines: {distance}, {rule}, and {blind}"
    if results.has_blind:
        return f"each of two baselines: {distance}, and {blind}"
    return f"each of two simple guesses: {distance}, and {rule}" if results.has_rule else f"guessing {distance}"


def _part(results: HeadsResults) -> Iterator[str]:
    if where := results.record.run["settings"]["where"]:
        yield f"Only the arcs with {where} are scored, and both heads and baselines are chosen on those."
    yield from breakdowns.findings(results.record)


def _overall_row(results: HeadsResults) -> pd.Series:
    return select(results.record.tables["overall_scores"], signal=results.signal, direction=results.direction).iloc[0]


def _overall(results: HeadsResults) -> Iterator[str]:
    row = _overall_row(results)
    rule = f", and the rules {row['rule_accuracy']:.1f}%" if results.has_rule else ""
    has_interval = results.n_items >= ENOUGH_SENTENCES and not np.isnan(row["low"])
    interval = f" ({between(row['low'], row['high'])})" if has_interval else ""
    yield (
        f"Over all {row['count']:,} arcs but punctuation, each relation's best head finds "
        f"{row['held_out_accuracy']:.1f}% of the governors{interval}. "
        f"The most common distances find {row['offset_accuracy']:.1f}%{rule}."
    )


def _word_blind(results: HeadsResults) -> Iterator[str]:
    if not results.has_blind:
        return
    row = _overall_row(results)
    text = f"The word-blind model's best heads find {row['blind_accuracy']:.1f}%."
    gain = row["blind_gain"], row["blind_gain_low"], row["blind_gain_high"]
    if (verdict := verdicts(*gain, results.n_items).item()) != Verdict.NONE:
        text += f" The real model is {AGAINST[verdict]} that: the difference is {estimate(*gain, form=signed)} points."
    yield text


def _untrained(results: HeadsResults) -> Iterator[str]:
    if results.has_untrained:
        text, verdict = (
            f"With random weights, the best heads find {_overall_row(results)['untrained_accuracy']:.1f}%.",
            results.best()["untrained_gain_verdict"],
        )
        if tested := (verdict != Verdict.NONE).sum():
            text += (
                f" The trained model is clearly ahead for {(verdict == Verdict.ABOVE).sum()} of "
                f"{counted(tested, 'relation')}."
            )
        yield text


def _ceiling(results: HeadsResults) -> Iterator[str]:
    if not results.model["causal"]:
        return
    best = results.best()
    visible = np.average(best["ceiling"], weights=best["count"])
    if results.direction == "best":
        yield (
            "This model looks only backwards, so of two words only the later can attend to the other. Each relation is "
            f"read in its better direction: from the governor for {(best['direction'] == 'from_governor').sum()} of "
            f"{len(best)}. Read so, the model can see {visible:.0f}% of these arcs."
        )
    else:
        yield (
            f"This model looks only backwards, so in the direction {results.direction} it can see just {visible:.0f}% "
            "of "
            "these arcs, and the scores understate it. --direction best reads each relation in its better direction."
        )


def _place(results: HeadsResults) -> Iterator[str]:
    row = _overall_row(results)
    if not np.isnan(row["median_layer"]):
        layer, low, high = (f"{row[name]:g}" for name in ("median_layer", "median_layer_low", "median_layer_high"))
        interval = "in nearly every resample" if low == high else f"{low} to {high}"
        text = (
            f"The median layer of the heads that beat the most common distance is {layer} of "
            f"{results.model['layers']} ({interval})."
        )
        clear = results.best().query("gain_verdict == 'above'")
        busiest = clear["name"].value_counts().index[0]
        if len(served := clear.loc[clear["name"] == busiest, "relation"]) > 1:
            text += f" Head {busiest} scores highest for {listing(served)}."
        yield text


def _signals(results: HeadsResults) -> Iterator[str]:
    if "signal_differences" in results.record.tables:
        gaps = results.judged("signal_differences", "difference", direction=results.direction)
        if tested := (gaps["verdict"] != Verdict.NONE).sum():
            better, worse = ((gaps["verdict"] == verdict).sum() for verdict in CLEAR)
            yield (
                "Weighing attention by the size of what it passes on (the norm signal) is clearly better than raw "
                "attention "
                f"for {better} of {counted(tested, 'relation')}, and clearly worse for {worse}. "
                f"The median difference is {signed(gaps['difference'].median())} points."
            )


def _clusters(results: HeadsResults) -> Iterator[str]:
    table = results.record.tables["cluster_agreement"].set_index("clustering")
    # Heads that find nothing still give maps that cluster, by how easy each relation is to hit by chance.
    if len(table) and (results.best()["gain_verdict"] == Verdict.ABOVE).sum() >= _FEWEST_FOUND:
        maps, filtered = table.loc["by_maps"], table.loc["by_filtered_maps"]
        verdict = verdicts_of_tests(np.log10(table["p"]), results.n_items)[0]
        claim = "relations whose words stand at similar distances are found by the same heads"
        is_clear = verdict == Verdict.ABOVE
        opening = f"{claim.capitalize()}, clearly beyond chance" if is_clear else f"This run does not show that {claim}"
        yield (
            f"{opening}: grouped by distance and grouped by heads, {maps['agree']:.0f} of {maps['count']:.0f} fall in "
            f"matching groups, where chance gives {maps['chance']:.0f}. Without the arcs at each relation's most "
            f"common distance, {filtered['agree']:.0f} do."
        )


def _failures(results: HeadsResults) -> Iterator[str]:
    model = results.failure_model.query("verdict != 'none'")
    weighed, parts = model["factor"].value_counts(), []
    for likelihood, verdict in zip(("more", "less"), CLEAR, strict=True):
        counts = model.loc[model["verdict"] == verdict, "factor"].value_counts().items()
        if causes := listing(
            f"{FACTORS[factor]} (for {n} of {counted(weighed[factor], 'relation')})" for factor, n in counts
        ):
            parts.append(f"clearly {likelihood} likely with {causes}")
    if parts:
        yield f"Other things being equal, a miss of the best head is {'; and '.join(parts)}."


def _landings(results: HeadsResults) -> Iterator[str]:
    counts = results.table("landings").groupby("landing")[["count", "baseline_count"]].sum()
    usual, total = counts["count"].idxmax(), counts["count"].sum()
    if total and not results.record.run["settings"]["partial"]:
        place = LANDINGS[usual] + (" in the tree" if usual in ("sibling", "child", "grandparent") else "")
        shares = (counts / counts.sum()).loc[usual]
        text = f"Of {counted(total, 'missed arc')}, the largest share ({shares['count']:.0%}) lands on {place}"
        if counts["baseline_count"].any():
            text += f", as do {shares['baseline_count']:.0%} of the misses of the most common distance"
        frequent = results.table("landings", landing="grandparent").query(f"count >= {ENOUGH_SENTENCES}")
        if len(frequent) and results.n_items >= ENOUGH_SENTENCES:
            top = frequent.loc[frequent["share"].idxmax()]
            text += (
                f". For {top['relation']}, {top['share']:.0f}% of the misses ({between(top['low'], top['high'], 0)}) "
                "land on the governor's own governor"
            )
        yield text + "."

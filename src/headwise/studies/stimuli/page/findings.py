"""What the tables of `headwise stimuli` say, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.findings import Finding
from headwise.report.wording import between, counted, fixed, listing, percent, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.stimuli.claims import by_interest, has_empty_region, is_interaction
from headwise.studies.stimuli.page.attention import attention_findings
from headwise.studies.stimuli.page.worded import WordedEffect

Row = dict[Any, Any]

_MOST_EFFECTS = _MOST_PREDICTIONS = 3
_SMALL = 0.5
"""In bits. Where every item changes the same words, random weights give clear effects of about 0.2."""
_WITH_WORDS = " that has words in all the compared conditions"
_SYNTAXGYM_SUITES = 34
_NOT_IN_THE_PUBLISHED_MEAN = ("fgd-embed3", "fgd-embed4", "nn-nv-rpl")


def findings(record: Record) -> list[Finding]:
    """Several suites are summed up by their predictions, and one by its leading effect."""
    if has_many_scores(record):
        leading, further = list(_suite_scores(record.tables["suite_scores"])), list(_effects_of_many(record))
    else:
        effects = list(_effects(record))
        leading, further = [*effects[:2], *_predictions(record)], effects[2:]
    if not record.run["model"]["causal"]:
        caveat = (
            "This masked model sees the whole sentence, so a region's surprisal also depends on the words after it, "
            "unlike a reader's. An effect can therefore appear before the point where the conditions differ."
        )
        leading.insert(2, Finding(caveat, "regions"))
    attention = list(attention_findings(record))
    return [*leading, *attention[:1], *further, *attention[1:]]


def has_many_scores(record: Record) -> bool:
    return len(record.tables["suite_scores"]) > 1


def published_suites(scores: pd.DataFrame) -> pd.DataFrame | None:
    """Where these are all of SyntaxGym's suites, those that Hu et al. (2020) average over."""
    published = scores[~scores["suite"].isin(_NOT_IN_THE_PUBLISHED_MEAN)]
    return published if len(scores) == _SYNTAXGYM_SUITES == len(published) + len(_NOT_IN_THE_PUBLISHED_MEAN) else None


def quoted_effects(record: Record) -> list[Row]:
    """The few clear ones of most interest. Without any, the likeliest, or the largest if none was tested.

    An interaction is what a factorial design is for, so the best one follows the answer even if it is not clear.
    """
    effects = record.tables["effects"][~has_empty_region(record)]
    if has_many_scores(record) or effects.empty or not effects["value"].any():
        return []
    tested = by_interest(effects[effects["verdict"] != Verdict.NONE])
    if tested.empty:
        return by_interest(effects)[:1].to_dict("records")
    best = _best(tested)
    if best["verdict"].isin(CLEAR).any() and not is_interaction(best).any():
        best = pd.concat([best[:1], _best(tested[is_interaction(tested)])[:1], best[1:]])
    return best.to_dict("records")


def _best(tested: pd.DataFrame) -> pd.DataFrame:
    clear = tested[tested["verdict"].isin(CLEAR)]
    return clear[:_MOST_EFFECTS] if len(clear) else tested.nsmallest(1, "p")


def effect_counts(effects: pd.DataFrame) -> dict[str, int]:
    is_clear = effects["verdict"].isin(CLEAR)
    return {
        "tested": int((effects["verdict"] != Verdict.NONE).sum()),
        "clear": int(is_clear.sum()),
        "lexical": int((is_clear & (effects["confound"] == "words")).sum()),
    }


def _predictions(record: Record) -> Iterator[Finding]:
    scores = record.tables["prediction_scores"]
    for at, row in enumerate(scores[:_MOST_PREDICTIONS].to_dict("records")):
        subject = "The prediction" if len(scores) == 1 else f"Prediction {row['prediction']}"
        hits = round(row["accuracy"] * row["count"] / 100)
        text = (
            f"{subject}{_in_suite(record, row)} holds in {hits:,} of {counted(row['count'], 'item')} "
            f"({percent(row['accuracy'])})."
        )
        yield Finding(text, "predictions", minor=at > 0)


def _suite_scores(scores: pd.DataFrame) -> Iterator[Finding]:
    text = (
        f"The model's surprisal follows the prediction in {percent(scores['accuracy'].mean())} of a suite's items, "
        f"on average over {counted(len(scores), 'suite')}."
    )
    yield Finding(text, "predictions")
    if (published := published_suites(scores)) is not None:
        mean = percent(published["accuracy"].mean())
        yield Finding(
            f"On the {len(published)} suites that Hu et al. (2020) report, the average is {mean}.", "predictions"
        )
    if scores["accuracy"].nunique() > 1:
        weakest = scores.sort_values("accuracy", kind="stable")[: min(3, len(scores) // 2)]
        names = listing(f"{row.suite} ({percent(row.accuracy)})" for row in weakest.itertuples())
        yield Finding(f"The model does worst on {names}.", "predictions")


def _effects_of_many(record: Record) -> Iterator[Finding]:
    if effect_counts(record.tables["effects"])["tested"]:
        yield Finding(_count_of_clear(record), "effects")


def _effects(record: Record) -> Iterator[Finding]:
    """The first is an answer, and the second says how far to trust it."""
    if record.tables["effects"].empty:
        mean = fixed(record.tables["sentences"]["surprisal"].mean())
        yield Finding(f"The design has no effect to test; a sentence's mean surprisal is {mean} bits.", "regions")
        return
    left_out = record.tables["effects"][has_empty_region(record)]
    clear_left_out = left_out[left_out["verdict"].isin(CLEAR)]
    if not (quoted := quoted_effects(record)):
        which = _WITH_WORDS if left_out["value"].any() else ""
        yield Finding(f"The conditions have exactly the same surprisal at every region{which}.", "regions")
        return
    first, *others = quoted
    if first["verdict"] == Verdict.NONE:
        yield Finding(_why_untested(first), "effects")
        yield Finding(f"The main difference is untested, and may be chance: {_described(record, first)}.", "effects")
    elif first["verdict"] == Verdict.UNCLEAR:
        which = _WITH_WORDS if len(clear_left_out) else ""
        yield Finding(f"Surprisal does not differ clearly between the conditions at any region{which}.", "effects")
        yield Finding(f"The strongest trend may be chance: {_described(record, first)}.", "effects")
    else:
        yield Finding(_capital(_described(record, first)) + ".", "effects")
        yield Finding(f"{_how_sure(record, first)} {_confound(record, first)}", "effects")
        for row in others:
            if row["verdict"] in CLEAR:
                yield Finding(_further_effect(record, row), "effects")
            else:
                which = _WITH_WORDS if is_interaction(clear_left_out).any() else ""
                yield Finding(f"No interaction is clear at any region{which}. {_closest(record, row)}", "effects")
        yield Finding(_count_of_clear(record), "effects", minor=True)


def _further_effect(record: Record, row: Row) -> str:
    text = f"{_capital(_described(record, row))}. {_also_clear(record, row)}"
    needs_caveat = row["confound"] == "words" or abs(row["value"]) < _SMALL
    return f"{text} {_confound(record, row)}" if needs_caveat else text


def _also_clear(record: Record, row: Row) -> str:
    if len(WordedEffect.of(record, row).factors()) > 1:
        return f"This interaction is clear, at {_signed_size(row)}."
    return f"This difference is clear ({_unsigned_interval(row)})."


def _signed_size(row: Row) -> str:
    return f"{signed(row['value'], 2)} bits (95% interval {between(row['low'], row['high'], 2)})"


def _unsigned_interval(row: Row) -> str:
    """For a clear difference, whose direction the sentence has given in words."""
    low, high = sorted([abs(row["low"]), abs(row["high"])])
    return f"95% interval {between(low, high, 2)} bits"


def _closest(record: Record, row: Row) -> str:
    factors = listing(WordedEffect.of(record, row).effect.levels)
    return (
        f"That of {factors} comes closest at “{row['region']}”{_in_suite(record, row)}, with "
        f"{signed(row['value'], 2)} bits (95% interval {between(row['low'], row['high'], 2)}, before the correction "
        "for multiple tests)."
    )


def _why_untested(row: Row) -> str:
    if row["count"] == 1:
        return "There is only 1 distinct item, which is too few to test whether the conditions differ."
    if row["count"] < ENOUGH_ITEMS:
        return f"There are only {row['count']} distinct items, which is too few to test whether the conditions differ."
    return "The conditions cannot be tested, because every item gives the same numbers."


def _how_sure(record: Record, row: Row) -> str:
    """It names the effect, since on the page a figure stands between it and the answer."""
    factor, *others = WordedEffect.of(record, row).factors()
    if others:
        depends = f"The effect of {factor} at “{row['region']}” clearly depends on {listing(others)}"
        return f"{depends}: the interaction is {_signed_size(row)}."
    return f"The difference at “{row['region']}” is clear ({_unsigned_interval(row)})."


def _count_of_clear(record: Record) -> str:
    counts = effect_counts(record.tables["effects"])
    clear = f"{counts['clear']:,} {'is' if counts['clear'] == 1 else 'are'}" if counts["clear"] else "none is"
    text = f"Of {counted(counts['tested'], 'effect')} tested on surprisal, {clear} clearly different from zero."
    if counts["lexical"]:
        which = "In that one" if counts["clear"] == 1 else f"In {counts['lexical']:,} of those"
        text += f" {which}, the conditions have different words in the region itself, which may be the whole cause."
    return text


def _in_suite(record: Record, row: Row) -> str:
    return f" of {row['suite']}" if record.tables["design"]["suite"].nunique() > 1 else ""


def _described(record: Record, row: Row) -> str:
    """A sentence without its capital and its full stop."""
    worded = WordedEffect.of(record, row)
    factor, *others = worded.factors()
    place = f"at the region “{row['region']}”{_in_suite(record, row)}"
    if row["within"]:
        place += f" (within {row['within']})"
    if len(others) > 1:
        return f"{place}, {listing([factor, *others])} interact, by {signed(row['value'], 2)} bits of surprisal"
    earlier, later = worded.effect.labels(factor)
    compared = f"for “{later}” than for “{earlier}”"
    if not others:
        if factor not in worded.effect.vague and len(next(iter(worded.conditions.values()))) > 1:
            compared = f"when {factor} is “{later}” than when it is “{earlier}”"
        return f"{place}, surprisal is {_higher(row['value'])} {compared}"
    (first, at_first), (second, at_second) = worded.simple_effects()
    link = "and"
    if row["verdict"] in CLEAR:
        link = "but only" if 0 < at_second * at_first < at_first**2 else "but"
    return (
        f"{place}, surprisal is {_higher(at_first)} {compared} when {others[0]} is “{first}”, {link} "
        f"{_higher(at_second)} when it is “{second}”"
    )


def _higher(bits: float) -> str:
    return f"{fixed(abs(bits), 2)} bits {'lower' if bits < 0 else 'higher'}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _confound(record: Record, row: Row) -> str:
    neighbours = "the word just before the region" if record.run["model"]["causal"] else "the words next to the region"
    if row["confound"] == "words":
        return "The conditions have different words there, so word frequency or length may explain this."
    if abs(row["value"]) < _SMALL:
        return "An effect this small can also appear in a model with random weights."
    if row["confound"] == "neighbours":
        return f"The frequency of the words there cannot explain it, but {neighbours} may be enough to cause it."
    return (
        f"Neither the frequency of the words there nor {neighbours} can explain it, since both sides of the "
        "comparison have the same words in those places."
    )

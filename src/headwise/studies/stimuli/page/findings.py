"""What the tables of `headwise stimuli` say, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.wording import between, counted, fixed, listing, percent, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.stimuli.claims import by_interest
from headwise.studies.stimuli.effects import Effect, effects_of

VIEW = ["suite", "source", "target", "query"]
_MOST_EFFECTS = _MOST_PREDICTIONS = 3
_MOST_VIEWS = 4
_LEAST_EXCESS = 0.05
_SMALL = 0.5
"""In bits. Where every item changes the same words, random weights give clear effects of about 0.2."""
_SYNTAXGYM_SUITES = 34
_NOT_IN_THE_PUBLISHED_MEAN = ("fgd-embed3", "fgd-embed4", "nn-nv-rpl")


def findings(record: Record) -> list[str]:
    is_single = record.tables["design"]["suite"].nunique() == 1
    predictions = _predictions(record) if is_single else _suite_scores(record.tables["suite_scores"])
    sentences = [*predictions, *_effects(record, is_single), *_attention(record, is_single)]
    if not record.run["model"]["causal"]:
        sentences.append(
            "This masked model scored each word with the rest of the sentence in view. So a region's surprisal also "
            "depends on the words after it, unlike a reader's, and an effect can appear before the conditions differ."
        )
    return sentences


def conditions_of(record: Record, suite: str) -> dict[str, dict[str, str]]:
    design, conditions = record.tables["design"], dict[str, dict[str, str]]()
    for row in design[design["suite"] == suite].itertuples():
        conditions.setdefault(row.condition, {})[row.factor] = row.level
    return conditions


def _predictions(record: Record) -> Iterator[str]:
    scores = record.tables["prediction_scores"]
    for row in scores[:_MOST_PREDICTIONS].to_dict("records"):
        subject = "The prediction" if len(scores) == 1 else f"Prediction {row['prediction']}"
        hits = round(row["accuracy"] * row["count"] / 100)
        yield (
            f"{subject} holds in {hits:,} of {counted(row['count'], 'item')} "
            f"({percent(row['accuracy'])}, 95% interval {between(row['low'], row['high'])})."
        )


def _suite_scores(scores: pd.DataFrame) -> Iterator[str]:
    if scores.empty:
        return
    yield (
        f"A suite's first prediction holds in {percent(scores['accuracy'].mean())} of its items, on average over "
        f"{counted(len(scores), 'suite')}."
    )
    published = scores[~scores["suite"].isin(_NOT_IN_THE_PUBLISHED_MEAN)]
    if len(scores) == _SYNTAXGYM_SUITES == len(published) + len(_NOT_IN_THE_PUBLISHED_MEAN):
        mean = percent(published["accuracy"].mean())
        yield f"Over the {len(published)} suites that Hu et al. (2020) report, the mean accuracy is {mean}."
    if scores["accuracy"].nunique() > 1:
        ordered = scores.sort_values("accuracy", kind="stable")
        weakest = ordered[: min(3, len(scores) // 2)]
        names = listing(f"{row.suite} ({percent(row.accuracy)})" for row in weakest.itertuples())
        yield f"The model does worst on {names}."


def _effects(record: Record, is_single: bool) -> Iterator[str]:
    effects = record.tables["effects"]
    tested = by_interest(effects[effects["verdict"] != Verdict.NONE])
    clear = tested[tested["verdict"].isin(CLEAR)]
    if tested.empty:
        yield _why_untested(record, is_single)
    elif clear.empty:
        yield f"The conditions do not differ clearly in surprisal at any region, in {counted(len(tested), 'test')}."
        yield f"The strongest trend may be chance: {_described(record, _likeliest(tested), is_single)}"
    else:
        shown = clear[: _MOST_EFFECTS if is_single else 0].to_dict("records")
        for number, row in enumerate(shown):
            described, confound = _described(record, row, is_single), _confound(record, row)
            if number == 0:
                yield from (_capital(described), confound)
            else:
                needs_caveat = row["confound"] == "words" or abs(row["value"]) < _SMALL
                yield f"{_capital(described)} {confound}" if needs_caveat else _capital(described)
        yield _count_of_clear(clear, len(tested))


def _likeliest(tested: pd.DataFrame) -> dict[Any, Any]:
    return tested.nsmallest(1, "p").to_dict("records")[0]


def _why_untested(record: Record, is_single: bool) -> str:
    effects = record.tables["effects"]
    if effects.empty:
        mean = fixed(record.tables["sentences"]["surprisal"].mean())
        return f"The design has no effect to test. The mean surprisal of a sentence is {mean} bits."
    if not effects["value"].any():
        return "The conditions have exactly the same surprisal at every region."
    largest = by_interest(effects).to_dict("records")[0]
    if largest["count"] < ENOUGH_ITEMS:
        reason = f"With {counted(largest['count'], 'different item')}, there are too few to test"
    else:
        reason = "Every item gives the same numbers, so nothing can be tested"
    return f"{reason}. {_capital(_described(record, largest, is_single))}"


def _count_of_clear(clear: pd.DataFrame, n_tested: int) -> str:
    text = f"Of {counted(n_tested, 'effect')} tested, {len(clear):,} {'is' if len(clear) == 1 else 'are'} clear"
    if lexical := int((clear["confound"] == "words").sum()):
        text += f". In {lexical:,} of those the region's own words differ, which alone can change its surprisal"
    return text + "."


def _described(record: Record, row: dict[Any, Any], is_single: bool) -> str:
    """A sentence without its capital."""
    conditions = conditions_of(record, row["suite"])
    effect = next(e for e in effects_of(conditions) if (e.name, e.contrast) == (row["effect"], row["contrast"]))
    place = f"at “{row['region']}”" + ("" if is_single else f" in {row['suite']}")
    if row["within"]:
        place += f" (within {row['within']})"
    has_interval = row["verdict"] != Verdict.NONE
    if len(effect.levels) == 1:
        earlier, later = effect.labels(*effect.levels)
        low, high = (row["low"], row["high"]) if row["value"] >= 0 else (-row["high"], -row["low"])
        interval = f" (95% interval {between(low, high, 2)})" if has_interval else ""
        return f"{place}, surprisal is {_higher(row['value'])} for {later} than for {earlier}{interval}."
    interval = f" (95% interval {between(row['low'], row['high'], 2)})" if has_interval else ""
    size = f"{signed(row['value'], 2)} bits{interval}"
    if len(effect.levels) > 2:
        return f"{place}, the interaction of {listing(effect.levels)} is {size}, taken as {effect.contrast}."
    means = record.tables["region_means"]
    means = means[(means["suite"] == row["suite"]) & (means["region"] == row["region"])].set_index("condition")
    simple = _simple_effects(effect, conditions, means["surprisal"])
    return f"{place}, {simple}: an interaction of {size}."


def _simple_effects(effect: Effect, conditions: dict[str, dict[str, str]], means: pd.Series) -> str:
    """The effect of the stronger factor at each level of the other."""

    def at_levels_of(other: str) -> list[float]:
        weighted = pd.Series(effect.weights) * means
        sums = weighted.groupby({name: levels[other] for name, levels in conditions.items()}).sum()
        earlier, later = effect.levels[other]
        return [-sums[earlier], sums[later]]

    other, factor = sorted(effect.levels, key=lambda name: -abs(sum(at_levels_of(name))))
    (earlier, later), (first, second) = effect.labels(factor), effect.levels[other]
    at_first, at_second = at_levels_of(other)
    return (
        f"surprisal is {_higher(at_first)} for {later} than for {earlier} where {other} is {first}, and "
        f"{_higher(at_second)} where it is {second}"
    )


def _higher(bits: float) -> str:
    return f"{fixed(abs(bits), 2)} bits {'lower' if bits < 0 else 'higher'}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _confound(record: Record, row: dict[Any, Any]) -> str:
    words = f"the words at “{row['region']}”"
    neighbours = "the word before them" if record.run["model"]["causal"] else "the words next to them"
    if row["confound"] == "words":
        return f"{_capital(words)} differ between the conditions, so their frequency or length may explain the effect."
    if abs(row["value"]) < _SMALL:
        return "That effect is small, and a model with random weights can show one like it."
    if row["confound"] == "neighbours":
        return f"The frequency of {words} cannot explain that effect, but {neighbours} may be enough."
    return f"Neither the frequency of {words} nor {neighbours} can explain that effect, since both cancel out."


def view_name(view: dict[Any, Any]) -> str:
    start = f"the piece before “{view['source']}”" if view["query"] == "before" else f"“{view['source']}”"
    return f"from {start} to “{view['target']}”"


def views_of(record: Record) -> list[tuple[dict[Any, Any], pd.DataFrame]]:
    """Each pair of regions and kind of query, with its rows of `attention`. The predicting piece comes first."""
    if (attention := record.tables.get("attention")) is None:
        return []
    views = []
    for _, of_link in attention.groupby(VIEW[:3], sort=False):
        views += [(rows[VIEW].iloc[0].to_dict(), rows) for _, rows in of_link.groupby("query")]
    return views


def strongest_heads(rows: pd.DataFrame) -> pd.DataFrame:
    """By how far their attention, averaged over the conditions, exceeds both of its controls."""
    heads = rows.groupby(["layer", "head"], as_index=False)[["attention", "elsewhere", "even"]].mean()
    heads["name"] = heads["layer"].astype(str) + "-" + heads["head"].astype(str)
    heads["excess"] = heads["attention"] - heads[["elsewhere", "even"]].max(axis=1)
    return heads.sort_values("excess", ascending=False, kind="stable")


def effects_in(record: Record, view: dict[Any, Any]) -> pd.DataFrame | None:
    if (effects := record.tables.get("attention_effects")) is None:
        return None
    return effects[(effects[VIEW] == pd.Series(view)).all(axis=1)]


def _seeking_heads(heads: pd.DataFrame, where: str) -> str:
    heads = heads[heads["excess"] >= _LEAST_EXCESS][:3]
    if heads.empty:
        return f"No head attends {where} much more than its habits of position, or even attention, would give."

    def shares(column: str) -> str:
        return listing(percent(100 * share, 0) for share in heads[column])

    subject = f"heads {listing(heads['name'])} pay" if len(heads) > 1 else f"head {heads['name'].iloc[0]} pays"
    control = f"{shares('elsewhere')} at the same distance elsewhere in the sentence"
    if heads["elsewhere"].isna().any():
        control = f"{percent(100 * heads['even'].iloc[0], 0)} for even attention; a fixed distance may explain that"
    owner = "their" if len(heads) > 1 else "its"
    return f"Looking {where}, {subject} {shares('attention')} of {owner} attention, against {control}."


def _attention(record: Record, is_single: bool) -> Iterator[str]:
    views = views_of(record)
    for view, rows in views[:_MOST_VIEWS]:
        where = view_name(view) + ("" if is_single else f" in {view['suite']}")
        text = _seeking_heads(strongest_heads(rows), where)
        effects = effects_in(record, view)
        if effects is not None and len(clear := effects[effects["verdict"].isin(CLEAR)]):
            top = clear.loc[clear["value"].abs().idxmax()]
            text += (
                f" The conditions change this attention most in head {top['layer']}-{top['head']}, by "
                f"{signed(100 * top['value'])} points for {top['contrast']}."
            )
        yield text
    if views:
        yield "Attention shows where a head looks. Whether the model uses that head is a question for headwise patch."

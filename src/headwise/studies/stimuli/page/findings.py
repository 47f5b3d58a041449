"""What the tables of `headwise stimuli` say, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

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
_NOTABLE_SPREAD = 0.01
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
                yield f"{_plainly(record, row)} {_capital(described)}"
                yield confound
            else:
                needs_caveat = row["confound"] == "words" or abs(row["value"]) < _SMALL
                yield f"{_capital(described)} {confound}" if needs_caveat else _capital(described)
        yield _count_of_clear(clear, len(tested))


def _plainly(record: Record, row: dict[Any, Any]) -> str:
    """A clear effect without its numbers."""
    factor, *others = _WordedEffect.of(record, row).factors()
    if others:
        return f"The effect of {factor} depends on {listing(others)}."
    return f"Surprisal depends on {'the condition' if factor == 'condition' else factor}."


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
    worded = _WordedEffect.of(record, row)
    effect = worded.effect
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
    return f"{place}, {worded.simple_effects()}: an interaction of {size}."


@dataclass(frozen=True)
class _WordedEffect:
    """An effect at one region, with what it takes to put it into words."""

    effect: Effect
    conditions: dict[str, dict[str, str]]
    means: pd.Series

    @classmethod
    def of(cls, record: Record, row: dict[Any, Any]) -> Self:
        conditions, means = conditions_of(record, row["suite"]), record.tables["region_means"]
        effect = next(e for e in effects_of(conditions) if (e.name, e.contrast) == (row["effect"], row["contrast"]))
        means = means[(means["suite"] == row["suite"]) & (means["region"] == row["region"])]
        return cls(effect, conditions, means.set_index("condition")["surprisal"])

    def factors(self) -> list[str]:
        """First the one whose levels a sentence compares: that with fewer levels, or else the stronger."""
        if len(names := list(self.effect.levels)) != 2:
            return names

        def rank(factor: str) -> tuple[int, float]:
            other = next(name for name in names if name != factor)
            n_levels = len({levels[factor] for levels in self.conditions.values()})
            return n_levels, -abs(sum(self._at_levels_of(other)))

        return sorted(names, key=rank)

    def simple_effects(self) -> str:
        """Of two factors: the effect of the first at each level of the other."""
        factor, other = self.factors()
        (earlier, later), (first, second) = self.effect.labels(factor), self.effect.levels[other]
        at_first, at_second = self._at_levels_of(other)
        return (
            f"surprisal is {_higher(at_first)} for {later} than for {earlier} where {other} is {first}, and "
            f"{_higher(at_second)} where it is {second}"
        )

    def _at_levels_of(self, other: str) -> list[float]:
        weighted = pd.Series(self.effect.weights) * self.means
        sums = weighted.groupby({name: levels[other] for name, levels in self.conditions.items()}).sum()
        earlier, later = self.effect.levels[other]
        return [-sums[earlier], sums[later]]


def _higher(bits: float) -> str:
    return f"{fixed(abs(bits), 2)} bits {'lower' if bits < 0 else 'higher'}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _confound(record: Record, row: dict[Any, Any]) -> str:
    """It names the effect, since on the page a figure stands between the two."""
    effect = f"the {'interaction' if ') × (' in row['contrast'] else 'effect'} at “{row['region']}”"
    neighbours = "the word before them" if record.run["model"]["causal"] else "the words next to them"
    if row["confound"] == "words":
        return f"{_capital(effect)} may be due to word frequency or length, since the words there differ."
    if abs(row["value"]) < _SMALL:
        return f"{_capital(effect)} is small, and a model with random weights can show one like it."
    text = f"{_capital(effect)} cannot be due to the frequency of the words there"
    if row["confound"] == "neighbours":
        return f"{text}, but {neighbours} may be enough to cause it."
    return f"{text} or to {neighbours}, since the design balances both."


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
        return f"No head attends {where} much more than the positions alone would lead one to expect."

    def shares(column: str) -> str:
        return listing(percent(100 * share, 0) for share in heads[column])

    names = listing(heads["name"])
    lead = f"Heads {names} stand out" if len(heads) > 1 else f"Head {names} stands out"
    they, their = ("They give", "their") if len(heads) > 1 else ("It gives", "its")
    even = f"{percent(100 * heads['even'].iloc[0], 0)} if attention were even"
    control = f"{shares('elsewhere')} at the same distance elsewhere in the sentence, and {even}."
    if heads["elsewhere"].isna().any():
        control = f"{even}. A habit of looking a fixed distance away may explain that."
    return (
        f"{lead} in attending {where}. {they} that region {shares('attention')} of {their} attention, against {control}"
    )


def _largest_change(effects: pd.DataFrame, rows: pd.DataFrame) -> str:
    top = effects.loc[effects["value"].abs().idxmax()]
    text = (
        f"The conditions change this attention most in head {top['layer']}-{top['head']}: the effect "
        f"{top['contrast']} is {signed(100 * top['value'])} percentage points."
    )
    if (spread := rows["even"].max() - rows["even"].min()) >= _NOTABLE_SPREAD:
        text += (
            f" But the conditions differ in length, which alone moves even attention by {fixed(100 * spread)} points."
        )
    return text


def _attention(record: Record, is_single: bool) -> Iterator[str]:
    views = views_of(record)
    for view, rows in views[:_MOST_VIEWS]:
        where = view_name(view) + ("" if is_single else f" in {view['suite']}")
        text = _seeking_heads(strongest_heads(rows), where)
        effects = effects_in(record, view)
        if effects is not None and len(clear := effects[effects["verdict"].isin(CLEAR)]):
            text += f" {_largest_change(clear, rows)}"
        yield text
    if views:
        yield "Attention does not show that the model uses a head. To test that, run headwise patch on the same file."

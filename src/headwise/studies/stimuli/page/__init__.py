"""The page of `headwise stimuli`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.page import Budget, Content
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS
from headwise.stats.verdicts import CLEAR
from headwise.studies.stimuli.claims import has_empty_region
from headwise.studies.stimuli.conditions import labels_by_suite
from headwise.studies.stimuli.page.attention import standouts, views_of
from headwise.studies.stimuli.page.findings import effect_counts, has_many_scores, published_suites, quoted_effects
from headwise.studies.stimuli.page.findings import findings as findings
from headwise.studies.stimuli.page.worded import WordedEffect

_ITEM_BYTES, _EFFECT_BYTES = 1_500_000, 800_000
_CONFOUNDS = {
    "empty": "the region is empty in some conditions",
    "words": "the region's own words",
    "neighbours": "a neighbouring word",
    "none": "the wider context",
}
_EFFECT_COLUMNS = ["region", "effect", "contrast", "within", "count", "value", "low", "high", "verdict", "confound"]


def content(record: Record) -> Content:
    # Imported here, so that the findings do not wait for Altair.
    from headwise.studies.stimuli.page import charts

    tables = record.tables
    suites, effects = list(tables["design"]["suite"].unique()), tables["effects"]
    n_contrasts, n_scores = len(effects.drop_duplicates(["effect", "contrast"])), len(tables["suite_scores"])
    n_items = len(tables["sentences"].drop_duplicates(["suite", "item"]))
    quoted = quoted_effects(record)
    left_out = {
        "regions": shown_of(charts.MOST_SUITES, len(suites), "suites", "region_means"),
        "weakest_suites": shown_of(charts.MOST_IN_THE_PICTURE, n_scores, "suites (the weakest)", "suite_scores"),
        "suites": shown_of(charts.MOST_ROWS, n_scores, "suites (the weakest)", "suite_scores"),
        "effects": shown_of(charts.MOST_PANELS, n_contrasts, "effects", "effects"),
        "attention": shown_of(charts.MOST_VIEWS, len(views_of(record)), "pairs of regions", "attention"),
    }
    is_varied = effects["value"] != 0
    explained = effects.assign(confound=effects["confound"].mask(has_empty_region(record), "empty"))
    rows = explained.loc[is_varied, ["suite", *_EFFECT_COLUMNS]].astype(object)
    listed = Budget(_EFFECT_BYTES).fill(rows.where(rows.notna(), None).to_dict("records"))
    items = Budget(_ITEM_BYTES).fill(_items(record))
    values = {
        "has_many_scores": has_many_scores(record),
        "published": published_suites(tables["suite_scores"]),
        "quoted": [row | {"parts": _parts(record, row)} for row in quoted],
        "effect_counts": effect_counts(effects),
        "standouts": standouts(record),
        "confounds": _CONFOUNDS,
        "clear": CLEAR,
        "suites": suites,
        "n_items": n_items,
        "enough_items": ENOUGH_ITEMS,
        "left_out": left_out,
        "effects_left_out": shown_of(len(listed), int(is_varied.sum()), "effects", "effects"),
        "items_left_out": shown_of(len(items), n_items, "items", "words"),
    }
    formulas = tables["prediction_scores"].to_dict("records")
    data = {"effects": listed, "items": items, "formulas": formulas, "confounds": _CONFOUNDS}
    return Content(charts.figures(record, quoted[0] if quoted else None, n_items), values, data)


def _parts(record: Record, row: dict[Any, Any]) -> list[tuple[str, float]]:
    """Of an interaction of two factors, the two differences that it compares."""
    worded = WordedEffect.of(record, row)
    if len(factors := worded.factors()) != 2:
        return []
    earlier, later = worded.effect.labels(factors[0])
    return [(f"{later} − {earlier}, when {factors[1]} is {level}", bits) for level, bits in worded.simple_effects()]


def _items(record: Record) -> Iterator[dict[str, Any]]:
    """The first item of every suite, then the second, so that those that fit are from all of them."""
    items: dict[tuple[str, str], dict[str, list[Any]]] = {}
    labels = labels_by_suite(record)
    for row in record.tables["words"].itertuples():
        bits = None if pd.isna(row.surprisal) else row.surprisal
        label = labels[row.suite][row.condition]
        items.setdefault((row.suite, row.item), {}).setdefault(label, []).append([row.word, bits, row.region])
    holds = record.tables["predictions"].groupby(["suite", "item"])["holds"].agg(lambda own: own.tolist())
    rank = pd.Series([suite for suite, _ in items]).to_frame("suite").groupby("suite").cumcount()
    for _, (suite, item) in sorted(zip(rank, items, strict=True), key=lambda ranked: ranked[0]):
        sentences = list(items[suite, item].items())
        yield {"suite": suite, "item": item, "sentences": sentences, "holds": holds.get((suite, item), [])}

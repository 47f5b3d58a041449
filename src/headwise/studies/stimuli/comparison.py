"""Results of `stimuli` side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from headwise.results.record import Record
from headwise.runs.study_comparison import HEADLINE, Extract, ScoredUnits, StudyComparison, means
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.small_samples import verdicts_over_items
from headwise.studies.stimuli.claims import by_interest, has_empty_region
from headwise.studies.stimuli.effects import across_items, with_verdicts

MOST_EFFECTS = 60
"""A run with more, such as all of SyntaxGym, has none among its headlines."""
EFFECT = ["suite", "region", "effect", "contrast"]


@dataclass(frozen=True)
class ExtractWithOutcomes(Extract):
    holds: Mapping[str, pd.Series] = field(default_factory=dict)
    """For each part that is one suite: whether its first prediction holds, by the items' keys."""


class Comparison(StudyComparison):
    has_page = True
    incidental = ("attend",)
    of_the_corpus = ("factors", "predict", "space_before_punctuation")

    def headlines(self, record: Record) -> pd.DataFrame:
        """The predictions' accuracy, over all suites and in each; the effects; and the sentences' mean surprisal."""
        (scored,) = self.scored(record)
        estimates = scored.estimate(np.array([scored.rows[key] for key in sorted(scored.rows)]), self.seed)
        totals = {
            metric: ("all", metric, *map(float, (estimate.value, *estimate.interval)))
            for (part, metric), estimate in estimates.items()
            if part == "all"
        }
        scores, effects, rows = record.tables["suite_scores"], record.tables["effects"], []
        if len(scores) > 1:
            rows.append(totals["accuracy"])
        parts = _parts(scores["suite"]) if len(scores) > 1 else ["all"] * len(scores)
        rows += [
            (part, "accuracy", row.accuracy, row.low, row.high)
            for part, row in zip(parts, scores.itertuples(), strict=True)
        ]
        if len(effects) <= MOST_EFFECTS:
            effects = by_interest(effects[(effects["value"] != 0) & ~has_empty_region(record)])
            named = zip(
                effect_names(effects, record.tables["design"]["suite"].nunique()), effects.itertuples(), strict=True
            )
            rows += [(name, "effect", row.value, row.low, row.high) for name, row in named]
        return pd.DataFrame([*rows, totals["surprisal"]], columns=HEADLINE)

    def scored(self, record: Record) -> list[ScoredUnits]:
        """Each suite has the same weight in the accuracy of all. The effects are paired in `paired_tables`."""
        sentences, predictions = record.tables["sentences"], record.tables["predictions"]
        items = [sentences.assign(part="all", metric="surprisal", sum=sentences["surprisal"], count=1.0)]
        keys = sentences[["suite", "item", "key"]].drop_duplicates()
        first = predictions[predictions["prediction"] == 1].merge(keys).assign(metric="accuracy")
        if len(first):
            weight = 1 / first.groupby("suite")["item"].transform("size")
            items.append(first.assign(part="all", sum=100 * first["holds"] * weight, count=weight))
        if first["suite"].nunique() > 1:
            items.append(first.assign(part=_parts(first["suite"]), sum=100.0 * first["holds"], count=1.0))
        return [means("", pd.concat(items))]

    def extract(self, record: Record) -> Extract:
        items = record.tables["sentences"][["suite", "item", "key"]].drop_duplicates()
        by_item = record.tables["item_effects"].merge(items.rename(columns={"key": "sentences"}))
        by_item = by_item.merge(record.tables["effects"][[*EFFECT, "confound"]])
        first = record.tables["predictions"].query("prediction == 1").merge(items).drop_duplicates(["suite", "key"])
        first["part"] = _parts(first["suite"]) if first["suite"].nunique() > 1 else "all"
        holds = {part: rows.set_index("key")["holds"] for part, rows in first.groupby("part")}
        common = super().extract(record)
        return ExtractWithOutcomes(
            common.run, common.headlines, common.scored, by_item.drop(columns="item"), holds=holds
        )

    def with_exact_verdicts(self, differences: pd.DataFrame, extracts: Mapping[str, Extract]) -> pd.DataFrame:
        """The accuracies of all the suites that have few items are one family."""
        holds = {run: each.holds for run, each in extracts.items() if isinstance(each, ExtractWithOutcomes)}
        few = differences[(differences["metric"] == "accuracy") & (differences["sentences"] < ENOUGH_SENTENCES)]
        p = [
            mcnemar(holds[row.first_run].get(row.part), holds[row.second_run].get(row.part)) for row in few.itertuples()
        ]
        judged = differences.copy()
        judged.loc[few.index, "verdict"] = verdicts_over_items(few["low"], few["high"], p, few["sentences"], digits=1)
        return judged

    def paired_tables(
        self, pairs: Sequence[tuple[str, str]], extracts: Mapping[str, Extract]
    ) -> dict[str, pd.DataFrame]:
        """Each effect in the second run minus the first, item by item. A pair's suite is one family of tests."""
        families = []
        for first_run, second_run in pairs:
            first, second = extracts[first_run].table, extracts[second_run].table
            assert first is not None and second is not None
            # A suite is named after its file, so the items are matched by their sentences alone.
            shared = ["sentences", "region", "effect", "contrast"]
            both = first.merge(second.drop(columns="suite").drop_duplicates(shared), on=shared, suffixes=("", "_2"))
            for _, of_suite in both.groupby("suite", sort=False):
                family = with_verdicts(_differences(of_suite)).rename(columns={"value": "difference"})
                families.append(family.assign(first_run=first_run, second_run=second_run))
        columns = ["first_run", "second_run", *EFFECT, "count", "first_effect", "second_effect", "difference"]
        columns += ["low", "high", "p", "verdict", "confound"]
        return {"effect_differences": pd.concat(families)[columns]} if families else {}


def mcnemar(first: pd.Series | None, second: pd.Series | None) -> float:
    """The exact p: of the items in which only one run is right, are as many the first's as the second's?"""
    if first is None or second is None:
        return np.nan
    changes = (second.astype(int) - first.astype(int)).dropna()
    gained, lost = int((changes > 0).sum()), int((changes < 0).sum())
    return stats.binomtest(gained, gained + lost).pvalue if gained + lost else np.nan


def _differences(both: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for names, items in both.groupby(EFFECT, sort=False):
        # Of a decoder and a masked model, the decoder has fewer distinct items.
        keys = min(items["key"], items["key_2"], key=pd.Series.nunique)
        tested = across_items((items["value_2"] - items["value"]).to_numpy()[:, None], list(keys)).to_dict("records")[0]
        effects = {"first_effect": items["value"].mean(), "second_effect": items["value_2"].mean()}
        rows.append(dict(zip(EFFECT, names, strict=True)) | effects | tested | {"confound": items["confound"].iloc[0]})
    return pd.DataFrame(rows)


def effect_names(effects: pd.DataFrame, n_suites: int) -> list[str]:
    """The same for every model, as in `attractor:grammaticality at verb`. An interaction's levels are named only
    where there are several."""
    levels = effects.groupby(["suite", "effect"])["contrast"].transform("nunique")
    return [
        f"{row.effect if ':' in row.effect and count == 1 else row.contrast} at {row.region}"
        + (f" in {row.suite}" if n_suites > 1 else "")
        for row, count in zip(effects.itertuples(), levels, strict=True)
    ]


def _parts(suites: pd.Series) -> list[str]:
    """A user's suite may be called what the total is."""
    return list(suites.replace("all", "all (suite)"))

"""Which effect a report leads with."""

import pandas as pd

from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR
from headwise.studies.stimuli.conditions import conditions_of
from headwise.studies.stimuli.effects import effects_of


def has_empty_region(record: Record) -> pd.Series:
    """For each row of `effects`: whether its region has no words in one of the conditions that it compares.

    The surprisal of 0 there is no measurement, so such an effect is no finding.
    """
    effects = record.tables["effects"]
    texts = record.tables["regions"].groupby(["suite", "region", "condition"])["text"].agg("".join)
    empty = texts[texts == ""].reset_index()
    affected = set()
    for suite, rows in empty.groupby("suite"):
        for effect in effects_of(conditions_of(record, str(suite))):
            regions = rows.loc[rows["condition"].isin(list(effect.weights)), "region"]
            affected |= {(suite, region, effect.name, effect.contrast) for region in regions}
    found = [(row.suite, row.region, row.effect, row.contrast) in affected for row in effects.itertuples()]
    return pd.Series(found, index=effects.index, dtype=bool)


def is_interaction(effects: pd.DataFrame) -> pd.Series:
    return effects["contrast"].str.contains(") × (", regex=False)


def by_interest(effects: pd.DataFrame, value: str = "value") -> pd.DataFrame:
    """Clear effects first. Among them, those that the region's own words cannot explain, then interactions, then the
    largest. All were tested as one family, so choosing among them needs no further correction."""
    order = pd.DataFrame(
        {
            "unclear": ~effects["verdict"].isin(CLEAR),
            "zero": effects[value] == 0,
            "lexical": effects["confound"] == "words",
            "simple": ~is_interaction(effects),
            "small": -effects[value].abs(),
        }
    ).reset_index(drop=True)
    return effects.iloc[order.sort_values(list(order), kind="stable").index]

"""Which effect a report leads with."""

import pandas as pd

from headwise.stats.verdicts import CLEAR


def by_interest(effects: pd.DataFrame, value: str = "value") -> pd.DataFrame:
    """Clear effects first. Among them, those that the region's own words cannot explain, then interactions, then the
    largest. All were tested as one family, so choosing among them needs no further correction."""
    order = pd.DataFrame(
        {
            "unclear": ~effects["verdict"].isin(CLEAR),
            "zero": effects[value] == 0,
            "lexical": effects["confound"] == "words",
            "simple": ~effects["contrast"].str.contains(") × (", regex=False),
            "small": -effects[value].abs(),
        }
    ).reset_index(drop=True)
    return effects.iloc[order.sort_values(list(order), kind="stable").index]

"""Whether each prediction holds in each item. A suite's score is that of its first one (Hu et al. 2020)."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from headwise.corpora.stimuli.formulas import ALL_REGIONS, Formula, Term, parse_prediction, value_of
from headwise.corpora.stimuli.stimulus import Stimulus, Suite
from headwise.errors import HeadwiseError, quote
from headwise.stats import LEVEL
from headwise.studies.stimuli.measures import Measure, without_copies
from headwise.studies.stimuli.tables import typed

_PREDICTIONS = {"suite": "str", "item": "str", "prediction": int, "holds": bool}
_SCORE = {"count": int, "accuracy": float, "low": float, "high": float}


def formulas_for(suite: Suite, predict: Sequence[str] | None) -> list[tuple[str, Formula]]:
    """The user's, or else the file's. Each as it was written, and parsed."""
    written = [predict] if isinstance(predict, str) else predict or suite.predictions
    return [(text.strip(), parse_prediction(text, suite)) for text in written]


def prediction_tables(
    suites: Sequence[Suite], formulas: Mapping[str, Sequence[tuple[str, Formula]]], measured: Mapping[str, Measure]
) -> dict[str, pd.DataFrame]:
    outcomes, scores = [], []
    for suite in suites:
        for number, (text, formula) in enumerate(formulas[suite.name], 1):
            where = {"suite": suite.name, "prediction": number}
            holds = {
                item: bool(value_of(formula, partial(_surprisal, versions, measured)))
                for item, versions in suite.items.items()
            }
            outcomes += [where | {"item": item, "holds": outcome} for item, outcome in holds.items()]
            share = float(np.mean(list(holds.values())))
            low, high = exact_interval(share, len(without_copies(suite).items))
            scores.append(where | {"formula": text, "count": len(holds), "accuracy": 100 * share})
            scores[-1] |= {"low": 100 * low, "high": 100 * high}
    return {
        "predictions": typed(outcomes, _PREDICTIONS),
        "prediction_scores": typed(scores, {"suite": "str", "prediction": int, "formula": "str", **_SCORE}),
        "suite_scores": typed([row for row in scores if row["prediction"] == 1], {"suite": "str", **_SCORE}),
    }


def exact_interval(share: float, items: int) -> tuple[float, float]:
    """Clopper and Pearson's, for a share of so many independent items."""
    hits, misses = share * items, (1 - share) * items
    low = stats.beta.ppf(LEVEL / 2, hits, misses + 1) if hits else 0.0
    high = stats.beta.isf(LEVEL / 2, hits + 1, misses) if misses else 1.0
    return float(low), float(high)


def _surprisal(versions: Mapping[str, Stimulus], measured: Mapping[str, Measure], term: Term) -> float:
    regions = measured[versions[term.condition].id].regions
    if term.region == ALL_REGIONS:
        return float(np.nansum([region.bits for region in regions.values()]))
    if np.isnan(bits := regions[term.region].bits):
        raise HeadwiseError(
            f"A prediction names the region {quote(term.region)}, which is only a sentence's first piece and so has no "
            "surprisal. Use --start-token yes, or put some text first with --prompt."
        )
    return bits

"""Which tests of a feature among the clusters hold, given how many were made."""

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import ratio
from headwise.stats.verdicts import holm, verdicts_of_tests


def corrected(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests with Holm's p and their verdicts, on all pairs and at fixed length.

    A family is all the layers and features of one algorithm, with both kinds of test.
    """
    return pd.concat([_family(rows) for _, rows in tests.groupby("algorithm")] or [_family(tests)]).sort_index()


def _family(tests: pd.DataFrame) -> pd.DataFrame:
    log10_p = tests[["log10_p", "fixed_length_log10_p"]].to_numpy(float).T
    # ε² = H / (n − 1), where n leaves out what is lost by comparing only within one length.
    within = ratio(*tests[["fixed_length_statistic", "fixed_length_effect_size"]].to_numpy(float).T).round() + 1
    pairs = np.stack([tests["count"].to_numpy(float), np.where(np.isnan(within), tests["count"], within)])
    verdict, fixed_verdict = verdicts_of_tests(log10_p, pairs)
    p, fixed_p = holm(log10_p.ravel()).reshape(log10_p.shape)
    return tests.assign(
        log10_p_holm=p, fixed_length_log10_p_holm=fixed_p, verdict=verdict, fixed_length_verdict=fixed_verdict
    )

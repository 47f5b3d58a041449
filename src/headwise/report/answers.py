"""The list of wrong answers, for the pages that have one."""

from typing import Any

import pandas as pd

from headwise.corpora.sheets import ANSWER_SEPARATOR
from headwise.report.page import Budget

MOST_BYTES = 3_000_000
_AROUND = 300
"""Characters of context on each side of the gold answer."""


def wrong_answers(answers: pd.DataFrame, contexts: pd.DataFrame) -> dict[str, Any]:
    """Answers that are no exact match, or a sample of them. The worst come first."""
    texts, wrong = contexts.set_index("context")["text"], answers[answers["exact_match"] == 0]
    rows = []
    for row in wrong.sample(frac=1, random_state=0).itertuples():
        text = texts[row.context]
        at = max(0, text.find(row.gold.split(ANSWER_SEPARATOR)[0] or row.predicted))
        start, end = max(0, at - _AROUND), at + _AROUND
        passage = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
        kind = " · ".join(filter(None, [row.relation, getattr(row, "group", "")]))
        rows.append([kind, row.question, row.gold, row.predicted, round(row.f1), passage])
    return {"wrong": sorted(Budget(MOST_BYTES).fill(rows), key=lambda row: row[4]), "allWrong": len(wrong)}

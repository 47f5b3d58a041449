"""Results of `features` side by side."""

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import HEADLINE, Headline, ScoredUnits, StudyComparison
from headwise.stats.bootstrap import Estimate
from headwise.studies.features.best_layer import best_accuracy, best_effect


class Comparison(StudyComparison):
    incidental = ("features", "transfer_by_layer")

    def headlines(self, record: Record) -> pd.DataFrame:
        """Each feature is a part, and with several treebanks each feature of each."""
        rows = [
            (part, metric, row[metric], row[f"{metric}_low"], row[f"{metric}_high"])
            for part, row in _parts(record).items()
            for metric in ("effect", "accuracy")
            if pd.notna(row[metric])
        ]
        return pd.DataFrame(rows, columns=HEADLINE)

    def scored(self, record: Record) -> list[ScoredUnits]:
        found = []
        for part, row in _parts(record).items():
            lemmas, pairs = (
                table[(table["treebank"] == row["treebank"]) & (table["feature"] == row["feature"])]
                for table in (record.tables["lemma_scores"], record.tables["pair_scores"])
            )
            if len(lemmas) or len(pairs):
                found.append(_scored(part, lemmas, pairs[pairs["edit"] == "controller"]))
        return found


def _parts(record: Record) -> dict[str, pd.Series]:
    summary = record.tables["summary"]
    several = summary["treebank"].nunique() > 1
    return {f"{row['feature']}, {row['treebank']}" if several else row["feature"]: row for _, row in summary.iterrows()}


def _scored(part: str, lemmas: pd.DataFrame, pairs: pd.DataFrame) -> ScoredUnits:
    """Its units are the lemmas that were classified and the sentences that were steered."""
    measures = {
        "accuracy": (best_accuracy, lemmas, np.array([f"lemma {lemma}" for lemma in lemmas["lemma"]], dtype=str)),
        "effect": (best_effect, pairs, pairs["key"].to_numpy(str)),
    }
    keys = np.unique(np.concatenate([of_rows for *_, of_rows in measures.values()]))

    def estimate(rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
        return {
            (part, metric): best(table[kept], seed)
            for metric, (best, table, of_rows) in measures.items()
            if (kept := np.isin(of_rows, keys[rows])).any()
        }

    def units(rows: np.ndarray) -> dict[Headline, int]:
        return {(part, metric): int(np.isin(keys[rows], of_rows).sum()) for metric, (*_, of_rows) in measures.items()}

    return ScoredUnits(part, {str(key): row for row, key in enumerate(keys)}, estimate, units)

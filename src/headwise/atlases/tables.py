"""An atlas's ledger and its runs' evidence → its tables."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headwise.atlases import across
from headwise.atlases.ledger import RUNS, UNREADABLE, Ledger, ListedRun, Pair
from headwise.atlases.questions import QUESTIONS, SPLITTING
from headwise.results import manifest
from headwise.results.index import NOT_APPLICABLE
from headwise.results.tables import tidy
from headwise.runs import evidence
from headwise.runs.evidence import Evidence, Score
from headwise.stats.verdicts import Verdict, verdicts

DONE = "done"
_NUMBERS = ["value", "low", "high", "baseline", "gain_low", "gain_high", "sentences", "layer"]
_ATLAS = ["model", "treebank", "measure", "value", "low", "high", "baseline", "gain", "gain_low", "gain_high"]
_ATLAS += ["verdict", "sentences", "layer", "language", "family", "study", "status", "reason", "report"]
_DEPTH = ["model", "treebank", "measure", "layer", "value", "low", "high", "baseline", "depth"]
_NOT_RUN = "It has not been run to its end. The same command goes on from here."


@dataclass(frozen=True)
class _Outcome:
    status: str
    """Of each measure that has no score, as is `reason`."""
    reason: str = ""
    found: Evidence = Evidence()  # noqa: RUF009 - frozen
    report: str = ""
    notes: tuple[str, ...] = ()


def atlas_tables(ledger: Ledger, folder: Path) -> dict[str, pd.DataFrame]:
    rows: list[dict[str, Any]] = []
    curves, notes, by_head = [], [], defaultdict[Any, list[Any]](list)
    heads = {}
    for pair in ledger.pairs:
        treebank, depth = ledger.treebanks[pair.treebank], ledger.models[pair.model].depth
        about = {
            "model": pair.model,
            "treebank": pair.treebank,
            "language": treebank.language,
            "family": treebank.family,
        }
        for study, question in QUESTIONS.items():
            outcome = _outcome(pair.runs.get(study, ListedRun()), folder)
            found, main = outcome.found, question.measures[0].name
            scores: dict[str, Score] = {score.measure: score for score in found.scores}
            for measure in question.measures:
                numbers = asdict(scores[measure.name]) if measure.name in scores else {"measure": measure.name}
                status, reason = (DONE, "") if measure.name in scores else (outcome.status, outcome.reason)
                how = {"study": study, "status": status, "reason": reason, "report": outcome.report}
                rows.append(about | numbers | how | {"layer": found.layer if measure.name == main else None})
            curves += [
                (pair.model, pair.treebank, main, *p, found.curve_baseline, 100 * p[0] / depth) for p in found.curve
            ]
            notes += [(pair.model, pair.treebank, study, note) for note in outcome.notes]
            is_usable = main in scores and scores[main].sentences >= across.FEWEST_SENTENCES
            for work, gains in found.by_head.items() if is_usable else ():
                by_head[pair.model, main, work].append((treebank.language, np.array(gains, np.float32)))
                heads[pair.model, main] = found.heads
        rows.append(about | _splitting(pair))
    scores_table = _judged(pd.DataFrame(rows))
    treebanks = pd.DataFrame([{"treebank": label, **asdict(listed)} for label, listed in ledger.treebanks.items()])
    treebanks = treebanks.drop(columns=["content", "source"]).astype({"objects_first": float})
    tables = {
        "atlas": scores_table,
        "depth": pd.DataFrame(curves, columns=_DEPTH).astype(dict.fromkeys(_DEPTH[4:], float) | {"layer": int}),
        "treebanks": treebanks,
        "tokenization": pd.DataFrame(
            {"model": p.model, "treebank": p.treebank, **p.tokenization} for p in ledger.pairs
        ),
        "notes": pd.DataFrame(notes, columns=["model", "treebank", "study", "note"]),
        **across.tables(scores_table, treebanks, {label: m.depth for label, m in ledger.models.items()}),
        "shared_heads": across.shared_heads(by_head, heads),
    }
    tables["tokenization"] = tables["tokenization"].dropna()
    return {name: tidy(table) for name, table in tables.items()}


def _outcome(run: ListedRun, folder: Path) -> _Outcome:
    """A folder counts only if it holds the very run that the ledger asks for."""
    home = folder / RUNS / run.folder
    saved = manifest.read(home) if run.folder else {}
    if saved.get("cell", {}).get("key") != run.key:
        return _Outcome(run.status, run.reason or _NOT_RUN)
    if not manifest.is_untouched(home, evidence.FILE, saved):
        return _Outcome("failed", "Its saved result is damaged. The same command makes it again.")
    found = Evidence.from_text((home / evidence.FILE).read_text(encoding="utf-8"))
    report = f"{RUNS}/{run.folder}/report.html" * (home / "report.html").is_file()
    return _Outcome(NOT_APPLICABLE, found.gap, found, report, tuple(saved["notes"]))


def _splitting(pair: Pair) -> dict[str, Any]:
    value, about = pair.tokenization.get(SPLITTING), {"measure": SPLITTING, "study": "check", "report": ""}
    outcome = (DONE, "") if value else (UNREADABLE, "The tokenizer was given no sentence that it can read.")
    return about | {"value": value, "status": outcome[0], "reason": outcome[1]}


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    """One model's scores by one measure, over all its treebanks, are a family of tests."""
    table = table.reindex(columns=_ATLAS).astype(dict.fromkeys(_NUMBERS, float))
    table = table.assign(gain=table["value"] - table["baseline"], verdict=Verdict.NONE.value)
    for _, rows in table.groupby(["model", "measure"]):
        table.loc[rows.index, "verdict"] = verdicts(*(rows[x] for x in ("gain", "gain_low", "gain_high", "sentences")))
    return table

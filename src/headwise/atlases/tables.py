"""An atlas's ledger and its runs' evidence → its tables."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headwise.atlases import across
from headwise.atlases.ledger import RUNS, UNREADABLE, Ledger, ListedRun, ModelOnTreebank
from headwise.atlases.questions import MEASURES, QUESTIONS, SPLITTING
from headwise.results import manifest
from headwise.results.index import NOT_APPLICABLE
from headwise.results.tables import tidy
from headwise.runs import evidence
from headwise.runs.evidence import AtlasQuestion, Evidence
from headwise.stats.margins import by_margin
from headwise.stats.verdicts import Verdict, verdicts

DONE = "done"
WITHDRAWN = "withdrawn"
_NUMBERS = ["value", "low", "high", "baseline", "gain_low", "gain_high", "sentences", "layer"]
_ATLAS = ["model", "treebank", "measure", "value", "low", "high", "baseline", "gain", "gain_low", "gain_high"]
_ATLAS += ["verdict", "sentences", "layer", "language", "family", "study", "status", "reason", "report"]
_DEPTH = ["model", "treebank", "measure", "layer", "value", "low", "high", "baseline", "depth"]
_NOT_RUN = "It has not been run to its end. The same command goes on from here."
_WITHDRAWN = "headwise 0.2 ranked the wrong heads here, so its score means nothing. The same command makes it again."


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
    heads, uncontrolled = {}, set()
    for pair in ledger.pairs:
        treebank, depth = ledger.treebanks[pair.treebank], ledger.models[pair.model].depth
        about = {
            "model": pair.model,
            "treebank": pair.treebank,
            "language": treebank.language,
            "family": treebank.family,
        }
        outcomes = {study: _outcome(pair.runs.get(study, ListedRun()), folder) for study in QUESTIONS}
        version = min(outcome.found.version for outcome in outcomes.values())
        if version < evidence.VERSION:
            uncontrolled.add((pair.model, pair.treebank))
        for study, question in QUESTIONS.items():
            outcome = outcomes[study]
            found, main = outcome.found, question.measures[0].name
            rows += [about | row | {"study": study} for row in _measures(question, outcome, version)]
            curves += [
                (pair.model, pair.treebank, main, *p, found.curve_baseline, 100 * p[0] / depth) for p in found.curve
            ]
            notes += [(pair.model, pair.treebank, study, note) for note in outcome.notes]
            is_usable = any(score.sentences >= across.FEWEST_SENTENCES for score in found.scores)
            for work, gains in found.by_head.items() if is_usable else ():
                by_head[pair.model, main, work].append((treebank.language, np.array(gains, np.float32)))
                heads[pair.model, main] = found.heads
        rows.append(about | _splitting(pair))
    scores_table = with_answers(pd.DataFrame(rows), uncontrolled)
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
        "head_overlap": across.head_overlaps(by_head, heads),
    }
    tables["tokenization"] = tables["tokenization"].dropna()
    return {name: tidy(table) for name, table in tables.items()}


def _measures(question: AtlasQuestion, outcome: _Outcome, version: int) -> Iterator[dict[str, Any]]:
    """A row for each measure. Those that came after the evidence was saved have none."""
    scores = {score.measure: score for score in outcome.found.scores}
    # The report that was drawn with a withdrawn score states it too.
    report = "" if question.measures[0].since > version else outcome.report
    for measure in question.measures:
        is_main, score = measure is question.measures[0], scores.get(measure.name)
        if measure.since > version and not is_main:
            continue
        status, reason = (outcome.status, outcome.reason) if score is None else (DONE, "")
        if score is not None and measure.since > version:
            status, reason = WITHDRAWN, _WITHDRAWN
        how = {"status": status, "reason": reason, "report": report}
        layer = outcome.found.layer if is_main else None
        yield (asdict(score) if score else {"measure": measure.name}) | how | {"layer": layer}


def _outcome(run: ListedRun, folder: Path) -> _Outcome:
    """A folder counts only if it holds the very run that the ledger asks for."""
    home = folder / RUNS / run.folder
    saved = manifest.read(home) if run.folder else {}
    if saved.get("cell", {}).get("key") != run.key:
        return _Outcome(run.status, run.reason or _NOT_RUN)
    if not manifest.is_untouched(home, evidence.FILE, saved):
        return _Outcome("failed", "Its saved result is damaged. The same command makes it again.")
    found = Evidence.from_text((home / evidence.FILE).read_text(encoding="utf-8"))
    report = f"{RUNS}/{run.folder}/report.html" if (home / "report.html").is_file() else ""
    return _Outcome(NOT_APPLICABLE, found.gap, found, report, tuple(saved["notes"]))


def _splitting(pair: ModelOnTreebank) -> dict[str, Any]:
    value, about = pair.tokenization.get(SPLITTING), {"measure": SPLITTING, "study": "check", "report": ""}
    outcome = (DONE, "") if value else (UNREADABLE, "The tokenizer was given no sentence that it can read.")
    return about | {"value": value, "status": outcome[0], "reason": outcome[1]}


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    """One model's scores by one measure, over all its treebanks, are a family of tests."""
    table = table.reindex(columns=_ATLAS).astype(dict.fromkeys(_NUMBERS, float))
    table = table.assign(gain=table["value"] - table["baseline"], verdict=Verdict.NONE.value)
    for _, rows in table[table["status"] == DONE].groupby(["model", "measure"]):
        table.loc[rows.index, "verdict"] = verdicts(*(rows[x] for x in ("gain", "gain_low", "gain_high", "sentences")))
    table["by_margin"] = [
        by_margin(row.verdict, row.gain, row.gain_low, row.gain_high, row.sentences, MEASURES[row.measure].margin).value
        if row.status == DONE and not np.isnan(row.gain)
        else Verdict.NONE.value
        for row in table.itertuples()
    ]
    return table


def with_answers(table: pd.DataFrame, uncontrolled: Container[tuple[str, str]] = ()) -> pd.DataFrame:
    """The row of each question's main measure gets the answer, which weighs all of that question's measures.

    `uncontrolled`: the models and treebanks whose evidence was saved without the controls.
    """
    table, judged = _judged(table), defaultdict[tuple[str, str], dict[str, Any]](dict)
    for row in table[table["status"] == DONE].itertuples():
        judged[row.model, row.treebank][row.measure] = row
    table = table.assign(answer="", answer_verdict="")
    for pair, scores in judged.items():
        for question in QUESTIONS.values():
            if (main := scores.get(question.measures[0].name)) is not None:
                verdict, text = question.answer(scores)
                if verdict == Verdict.ABOVE and pair in uncontrolled:
                    verdict, text = Verdict.NONE, "Cannot tell"
                table.at[main.Index, "answer"], table.at[main.Index, "answer_verdict"] = text, verdict.value
    return table

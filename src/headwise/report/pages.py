"""Each study's page, by the study's name."""

from importlib import import_module
from types import ModuleType

from headwise.report.page import Drawings, compose
from headwise.report.svg import charting
from headwise.report.wording import counted
from headwise.results.record import Record

STUDIES = (
    "heads",
    "probe",
    "layers",
    "finetune_similarity",
    "clusters",
    "finetune_questions",
    "questions",
    "ablate",
    "inspect",
    "compare",
)
"""Each has a package here with `findings(record)` and `content(record)`, and a template of its name."""


def findings(record: Record) -> list[str]:
    found = _package(record).findings(record)
    if skipped := len(record.tables["skipped"]):
        unit = next(each["unit"] for each in record.run["inputs"].values() if each["skipped"])
        found.append(f"Left out: {counted(skipped, unit)}, listed with the reasons in tables/skipped.csv.")
    return found


def draw(record: Record) -> Drawings:
    with charting():
        return compose(record, findings(record), _package(record).content(record))


def _package(record: Record) -> ModuleType:
    return import_module(f"headwise.report.{record.study}")

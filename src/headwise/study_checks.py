"""`headwise.check_study`: the checks that every study must pass, for the tests of another package."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from headwise.cli import app
from headwise.cli.flags import command_line
from headwise.comparison import compare
from headwise.errors import HeadwiseError
from headwise.paths import StrPath
from headwise.runs.plugins.discovery import load_study
from headwise.runs.result import Result, load_result
from headwise.sweeps import sweep


def check_study(function: Callable[..., Result], model: StrPath, **arguments: Any) -> None:
    """Give an installed study the common checks, and raise `AssertionError` at the first that it fails.

    It runs the study in Python, by its command and in a sweep, and all must give the same tables. The result must
    load whole, draw its page, and not differ from itself in `compare`.

    Args:
        function: the study.
        model: the name or folder of a small model.
        arguments: the path of a small `treebank` or of `pairs`, and any options of the study.
    """
    declared = load_study(function.__name__)
    _require(declared.function is function, "The entry point names another function.")
    with tempfile.TemporaryDirectory() as scratch:
        called, typed, swept = (Path(scratch, name) for name in ("called", "typed", "swept"))
        result = function(model, **arguments, out=called)
        _require_same(result, load_result(called), "after it was saved and loaded")
        _require(load_result(called).html == result.html, "The saved result draws another page.")
        if declared.metrics:
            _require("summary" in result.figures, "Its chart is missing.")
        app(command_line(declared, {"model": model, **arguments, "out": typed}), standalone_mode=False)
        _require_same(result, load_result(typed), "when the command runs it again. Draw random numbers from `seed`")
        if not declared.metrics:
            return
        try:
            cells = sweep({"study": declared.name, "models": [model], "corpora": [arguments]}, out=swept).cells
        except HeadwiseError as error:
            raise AssertionError(f"It cannot be swept. {error}") from error
        _require(cells["status"][0] == "done", f"It fails in a sweep: {cells['message'][0]}")
        _require_same(result, load_result(swept / cells["folder"][0]), "in a sweep")
        differences = compare([called, shutil.copytree(called, Path(scratch, "copy"))]).tables["differences"]
        is_paired = len(differences) == len(result.metrics)
        _require(is_paired and not differences[["difference", "low", "high"]].to_numpy().any(), "It is not paired.")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _require_same(first: Result, second: Result, when: str) -> None:
    _require(_texts(first.tables) == _texts(second.tables), f"Its tables are not the same {when}.")
    _require(first.findings == second.findings, f"Its findings are not the same {when}.")


def _texts(tables: Mapping[str, Any]) -> dict[str, str]:
    """A sweep may spell a file's path otherwise."""
    return {name: table.drop(columns="file", errors="ignore").to_csv() for name, table in tables.items()}

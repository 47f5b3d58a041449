"""A result goes to disk in two steps: its data, and then its drawings, whose failure must not cost the run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from headwise.errors import warn

if TYPE_CHECKING:
    from headwise.runs.result import Result

    SecondStep = Callable[[Result, Path], None]


def draw_into(result: Result, folder: Path) -> None:
    """The report and the figures of a result whose data is in `folder`."""
    from headwise.results.folder import redraw

    try:
        drawings = result._drawings()
    except Exception as error:
        error.add_note(f"The tables are saved in {folder}, without the report.")
        raise
    redraw(folder, drawings.files)
    if drawings.failure:
        warn(missing_charts(drawings.failure, folder))


def missing_charts(cause: str, folder: Path) -> str:
    return f"The tables are saved, but not the charts: {cause}. `headwise report {folder}` draws them, on any machine."


_second_step: ContextVar[SecondStep] = ContextVar("second_step", default=draw_into)


@contextmanager
def instead_of_drawing(step: SecondStep) -> Iterator[None]:
    """What follows in this block once a result's data is saved. The command prints the findings first."""
    token = _second_step.set(step)
    try:
        yield
    finally:
        _second_step.reset(token)


def save_result(result: Result, folder: Path, *, checked: bool = False) -> None:
    """`checked`: the folder passed its check before the work."""
    from headwise.results.folder import SavedBeside, save

    try:
        save(result, folder, {}, checked=checked)
    except SavedBeside as elsewhere:
        _second_step.get()(result, elsewhere.folder)
        raise
    _second_step.get()(result, folder)

"""`headwise sweep`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from headwise.api.compare import compare
from headwise.api.result import Result
from headwise.errors import FileError, HeadwiseError, require_at_least, require_choice, require_extra
from headwise.paths import StrPath, as_path
from headwise.progress import announce, progress
from headwise.results import folder as folders
from headwise.results import index
from headwise.sweeps.check import Checked, check_cells
from headwise.sweeps.jobs import Jobs
from headwise.sweeps.plan import read_plan
from headwise.sweeps.worker import Failure, Finished, Worker, failure

ENGINES = ("process", "ray")
COMPARISON = "comparison"


@dataclass(frozen=True, eq=False)
class Sweep:
    """In a notebook it shows its comparison."""

    folder: Path
    cells: pd.DataFrame
    """Each one's model, corpus, folder, message, and status: `done`, `kept` from an earlier run, or `failed`."""
    comparison: Result | None
    """Of the finished cells, if there are two."""

    def _repr_html_(self) -> str:
        return self.cells.to_html(index=False) + (self.comparison._repr_html_() if self.comparison else "")


def sweep(
    plan: StrPath | Mapping[str, Any],
    *,
    out: StrPath,
    engine: str = "process",
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int | None = None,
) -> Sweep:
    """Run one study over models × corpora, and compare the results. A cell that fails does not raise.

    Args:
        plan: a TOML file, or the same as a dictionary.
        out: gets a result's folder for each cell. Cells that are finished there already are kept.
        engine: `process`, or `ray`: on the cluster at `address`, on the one that this process is connected to, or
            else on a local instance.
        workers: on Ray; by default one for each GPU, or else for each CPU as far as memory goes.
        limit, seed: for every cell, in place of the plan's.
    """
    require_choice("engine", engine, ENGINES)
    require_at_least("workers", workers, 1)
    if engine == "ray":
        require_extra("ray", "--engine ray")
        require_choice("On Ray, device", device or "cpu", ("cpu", "cuda", "mps"))
    elif address or workers:
        raise HeadwiseError("--address and --workers go with --engine ray.")
    folder = as_path(out)
    if folder.exists() and (not folder.is_dir() or folders.study_in(folder)):
        raise FileError(
            folder, None, "this is a file or a single result, not a sweep's folder", "Choose another --out."
        )
    index.finished(folder)
    folders.check_destination(folder / COMPARISON, "compare")
    overrides = {name: value for name, value in {"limit": limit, "seed": seed}.items() if value is not None}
    checked = check_cells(read_plan(plan, overrides), folder)
    if not address:
        from headwise.models.devices import pick_device

        pick_device(device)
    with _holding(folder):
        cells = _run(checked, folder, engine, address, workers, device)
        done = index.finished(folder) or []
        if len(done) > 1:
            return Sweep(folder, cells, compare(done, seed=seed or 0, out=folder / COMPARISON))
        if (folder / COMPARISON).exists():
            names = (folder / f"outdated-{COMPARISON}-{n}" for n in count(1))
            (folder / COMPARISON).rename(next(name for name in names if not name.exists()))
        return Sweep(folder, cells, None)


def _run(
    checked: Sequence[Checked], folder: Path, engine: str, address: str | None, workers: int | None, device: str | None
) -> pd.DataFrame:
    rows = [
        (each.cell.model, each.cell.inputs.name, each.cell.folder, "kept" if _is_kept(each, folder) else "waiting", "")
        for each in checked
    ]
    cells = pd.DataFrame(rows, columns=list(index.COLUMNS))
    todo = [each for each, status in zip(checked, cells["status"], strict=True) if status == "waiting"]
    folders.require_space(folder / COMPARISON, sum(each.result_bytes for each in todo))
    index.write(folder, cells)
    # Model by model, so that each is loaded once; the largest corpus first, so that workers end together.
    models = list(dict.fromkeys(each.cell.checkpoint for each in todo))
    todo.sort(key=lambda each: (models.index(each.cell.checkpoint), -each.words))

    with progress("Sweeping", sum(each.words for each in todo), "words") as bar:

        def ended(each: Checked, outcome: Finished | Failure) -> None:
            if isinstance(outcome, Finished):
                try:
                    outcome.save(folder / each.cell.folder)
                except HeadwiseError as error:
                    outcome = failure(error)
            status = ("failed", outcome.message) if isinstance(outcome, Failure) else ("done", "")
            cells.loc[cells["folder"] == each.cell.folder, ["status", "message"]] = status
            index.write(folder, cells)
            announce(f"[{(cells['status'] != 'waiting').sum()}/{len(cells)}] {each.cell}: {status[0]}")
            bar.update(each.words)

        jobs = Jobs(todo, ended)
        if engine == "ray" and todo:
            from headwise.sweeps.on_ray import run_on_ray

            run_on_ray(jobs, address, workers, device)
        else:
            worker = Worker(device)
            while job := jobs.take(shard=False):
                jobs.follow(job, worker.do(job))
    return cells


def _is_kept(each: Checked, folder: Path) -> bool:
    """Whole, and made from the same model, corpus and options."""
    try:
        cell = folders.verified_run(folder / each.cell.folder).get("cell", {})
    except HeadwiseError:
        return False
    return (cell.get("key"), cell.get("corpus")) == (each.key, each.cell.inputs.name)


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise FileError(folder, None, "another sweep is running in it", "Wait, or choose another --out.") from error
    except OSError as error:
        raise FileError(folder, None, f"it cannot be written ({error.strerror})", "Choose another --out.") from error
    with held:
        yield

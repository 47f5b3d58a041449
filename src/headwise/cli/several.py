"""The commands over many runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.terminal import say, summarise

_RAY = "With --engine ray"


def sweep(
    plan: Annotated[Path, Argument(metavar="PLAN.toml", help="The study, its models and its corpora.")],
    out: Annotated[Path, Option(metavar="DIR", help="Folder for the results. A rerun keeps its finished cells.")],
    engine: Annotated[str, Option(metavar="NAME", help="process, or ray for several at once.")] = "process",
    address: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help="The head node of a Ray cluster.",
            show_default="a local Ray",
            rich_help_panel=_RAY,
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            metavar="N", help="Models in memory at once.", show_default="one for each GPU or CPU", rich_help_panel=_RAY
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seed for every cell.", show_default="the plan's, or 0")
    ] = None,
    device: o.Device = None,
    limit: o.Limit = None,
) -> None:
    """Run one study over models × corpora, and compare the results."""
    done = headwise.sweep(
        plan, out=out, engine=engine, address=address, workers=workers, device=device, limit=limit, seed=seed
    )
    if done.comparison:
        summarise(done.comparison, done.folder / "comparison")
    counts = ", ".join(f"{n} {status}" for status, n in done.cells["status"].value_counts().items())
    say("Cells: ", f"{counts}, listed in {done.folder / 'sweep.csv'}")
    failed = done.cells[done.cells["status"] == "failed"]
    for cell in failed.itertuples():
        say("Failed: ", f"{cell.model} on {cell.corpus}: {cell.message}", "bold red", stderr=True)
    if len(failed):
        raise typer.Exit(1)


def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="Results of one study, or folders that hold them.")],
    signal: Annotated[
        str | None, Option(metavar="NAME", help="For heads: norm or attention.", show_default="the first result's")
    ] = None,
    direction: Annotated[
        str | None,
        Option(metavar="NAME", help="For heads: to_governor or from_governor.", show_default="the first result's"),
    ] = None,
    out: o.Out = None,
    seed: o.Seed = 0,
) -> None:
    """How do models, languages and checkpoints differ?"""
    with o.destination(out, "compare") as folder:
        summarise(headwise.compare(folders, signal=signal, direction=direction, seed=seed, out=folder), folder)

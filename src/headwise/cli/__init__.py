"""Arguments → one API call → a short summary."""

from typing import Annotated

import typer

import headwise
from headwise.cli import behaviour, housekeeping, layers, several, similarity, syntax
from headwise.cli.terminal import reporting_problems

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_START, _STUDIES, _MANY, _KEEP = "Start here", "Studies", "Many runs", "Housekeeping"
for panel, commands in {
    _START: (syntax.demo, syntax.inspect),
    _STUDIES: (syntax.heads, syntax.probe, layers.layers, similarity.clusters, behaviour.questions, behaviour.ablate),
    _MANY: (several.sweep, several.compare),
    _KEEP: (housekeeping.report, housekeeping.cache),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
finetune = typer.Typer(no_args_is_help=True, help="Train a model for similarity or for questions.")
finetune.command("similarity")(similarity.finetune)
finetune.command("questions")(behaviour.finetune)
app.add_typer(finetune, name="finetune", rich_help_panel=_STUDIES)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"headwise {headwise.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """What a transformer knows about language, and where."""


def main() -> None:
    with reporting_problems():
        app(prog_name="headwise")

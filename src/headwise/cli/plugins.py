"""The commands of other packages' studies. `--help` lists them without importing any, so none can slow or break it."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from headwise.cli.commands import study_command
from headwise.cli.flags import NoFlagLost, as_help
from headwise.runs.plugins import discovery


class WithPlugins(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [*super().list_commands(ctx), *(name.replace("_", "-") for name in discovery.usable())]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if own := super().get_command(ctx, cmd_name):
            return own
        name = cmd_name.replace("-", "_")
        if discovery.fault_of_name(name) or not (entries := discovery.registered().get(name)):
            return None
        package = entries[0].dist
        summary = package.metadata["Summary"] if package and "Summary" in package.metadata else ""
        text = f"{summary} (from {discovery.package_of(entries[0])})".lstrip()
        return _NotYetImported(cmd_name, help=as_help(text), rich_help_panel="Studies from other packages")


class _NotYetImported(TyperCommand):
    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> Any:
        app = typer.Typer(add_completion=False)
        app.command(self.name, cls=NoFlagLost)(study_command(discovery.load_study(str(self.name).replace("-", "_"))))
        return typer.main.get_command(app).make_context(info_name, args, parent, **extra)

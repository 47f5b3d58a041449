"""What programs rely on: names with their arguments, commands with their flags, and tables with their columns.

`python -m tests.released.surface`, run on a release, writes `surface.json`. Never edit that file to make a test pass.
"""

import contextlib
import dataclasses
import inspect
import json
import os
import tempfile
from pathlib import Path

import typer

import headwise
from headwise import cli
from tests.released.runs import runs_with_every_table

FILE = Path(__file__).with_name("surface.json")


def arguments(function):
    return {
        name: {"place": None if p.kind is p.KEYWORD_ONLY else place, "default": _default(p)}
        for place, (name, p) in enumerate(inspect.signature(function).parameters.items())
    }


def _default(parameter):
    return "required" if parameter.default is parameter.empty else repr(parameter.default)


def names():
    found = {}
    for name in headwise.__all__:
        value = getattr(headwise, name)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        found[name] = {} if is_error else arguments(value)
        if dataclasses.is_dataclass(value):
            for member in {field.name for field in dataclasses.fields(value)} | set(dir(value)):
                if not member.startswith("_"):
                    method = getattr(value, member, None)
                    found[f"{name}.{member}"] = arguments(method) if inspect.isfunction(method) else {}
    return found


def commands(command=None, path="headwise"):
    command = command or typer.main.get_command(cli.app)
    found = {path: {}}
    positional = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        place = positional.index(parameter) if parameter in positional else None
        for flag in [*parameter.opts, *parameter.secondary_opts] if place is None else [f"argument {place + 1}"]:
            found[path][flag] = {
                "default": "required" if parameter.required else repr(parameter.default),
                "switch": getattr(parameter, "is_flag", False),
                "repeats": parameter.multiple or parameter.nargs == -1,
            }
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{path} {name}")
    return found


def tables(result):
    return {name: list(table.columns) for name, table in result.tables.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["HEADWISE_CACHE"] = f"{scratch}/cache"
        columns = {name: tables(result) for name, result in runs_with_every_table()}
    sections = {"names": names(), "commands": commands(), "tables": columns}
    lines = {
        section: ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(entries.items()))
        for section, entries in sections.items()
    }
    FILE.write_text("{\n" + ",\n".join(f' "{name}": {{\n{text}\n }}' for name, text in lines.items()) + "\n}\n")

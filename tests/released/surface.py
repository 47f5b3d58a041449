"""What a release's manual shows: names with their arguments, commands with their flags, and tables with their columns.

`python -m tests.released.surface`, run on a release, writes `surface.json`. Never edit that file to make a test pass.
"""

import contextlib
import dataclasses
import inspect
import json
import os
import re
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
        # Users build a Checkpoint. The other classes are only handed to them.
        found[name] = {} if inspect.isclass(value) and name != "Checkpoint" else arguments(value)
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


def in_the_manual(names, commands, tables):
    """The reference lists every public name with its arguments. The rest counts only if a page for users names it."""
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *(page for page in root.glob("docs/**/*.md") if page.name != "architecture.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    words, flags = set(re.findall(r"\w+", text)), set(re.findall(r"--[\w-]+", text))
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```python.*?```|(?<!`)`[^`\n]+`", text))))
    return {
        "names": {name: its for name, its in names.items() if "." not in name or name.split(".")[1] in in_code},
        "commands": {
            command: {flag: x for flag, x in its.items() if flag in flags or flag.startswith("argument")}
            for command, its in commands.items()
        },
        "tables": {
            run: {table: [x for x in columns if x in words] for table, columns in its.items() if table in in_code}
            for run, its in tables.items()
        },
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["HEADWISE_CACHE"] = f"{scratch}/cache"
        columns = {name: tables(result) for name, result in runs_with_every_table()}
    sections = in_the_manual(names(), commands(), columns)
    lines = {
        section: ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(entries.items()))
        for section, entries in sections.items()
    }
    FILE.write_text("{\n" + ",\n".join(f' "{name}": {{\n{text}\n }}' for name, text in lines.items()) + "\n}\n")

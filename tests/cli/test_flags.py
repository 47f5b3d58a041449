"""No value that the user typed is dropped."""

import sys

import pytest
import typer

from headwise import HeadwiseError, cli


def every_command(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from every_command(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_every_flag_of_every_command_counts_twice_or_is_refused():
    counted, refused = set(), set()
    for name, command in every_command(typer.main.get_command(cli.app)):
        options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
        arguments = ["1" for parameter in command.params if parameter not in options and parameter.required]
        for option in options:
            required = [
                word for other in options if other.required and other != option for word in (other.opts[0], "1")
            ]
            for second in *option.opts, *option.secondary_opts:
                twice = [option.opts[0], second] if option.is_flag else [option.opts[0], "2", f"{second}=3"]
                line = [*arguments, *required, *twice]
                if option.multiple:
                    assert list(command.make_context(name, line).params[option.name]) == ["2", "3"], (name, second)
                    counted.add((name, second))
                else:
                    with pytest.raises(HeadwiseError, match=f"{option.opts[0]} is given more than once"):
                        command.make_context(name, line)
                    refused.add((name, second))
    assert counted >= {("atlas", "--treebank"), ("judge", "--paradigm"), ("report", "--relation")}
    assert refused >= {("heads", "--where"), ("judge", "--mask-heads"), ("finetune questions", "--no-normalise")}


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("heads m t --where a=b --where c=d", "join the conditions"),
        ("extract m t --layers 1 --layers 2", "with commas"),
        ("judge m --treebank a --treebank b", "takes one value"),
    ],
)
def test_the_refusal_says_how_to_give_both(monkeypatch, capsys, line, advice):
    monkeypatch.setattr(sys, "argv", ["headwise", *line.split()])
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    assert advice in capsys.readouterr().err


def test_a_value_that_is_spelt_like_its_flag_is_no_repeat():
    command = typer.main.get_command(cli.app).commands["heads"]
    assert command.make_context("heads", ["m", "t", "--prompt", "--prompt"]).params["prompt"] == "--prompt"


def test_typer_is_told_to_leave_patterns_to_the_readers(monkeypatch):
    asked = {}
    monkeypatch.setattr(typer.core.TyperGroup, "main", lambda self, **options: asked.update(options))
    cli.main()
    assert asked["windows_expand_args"] is False

"""A result's methods paragraph, as one line of text."""

import tomllib
from dataclasses import replace
from pathlib import Path

from headwise.paper.latex import sources
from headwise.runs.presentation import presentation_of


def methods(result, **changes):
    file = Path(presentation_of(result.run).module("page").__path__[0], "paper.toml")
    changed = replace(result, run={**result.run, **changes})
    text = sources(changed, tomllib.loads(file.read_text(encoding="utf-8")), [], set())["methods.tex"]
    return " ".join(text.replace(r"\allowbreak{}", "").split())

"""A result's methods paragraph, as one line of text."""

import tomllib
from dataclasses import replace
from pathlib import Path

from headwise.paper.latex import sources
from headwise.runs.registry import study_named


def methods(result, **changes):
    file = Path(study_named(result.study).module("page").__path__[0], "paper.toml")
    changed = replace(result, run={**result.run, **changes})
    text = sources(changed, tomllib.loads(file.read_text(encoding="utf-8")), [], set())["methods.tex"]
    return " ".join(text.replace(r"\allowbreak{}", "").split())

"""Prints each lower bound of pyproject.toml as `NAME==VERSION`, with Python's own first: constraints for pip."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
requirements = chain(
    [f"python{project['requires-python']}"], project["dependencies"], *project["optional-dependencies"].values()
)
for requirement in requirements:
    if bounded := re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement):
        print(f"{bounded[1]}=={bounded[2]}")

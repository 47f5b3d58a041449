"""Users' TOML files."""

import tomllib
from pathlib import Path
from typing import Any

from headwise.corpora.io.text import read_lines
from headwise.errors import FileError


def read_toml(path: Path, shape: str) -> tuple[dict[str, Any], list[str]]:
    """The content and the lines. `shape` says what the file should look like."""
    try:
        lines = [text for _, text in read_lines(path, whole=True)]
    except FileError as error:
        way_out = "Save it as UTF-8 text." if error.line else error.way_out or "Check the path."
        raise FileError(path, error.line, error.cause, way_out) from error
    try:
        return tomllib.loads("\n".join(lines)), lines
    except (ValueError, RecursionError) as error:
        way_out = f"{shape} Text with a \\ in it, such as a path, needs 'single quotes'."
        raise FileError(path, None, f"this is not valid TOML: {error}", way_out) from error

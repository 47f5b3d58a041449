"""Tables as CSV that is safe in a spreadsheet and reads back exactly."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from headwise.spreadsheet_escaping import guard, unguard

_KINDS = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}
# With CRLF as the line ending, the writer quotes any text that holds either character.
_CSV = {"index": False, "lineterminator": "\r\n"}


def column_types(table: pd.DataFrame) -> dict[str, str]:
    return {name: _KINDS.get(dtype.kind, "str") for name, dtype in table.dtypes.items()}


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """The table in the four types that are stored, so that it equals what is loaded back."""
    return table.astype(column_types(table)).reset_index(drop=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    _substitute(table, guard).to_csv(path, encoding="utf-8", **_CSV)


def table_text(table: pd.DataFrame) -> str:
    return _substitute(table, guard).to_csv(**_CSV)


def read_table(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Only a number can be missing: `NA` and `null` are words."""
    # pandas' own parsing of decimals can be off in the last digit, so they are read as text first.
    decimals = [name for name, kind in types.items() if kind == "float64"]
    table = pd.read_csv(
        path, dtype=dict(types) | dict.fromkeys(decimals, "object"), na_filter=False, skip_blank_lines=False
    )
    for name in decimals:
        table[name] = np.array([float(text or "nan") for text in table[name].tolist()], dtype=np.float64)
    return _substitute(table[list(types)], unguard)


def _substitute(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    table = table.copy()
    for name, kind in column_types(table).items():
        if kind == "str":
            changed = {text: change(text) for text in table[name].unique()}
            if any(text != new for text, new in changed.items()):
                table[name] = table[name].map(changed).astype("str")
    return table

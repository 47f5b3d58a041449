"""A small record with awkward text in it."""

import numpy as np
import pandas as pd

from headwise.results import folder
from headwise.results.record import Record
from headwise.results.tables import tidy

WORDS = [
    "NA",
    "null",
    "nan",
    "",
    " ",
    "007",
    "True",
    "=1+1",
    "'=1",
    "-",
    "+x",
    "@a",
    "\t=1",
    "'s",
    'a"b,c',
    "a\rb",
    "漢字",
]


def record(value=1, inputs=None):
    table = pd.DataFrame({"word": WORDS, "n": -value, "share": [np.nan, *[-0.1 / 3] * (len(WORDS) - 1)], "flag": True})
    tables = {"words": tidy(table), "empty": tidy(pd.DataFrame(columns=["word"]))}
    return Record(
        dict.fromkeys(["study", "seed", "settings", "model", "notes"], 0) | {"inputs": inputs or {}},
        tables,
        {"grid": np.eye(2, dtype=np.uint8)},
        {"trees/a.conllu": "ñ\n"},
    )


def value_in(path):
    return -folder.load(path).tables["words"]["n"][0]

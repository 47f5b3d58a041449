"""An atlas's tables without what may not be passed on: the corpora's text, and the paths of this machine."""

import re

import pandas as pd

from headwise.atlases.ledger import UNREADABLE, Ledger
from headwise.paths import cache_folder

_WITHOUT_TEXT = {"failed": "The run failed.", UNREADABLE: "The treebank could not be read."}
"""Such a message may hold anything."""
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|“.*”""")
"""A message shows the user's text only in quotation marks: see `errors.quote`."""
_FOLDERS = re.compile(r"(?<![^\s(])(?:[A-Za-z]:|~)?[/\\](?:[^\s/\\]*[/\\])+")
"""Of an absolute path."""


def publishable(tables: dict[str, pd.DataFrame], ledger: Ledger) -> dict[str, pd.DataFrame]:
    labels = {model.name: label for label, model in ledger.models.items()}
    labels |= {treebank.source: label for label, treebank in ledger.treebanks.items()}
    labels[str(cache_folder())] = "cache"
    paths = sorted((path for path in labels if "/" in path or "\\" in path), key=len, reverse=True)

    def without_paths(text: str) -> str:
        for path in paths:
            text = text.replace(path, labels[path])
        return _FOLDERS.sub("", text)

    scores, notes = tables["atlas"], tables["notes"]
    reasons = scores["status"].map(_WITHOUT_TEXT).fillna(scores["reason"])
    return tables | {
        "atlas": scores.assign(report="", reason=reasons.map(without_paths)),
        "notes": notes.assign(note=[_QUOTED.sub("“…”", without_paths(note)) for note in notes["note"]]),
    }

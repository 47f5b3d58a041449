"""GUM's `splits.md`: a heading for each split, over a list of its documents."""

import re
from pathlib import Path

from headwise.corpora.io.text import read_lines
from headwise.errors import FileError

_HEADING = re.compile(r"#+\s*(.+)")
_ITEM = re.compile(r"[*+-]\s+(.+)")


def read_documents(path: Path, encoding: str | None) -> dict[str, set[str]]:
    documents: dict[str, set[str]] = {}
    split = None
    for _, line in read_lines(path, encoding):
        if heading := _HEADING.fullmatch(line.strip()):
            split = heading[1].lower()
        elif split and (item := _ITEM.fullmatch(line.strip())):
            documents.setdefault(split, set()).add(item[1])
    if not documents:
        way_out = "It needs headings such as '## train', each over lines such as '* document_name'."
        raise FileError(path, None, "this is not a list of splits", way_out)
    return documents

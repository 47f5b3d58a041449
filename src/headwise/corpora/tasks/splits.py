"""GUM's `splits.md`: a heading for each split, over a list of its documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.tasks.sources import Source, document_name
from headwise.corpora.text import read_lines
from headwise.errors import FileError, quote

_HEADING = re.compile(r"#+\s*(.+)")
_ITEM = re.compile(r"[*+-]\s+(.+)")


@dataclass(frozen=True)
class SplitList:
    path: Path
    documents: dict[str, set[str]]

    def select(self, sources: Sequence[Source], split: str) -> list[Source]:
        """The files of the split's documents. Some may be absent: GUM lists more than it ships."""
        selected = []
        for part in dict.fromkeys(source.part or split for source in sources):
            if part not in self.documents:
                way_out = f"It has: {', '.join(self.documents)}."
                raise FileError(self.path, None, f"it lists no split {quote(part)}", way_out)
            files = [source.path for source in sources if (source.part or split) == part]
            if not (listed := [file for file in files if document_name(file) in self.documents[part]]):
                cause = f"no document of {quote(part)} is among the files given, such as {files[0]}"
                way_out = "Give the folder of documents, or write FOLDER#dev to take another split."
                raise FileError(self.path, None, cause, way_out)
            selected += [Source(file, part) for file in listed]
        return selected


def read_split_list(path: Path, encoding: str | None) -> SplitList:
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
    return SplitList(path, documents)

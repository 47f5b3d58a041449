"""The files of one split, from a folder that holds the documents of all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.tasks.sources import TaskFile, document_name
from headwise.errors import FileError, quote


@dataclass(frozen=True)
class SplitList:
    path: Path
    documents: dict[str, set[str]]

    def select(self, sources: Sequence[TaskFile], split: str) -> list[TaskFile]:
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
            selected += [TaskFile(file, part) for file in listed]
        return selected

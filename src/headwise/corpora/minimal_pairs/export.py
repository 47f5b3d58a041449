"""Minimal pairs as a table that a linguist can correct in a spreadsheet, and that reads back."""

from pathlib import Path

from headwise.corpora.io.new_sheet import write_new_sheet
from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.errors import FileError
from headwise.paths import StrPath, as_path
from headwise.spreadsheet_escaping import guard

COLUMNS = ("pair", "good", "bad", "paradigm", "phenomenon", "distance", "attractors")


def check_export(path: StrPath) -> Path:
    """Refuse a place where the pairs cannot go, before any work is spent on them."""
    file = as_path(path)
    if file.suffix.lower() != ".csv":
        raise FileError(file, None, "minimal pairs are written as CSV", "Give a name that ends in .csv.")
    if file.exists():
        raise FileError(file, None, "it exists, and may hold someone's corrections", "Choose another name.")
    if not file.parent.is_dir():
        raise FileError(file, None, "its folder does not exist", "Check the path.")
    return file


def write_minimal_pairs(pairs: MinimalPairs, path: StrPath) -> Path:
    """Save minimal pairs as a new CSV file, which `load_minimal_pairs` reads. An existing file is never replaced.

    Args:
        pairs: from `agreement_pairs` or `load_minimal_pairs`.
        path: the file to write.
    """
    file = check_export(path)
    rows = [
        [*map(guard, (pair.id, pair.good, pair.bad, pair.paradigm, pair.phenomenon)), pair.distance, pair.attractors]
        for pair in pairs.sentences
    ]
    header = list(COLUMNS)
    if any(pair.item for pair in pairs.sentences):
        header.append("item")
        rows = [[*row, guard(pair.item)] for row, pair in zip(rows, pairs.sentences, strict=True)]
    write_new_sheet(file, [header, *rows])
    return file

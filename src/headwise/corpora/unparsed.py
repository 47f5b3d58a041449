"""Telling a treebank from a tagger's output, whose governors only fill the column."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from headwise.errors import FileError

if TYPE_CHECKING:
    from headwise.corpora.treebank import Tree

_LEAST_WORDS = 3
"""Every shorter tree has the shape of a filler."""
_LEAST_SENTENCES = 10
"""Before a shape alone, with labels, raises doubt."""
_PARSE_IT = "Run a dependency parser on it first."


def check_parsed(trees: "Sequence[Tree]") -> list[str]:
    """Refuse a file whose trees are all fillers without labels. Returns notes on what only looks like one."""
    notes = []
    for path, in_file in groupby(trees, lambda tree: tree.path):
        telling = [tree for tree in in_file if len(tree.words) >= _LEAST_WORDS]
        fillers = [tree for tree in telling if _filler(tree)]
        blank = [tree for tree in fillers if _is_unlabelled(tree)]
        if blank and len(blank) == len(telling):
            cause = f"it was never parsed: every governor is {_filler(blank[0])}, and no relation is named"
            raise FileError(path, blank[0].line, cause, _PARSE_IT)
        labels = {label.lower() for tree in telling for label in tree.relations}
        if len(fillers) == len(telling) >= _LEAST_SENTENCES and labels <= {"_", "root", "dep"}:
            notes.append(
                f"{path} may never have been parsed: every governor is {_filler(fillers[0])}, "
                f"and no relation is more than 'dep'. {_PARSE_IT}"
            )
        elif blank and not all(map(_is_unlabelled, telling)):
            notes.append(
                f"{len(blank):,} sentence(s) of {path}, the first at line {blank[0].line}, seem never to have been "
                f"parsed: every governor is {_filler(blank[0])}, and no relation is named. They are scored as they are."
            )
    return notes


def _filler(tree: "Tree") -> str | None:
    n_words = len(tree.words)
    shapes = {
        tuple(range(n_words)): "the previous word",
        (*range(2, n_words + 1), 0): "the next word",
        (0,) * n_words: "0",
        (0, *[1] * (n_words - 1)): "the first word",
    }
    return shapes.get(tree.governors)


def _is_unlabelled(tree: "Tree") -> bool:
    return {label.lower() for label in tree.relations} - {"root"} == {"_"}

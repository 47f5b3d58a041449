"""The notes of many runs, short enough for a terminal."""

from collections import defaultdict
from collections.abc import Iterable

from headwise.report.wording import counted, listing

_MOST_OF_A_KIND = 3


def in_brief(notes: Iterable[tuple[str, str]], rest: str) -> list[str]:
    """Each note once, after the names of its runs. Of notes that differ only in names and numbers, the first few.

    Args:
        notes: each with its run's name.
        rest: where the others can be read.
    """
    kinds = defaultdict[tuple[str, ...], dict[str, dict[str, None]]](dict)
    for run, note in notes:
        kind = tuple(word for word in note.split() if word.isalpha() and word.islower())
        kinds[kind].setdefault(note, {})[run] = None
    lines = []
    for runs_by_note in kinds.values():
        lines += [f"{listing(runs, 3)}: {note}" for note, runs in list(runs_by_note.items())[:_MOST_OF_A_KIND]]
        if (more := len(runs_by_note) - _MOST_OF_A_KIND) > 0:
            lines[-1] += f" ({counted(more, 'more note')} like this: see {rest}.)"
    return lines

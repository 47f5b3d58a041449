"""Names that are too long for a legend or an axis. Cut at the end, two checkpoints of one run would look the same."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

_BETWEEN_WORDS = " :/-_"


def width_of(text: str) -> float:
    """In pixels, a little generously, at the size of a chart's labels."""
    return sum(map(_letter_width, text))


def shortened(names: Iterable[str], pixels: float) -> dict[str, str]:
    """Each name cut to fit. The words with which they all begin or end go first."""
    whole = list(dict.fromkeys(names))
    backward = [name[::-1] for name in _without_shared_start(whole, pixels)]
    rests = [name[::-1] for name in _without_shared_start(backward, pixels)]
    short = _cut_apart(rests, pixels)
    return {name: short[rest] for name, rest in zip(whole, rests, strict=True)}


def _without_shared_start(names: list[str], pixels: float) -> list[str]:
    """No more words go than it takes to fit."""
    if len(names) < 2:
        return names
    rests, first = names, min(names, key=len)
    for at in range(2, min(_shared_start(names) + 1, len(first))):
        if max(map(width_of, rests)) <= pixels:
            break
        if first[at - 1] in _BETWEEN_WORDS and first[at].isalnum():
            rests = ["…" + name[at:] for name in names]
    return rests


def _cut_apart(names: Iterable[str], pixels: float) -> dict[str, str]:
    """Each name without as much of its middle as it takes to fit. Names that differ only there lose their beginning."""
    short = {name: _without_middle(name, pixels) for name in names}
    alike = defaultdict(list)
    for name, label in short.items():
        alike[label].append(name)
    for group in alike.values():
        if len(group) > 1 and (shared := _shared_start(group)) > 1:
            # From the start of the word or number in which they differ.
            start = next((at for at in range(shared, max(shared - 6, 1), -1) if not group[0][at - 1].isalnum()), shared)
            rests = _cut_apart(("…" + name[start:] for name in group), pixels)
            short |= {name: rests["…" + name[start:]] for name in group}
    return short


def wrapped(text: str, pixels: float) -> list[str]:
    """A title in as many lines as it takes."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and width_of(f"{lines[-1]} {word}") <= pixels:
            lines[-1] += f" {word}"
        else:
            lines.append(_without_middle(word, pixels))
    return lines


def label_expression(labels: Mapping[str, str | list[str]]) -> dict[str, Any]:
    """The arguments of an axis or legend that draws these labels. A list is a label of several lines."""
    changed = {name: label for name, label in labels.items() if label != name}
    place = f"indexof({json.dumps(list(changed))}, datum.value)"
    return (
        {"labelExpr": f"{place} < 0 ? datum.label : {json.dumps(list(changed.values()))}[{place}]"} if changed else {}
    )


def _shared_start(names: list[str]) -> int:
    """How many letters they all begin with."""
    letters = enumerate(zip(*names, strict=False))
    return next((at for at, column in letters if len(set(column)) > 1), min(map(len, names)))


def _without_middle(name: str, pixels: float) -> str:
    if width_of(name) <= pixels:
        return name
    room = pixels - width_of("…")
    end = _as_much_as_fits(name[::-1], 0.6 * room)[::-1]
    return f"{_as_much_as_fits(name, room - width_of(end)).rstrip()}…{end.lstrip()}"


def _as_much_as_fits(text: str, pixels: float) -> str:
    for length, letter in enumerate(text):
        pixels -= _letter_width(letter)
        if pixels < 0:
            return text[:length]
    return text


def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if letter in "…@%MW" or unicodedata.east_asian_width(letter) in "WF":
        return 12
    if letter in " .,:;·-/()'fijlrtI":
        return 3.8
    return 9.5 if letter.isupper() or letter in "mw" else 6.8

"""Prompts for the indirect-object task of Wang et al. (2023), as contrasts.

python -m benchmarks.indirect_objects prompts.csv
"""

import csv
import random
import sys
from pathlib import Path

NAMES = ("Anna", "Paul", "Laura", "Peter", "Sarah", "David", "Emma", "Frank", "Alice", "Simon", "Rachel", "Kevin")
PLACES = ("station", "market", "library", "beach", "museum", "office")
THINGS = ("ticket", "letter", "book", "coin", "map", "sandwich")
FRAMES = (
    "When {first} and {second} got to the {place}, {giver} handed a {thing} to",
    "After {first} and {second} left the {place}, {giver} gave a {thing} to",
    "While {first} and {second} waited at the {place}, {giver} passed a {thing} to",
)


def contrasts(count=100):
    """The answer is the name that is not repeated. The other context repeats that one instead."""
    draw = random.Random(0)
    for _ in range(count):
        names, frame = draw.sample(NAMES, 2), draw.choice(FRAMES)
        words = {"first": names[0], "second": names[1], "place": draw.choice(PLACES), "thing": draw.choice(THINGS)}
        giver, receiver = draw.sample(names, 2)
        contexts = (frame.format(giver=name, **words) for name in (giver, receiver))
        yield dict(
            zip(("context", "other_context", "answer", "other_answer"), (*contexts, receiver, giver), strict=True)
        )


if __name__ == "__main__":
    rows = list(contrasts())
    with Path(sys.argv[1]).open("x", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])

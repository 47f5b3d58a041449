import csv
from pathlib import Path

import transformers

HEAD = transformers.AutoModelForMaskedLM
NOUNS = ("cat", "dog", "owl", "map", "boy", "key")


def agreement_rows(nouns=NOUNS):
    """Good, bad, paradigm, phenomenon, distance and attractors."""
    for noun in nouns:
        yield f"The {noun} is in.", f"The {noun} are in.", "simple", "agreement", 1, 0
        yield f"A {noun} ran.", f"A {noun}s ran.", "article", "determiners", 1, 0
        for other in nouns:
            for ending in "", "s":
                start = f"The {noun} by the {other}{ending}"
                yield f"{start} is.", f"{start} are.", "across a phrase", "agreement", 4, len(ending)


PAIRS = [{"good": good, "bad": bad} for good, bad, *_ in agreement_rows(("cat", "owl"))]


def write_pairs(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("good", "bad", "paradigm", "phenomenon", "distance", "attractors"), *rows])
    return str(path)


def arguments():
    return {"pairs": write_pairs("minimal.csv", agreement_rows(NOUNS[:4])), "mask_heads": ["1-2", "2-1"]}

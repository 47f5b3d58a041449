import csv
from pathlib import Path

import transformers

HEAD = transformers.AutoModelForMaskedLM
NOUNS = ("cat", "dog", "owl", "map", "boy", "key", "jar", "bus", "hat", "fox", "pen", "cup")
HEADER = ("item", "number", "form", "subject", "attractor", "verb", "end")


def attraction_rows(nouns=NOUNS):
    for item, (noun, other) in enumerate(zip(nouns, nouns[1:] + nouns[:1], strict=True), 1):
        for number, ending in ("sg", ""), ("pl", "s"):
            for form, verb in ("good", "is"), ("bad", "are"):
                yield item, number, form, f"The {noun} by", f"a {other}{ending}", verb, "in it."


def write_stimuli(path, rows, header=HEADER):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def arguments():
    return {
        "stimuli": write_stimuli("attraction.csv", attraction_rows(NOUNS[:8])),
        "factors": ["number", "form"],
        "predict": ["(verb;%sg_bad%) - (verb;%sg_good%) > (verb;%pl_bad%) - (verb;%pl_good%)"],
        "attend": ["verb:attractor"],
    }

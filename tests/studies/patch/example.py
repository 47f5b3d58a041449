import csv
from pathlib import Path

import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModelForMaskedLM


def write_contrasts(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("context", "other_context", "answer", "other_answer"), *rows])
    return str(path)


def arguments():
    """One cue for all, so that even a random model tells the two contexts apart."""
    rows = [(f"a a a ___ {x}{y}", f"A A A ___ {x}{y}", "is", "a") for x in "abcdefgh" for y in "abcdefgh"]
    contrasts = write_contrasts("contrasts.csv", rows)
    return {"contrasts": contrasts, "treebank": sample_file("trees.conllu", 0, 20), "strongest": 4, "connected": 4}

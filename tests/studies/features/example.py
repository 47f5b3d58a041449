from pathlib import Path

import transformers

from tests.corpora.tasks.samples import conllu, write

HEAD = transformers.AutoModelForMaskedLM


def write_treebank(name, initials, plural="sss"):
    """The sentences are so alike that even a random model tells the two numbers apart."""
    sentences = [
        conllu(
            f"1 {lemma}{ending} {lemma} NOUN _ Number={number} 2 nsubj",
            f"2 {verb} be VERB _ Mood=Ind|Number={number}|VerbForm=Fin 0 root",
            "3 . . PUNCT _ _ 2 punct",
        )
        for lemma in (f"qq{first}{last}q" for first in initials for last in "bcdfgjkpvw")
        for number, ending, verb in [("Sing", "", "is"), ("Plur", plural, "are")]
    ]
    return str(write(Path(name), "".join(sentences)))


def arguments():
    treebanks = [write_treebank("first.conllu", "jkvw"), write_treebank("second.conllu", "bfxz")]
    return {"treebank": treebanks, "features": ["Number"], "sample": 32, "layer_step": 2}

from pathlib import Path

import transformers

from tests.corpora.tasks.samples import conllu, write

HEAD = transformers.AutoModelForMaskedLM


def write_treebank(name, initials, singular, plural):
    """The clauses are so alike that even a random model tells the two numbers apart. The titles do not show theirs."""
    lemmas = [f"qq{first}{last}q" for first in initials for last in "bcdfgjkpvw"]
    clauses = [
        conllu(
            f"1 {lemma}{ending} {lemma} NOUN _ Number={number} 2 nsubj",
            f"2 {verb} be VERB _ Mood=Ind|Number={number}|VerbForm=Fin 0 root",
            "3 . . PUNCT _ _ 2 punct",
        )
        for lemma in lemmas
        for number, ending, verb in [("Sing", singular, "is"), ("Plur", plural, "are")]
    ]
    titles = [
        conllu(f"1 x{lemma} x{lemma} NOUN _ Number={number} 0 root", "2 . . PUNCT _ _ 1 punct")
        for lemma, number in zip(lemmas, ["Sing", "Plur"] * 6, strict=False)
    ]
    return str(write(Path(name), "".join(clauses + titles)))


def arguments():
    """The two mark the number in opposite ways, so a random model prefers the agreeing form in one of them."""
    treebanks = [write_treebank("first.conllu", "jkvw", "", "s"), write_treebank("second.conllu", "bfxz", "s", "")]
    return {"treebank": treebanks, "features": ["Number"], "sample": 32, "layer_step": 2}

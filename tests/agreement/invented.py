"""Sentences of invented languages, written one word at a time."""

from headwise import load_treebank
from headwise.agreement.pairs import agreement_violations
from tests.corpora.tasks.samples import conllu, write

STEMS = [start + end for start in ("ba", "do", "fe", "gu", "mo") for end in "klmnpt"]


def line(*words, name=None):
    """Each word is `form lemma UPOS features governor relation`. A word with a range for its ID is written in full."""
    rows, index = [f"# sent_id = {name}"] if name else [], 0
    for word in words:
        if word[0].isdigit():
            rows.append(f"{word} _ _ _ _ _ _")
            continue
        form, lemma, word_class, features, governor, relation = word.split()
        index += 1
        rows.append(f"{index} {form} {lemma} {word_class} _ {features} {governor} {relation}")
    return conllu(*rows)


def finite(number, person=3):
    return f"Number={number}|Person={person}|VerbForm=Fin"


def violations(folder, text, lexicon=None, construction=None):
    file = lexicon and write(folder / "forms.tsv", lexicon)
    return agreement_violations(load_treebank(write(folder / "invented.conllu", text)), file, construction)


def bad(made, name=None):
    """The bad sentences, of all or of the sentence with this name."""
    return {pair.bad for pair in made.pairs.sentences if name is None or pair.id.startswith(f"{name}:")}

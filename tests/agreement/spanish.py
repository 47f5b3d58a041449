"""A small Spanish whose every pair can be worked out by hand."""

from headwise import load_treebank
from tests.corpora.tasks.samples import conllu, write


def verb(lemma, number, person=3, tense="Pres", word_class="VERB", mood="Ind"):
    return f"{lemma} {word_class} _ Mood={mood}|Number={number}|Person={person}|Tense={tense}|VerbForm=Fin"


def nominal(lemma, gender, number, word_class="NOUN"):
    return f"{lemma} {word_class} _ Gender={gender}|Number={number}"


def inflected(word_class, lemma, *forms):
    cells = [("Masc", "Sing"), ("Masc", "Plur"), ("Fem", "Sing"), ("Fem", "Plur")]
    return {form: nominal(lemma, *cell, word_class) for form, cell in zip(forms, cells, strict=True)}


ADVERBS = ["ya", "hoy", "no", "aún", "así", "bien", "nunca", "casi"]
WORDS = {
    **{adverb: f"{adverb} ADV _ _" for adverb in ADVERBS},
    **inflected("DET", "el", "el", "los", "la", "las"),
    **inflected("ADJ", "viejo", "viejo", "viejos", "vieja", "viejas"),
    "gato": nominal("gato", "Masc", "Sing"),
    "gatos": nominal("gato", "Masc", "Plur"),
    "vaca": nominal("vaca", "Fem", "Sing"),
    "vacas": nominal("vaca", "Fem", "Plur"),
    "crisis": nominal("crisis", "Fem", "Sing"),
    "crisis~plural": nominal("crisis", "Fem", "Plur"),
    "mayoría": nominal("mayoría", "Fem", "Sing"),
    "artista": nominal("artista", "Masc", "Sing"),
    "ana": nominal("Ana", "Fem", "Sing", "PROPN"),
    "duerme": verb("dormir", "Sing"),
    "duermen": verb("dormir", "Plur"),
    "duerme~plural": verb("dormir", "Plur"),
    "duermen~singular": verb("dormir", "Sing", tense="Past"),
    "canta": verb("cantar", "Sing"),
    "es": verb("ser", "Sing", word_class="AUX"),
    "son": verb("ser", "Plur", word_class="AUX"),
    "vista": "ver VERB _ VerbForm=Part",
    "aki": "aquí ADV _ Typo=Yes",
    "ello": "ello PRON _ _",
    "dos": "dos NUM _ _",
    "de": "de ADP _ _",
    ".": ". PUNCT _ _",
}


def sentence(text, name=None):
    """From `form/governor/relation` for each word. A full stop is added, without a space."""
    words = [word.split("/") for word in text.split()]
    root = next(index for index, word in enumerate(words, 1) if word[1] == "0")
    rows = [
        f"{index} {form.partition('~')[0]} {WORDS[form.lower()]} {governor} {relation}"
        for index, (form, governor, relation) in enumerate([*words, (".", root, "punct")], 1)
    ]
    rows[-2] += " _ SpaceAfter=No"
    return conllu(*([f"# sent_id = {name}"] if name else []), *rows)


def clause(determiner, noun, adjective, predicate):
    return sentence(f"{determiner}/2/det {noun}/4/nsubj {adjective}/2/amod {predicate}/0/root")


BACKGROUND = 10 * (
    clause("El", "gato", "viejo", "duerme")
    + clause("Los", "gatos", "viejos", "duermen")
    + clause("La", "vaca", "vieja", "duerme")
    + clause("Las", "vacas", "viejas", "duermen")
    + sentence("Es/2/cop viejo/0/root")
    + sentence("Son/2/cop viejos/0/root")
    + sentence("Duerme/0/root la/3/det vaca/1/nsubj")
    + sentence("Duermen/0/root los/3/det gatos/1/nsubj")
)

VARIED = "".join(
    sentence(f"{determiner}/2/det {noun}/5/nsubj {adjective}/2/amod {adverb}/5/advmod {sleeps}/0/root")
    + sentence(f"{determiner}/2/det {noun}/5/nsubj {adverb}/5/advmod {copula}/5/cop {adjective}/0/root")
    for adverb in ADVERBS
    for determiner, noun, adjective, sleeps, copula in [
        ("El", "gato", "viejo", "duerme", "es"),
        ("Los", "gatos", "viejos", "duermen", "son"),
        ("La", "vaca", "vieja", "duerme", "es"),
        ("Las", "vacas", "viejas", "duermen", "son"),
    ]
)
"""No sentence is a copy of another, and every subject is away from its verb."""


def spanish(folder, more=""):
    return load_treebank(write(folder / "toy.conllu", BACKGROUND + more))

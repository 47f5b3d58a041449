"""Trees with parts of speech, written in a line, and a small language whose phrases have more than one place."""

import random
from pathlib import Path

from headwise.corpora.corpus import Corpus, Token
from headwise.corpora.treebanks import conllu
from headwise.corpora.treebanks.spacing import with_tokens
from headwise.corpora.treebanks.tree import Tree


def tree(text, number=1):
    """`word/UPOS/governor/relation`. `~` after a word is no space, and `del=de/…` opens a token of two words."""
    forms, tags, governors, relations = zip(*(word.rsplit("/", 3) for word in text.split()), strict=True)
    words = tuple(form.removesuffix("~").rpartition("=")[2] for form in forms)
    tokens, start = [], 0
    while start < len(forms):
        whole = forms[start].rpartition("=")[0]
        end = start + 1 + bool(whole)
        tokens.append(Token(whole or words[start], start, end, not forms[end - 1].endswith("~")))
        start = end
    arcs = tuple(map(int, governors)), relations
    return Tree(words, *arcs, (), tags, id=str(number), path=Path("made.conllu"), line=number, tokens=tuple(tokens))


def treebank(texts):
    return Corpus("made", tuple(tree(text, number) for number, text in enumerate(texts, 1)), (), {})


def write(path, trees):
    sentences = []
    for tree in trees.sentences:
        cells = enumerate(zip(tree.words, tree.tags, tree.governors, tree.relations, strict=True), 1)
        rows = [{"ID": i, "FORM": word, "UPOS": tag, "HEAD": to, "DEPREL": name} for i, (word, tag, to, name) in cells]
        sentences.append(conllu.format_sentence({"sent_id": tree.id}, with_tokens(rows, tree.tokens)))
    path.write_text("".join(sentences), encoding="utf-8")
    return str(path)


def language(n, seed=0):
    """Sentences like `The old cat saw the dog in the town today.`, whose last two phrases may stand elsewhere."""
    draw = random.Random(seed)

    def noun(relation, marker=""):
        words = [(marker, "ADP", "case")] * bool(marker) + [("the", "DET", "det")]
        words += [(draw.choice(["old", "red", "new"]), "ADJ", "amod")] * (draw.random() < 0.15)
        return [*words, (draw.choice(["cat", "dog", "map", "town", "ship", "king"]), "NOUN", relation)]

    texts = []
    for _ in range(n):
        verb = [(draw.choice(["saw", "drew", "met"]), "VERB", "root")]
        phrases = [noun("nsubj"), verb, noun("obj")]
        for extra in noun("obl", "in"), [(draw.choice(["today", "often"]), "ADV", "advmod")]:
            phrases.insert(0 if draw.random() < 0.2 else len(phrases), extra)
        root, cells = sum(map(len, phrases[: phrases.index(verb) + 1])), []
        for phrase in phrases:
            head = len(cells) + len(phrase)
            governors = [head] * (len(phrase) - 1) + [0 if phrase is verb else root]
            cells += [[word, upos, to, name] for (word, upos, name), to in zip(phrase, governors, strict=True)]
        cells[0][0], cells[-1][0] = cells[0][0].capitalize(), cells[-1][0] + "~"
        texts.append(" ".join("/".join(map(str, cell)) for cell in [*cells, [".", "PUNCT", root, "punct"]]))
    return texts

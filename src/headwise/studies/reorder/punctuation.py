"""Where a sentence may be cut, and which stretches of it can change places without stranding a mark."""

import unicodedata

from headwise.studies.reorder.phrases import PhraseStructure

COMMAS = set(",،、，")
_QUOTES = set("\"'“”„‘’‚«»‹›`")
_JOINERS = set("-‐‑/'’")


def can_cut(parse: PhraseStructure, at: int, writes_spaces: bool) -> bool:
    """Before this word. Never inside a token (`del`), nor between words that are written as one (`don't`, `e-mail`)."""
    if at not in parse.spaced:
        return False
    marks = [parse.tree.words[word] for word in (at - 1, at) if not parse.spaced[at] and parse.is_punctuation(word)]
    return _JOINERS.isdisjoint(marks) and (parse.spaced[at] or bool(marks) or not writes_spaces)


def is_unbroken(parse: PhraseStructure, start: int, end: int) -> bool:
    """Its brackets and quotes close within it, and outside them it has no comma, stop, colon or dash."""
    depth, quoted = 0, False
    for word in filter(parse.is_punctuation, range(start, end)):
        mark = parse.tree.words[word]
        category = unicodedata.category(mark[0])
        if _QUOTES.issuperset(mark):
            quoted = not quoted
        elif category in ("Ps", "Pe"):
            depth += 1 if category == "Ps" else -1
            # An aside in brackets belongs to the words before it.
            if depth < 0 or (word == start and mark in "([（"):
                return False
        elif not (depth or quoted or (mark in _JOINERS and start < word < end - 1 and not parse.spaced.get(word))):
            return False
    return not depth and not quoted


def is_clause_edge(parse: PhraseStructure, word: int) -> bool:
    """Whether this neighbour of a stretch sets it off more firmly than a comma does."""
    outside = not 0 <= word < parse.tree.n_words
    return outside or (parse.is_punctuation(word) and parse.tree.words[word] not in COMMAS)

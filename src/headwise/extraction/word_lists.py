"""How words that come without their spacing were written, as far as their script tells."""

from dataclasses import replace
from itertools import pairwise

from headwise.corpora.corpus import Sentence, Token
from headwise.models.tokenization.words import goes_by_characters


def as_written(sentence: Sentence) -> Sentence:
    """Chinese, Japanese or Thai has a space only between two foreign words. Other scripts have one after each word."""
    words = sentence.words
    unspaced = sum(map(goes_by_characters, words))
    if not unspaced:
        return sentence
    is_mostly_unspaced = 2 * unspaced > sum(any(map(str.isalpha, word)) for word in words)

    def is_foreign(word: str, edge: str) -> bool:
        return edge.isalnum() and not goes_by_characters(word)

    def has_space(before: str, after: str) -> bool:
        if is_mostly_unspaced:
            return is_foreign(before, before[-1]) and is_foreign(after, after[0])
        return not (goes_by_characters(before) and goes_by_characters(after))

    spaces = [has_space(before, after) for before, after in pairwise(words)] + [True]
    return replace(sentence, tokens=tuple(Token(word, at, at + 1, spaces[at]) for at, word in enumerate(words)))

"""The baseline: prefer the sentence whose words are more frequent, whatever their order."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from headwise.corpora.minimal_pairs.pair import MinimalPair
from headwise.models.words import find_words

FOLDS = 5


def frequency_baseline(pairs: Sequence[MinimalPair], texts: Iterable[str]) -> np.ndarray:
    """1 where the good sentence is likelier as a bag of words, 0 where the bad one is, and a half for a tie.

    The words are counted, plus one, in the four fifths of the `texts` that do not hold the pair's own good sentence.
    Leaving out that sentence alone would make the bad word the more frequent one in every balanced set.
    """
    in_fold = [Counter[str]() for _ in range(FOLDS)]
    for text in set(texts):
        in_fold[_fold(text)].update(_words(text))
    everywhere = sum(in_fold, Counter[str]())
    totals = [everywhere.total() - counts.total() + len(everywhere) + 1 for counts in in_fold]

    def preference(pair: MinimalPair) -> float:
        fold, surplus = _fold(pair.good), Counter(_words(pair.good))
        surplus.subtract(_words(pair.bad))
        odds = math.fsum(
            times * math.log((everywhere[word] - in_fold[fold][word] + 1) / totals[fold])
            for word, times in surplus.items()
        )
        return 0.5 if abs(odds) < 1e-9 else float(odds > 0)

    return np.array([preference(pair) for pair in pairs])


def _words(text: str) -> list[str]:
    return [text[start:end].casefold() for start, end in find_words(text)]


def _fold(text: str) -> int:
    return zlib.crc32(text.encode()) % FOLDS

"""The baseline: prefer the sentence whose words are more frequent, whatever their order."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from headwise.corpora.minimal_pairs.pair import MinimalPair
from headwise.models.tokenization.words import find_words
from headwise.stats.items import Items

FOLDS = 5


def frequency_baseline(
    pairs: Sequence[MinimalPair], texts: Iterable[str], among: Sequence[MinimalPair] = ()
) -> np.ndarray:
    """1 where the good sentence is likelier as a bag of words, 0 where the bad one is, and a half for a tie.

    The words are counted, plus one, in the four fifths of the `texts` that do not hold the pair's own good sentence.
    Leaving out that sentence alone would make the bad word the more frequent one in every balanced set.
    The good sentences of one item `among` all the pairs that were read are in the same fifth.
    """
    goods = [pair.good for pair in among]
    item_of = dict(zip(goods, Items.of(goods, (pair.item for pair in among)).keys, strict=True))

    def fold_of(text: str) -> int:
        return zlib.crc32(item_of.get(text, text).encode()) % FOLDS

    in_fold = [Counter[str]() for _ in range(FOLDS)]
    for text in set(texts):
        in_fold[fold_of(text)].update(_words(text))
    everywhere = sum(in_fold, Counter[str]())
    totals = [everywhere.total() - counts.total() + len(everywhere) + 1 for counts in in_fold]

    def preference(pair: MinimalPair) -> float:
        fold, surplus = fold_of(pair.good), word_surplus(pair.good, pair.bad)
        odds = math.fsum(
            times * math.log((everywhere[word] - in_fold[fold][word] + 1) / totals[fold])
            for word, times in surplus.items()
        )
        return 0.5 if abs(odds) < 1e-9 else float(odds > 0)

    return np.array([preference(pair) for pair in pairs])


def word_surplus(good: str, bad: str) -> dict[str, int]:
    """For each word that the two sentences do not have equally often, how many more the good one has."""
    surplus = Counter(_words(good))
    surplus.subtract(_words(bad))
    return {word: times for word, times in surplus.items() if times}


def _words(text: str) -> list[str]:
    return [text[start:end].casefold() for start, end in find_words(text)]

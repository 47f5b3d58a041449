"""Grammatical structure as one number: how like the corpus's most frequent label pattern a pair is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from headwise.corpora.similarity.pairs import Pair
from headwise.corpora.treebanks.dependency_labels import Labels


@dataclass(frozen=True)
class Structure:
    values: np.ndarray
    """Each pair's cosine with the pattern; NaN unless both its sentences are parsed."""
    pattern: Labels
    count: int
    """The sentences that have the pattern."""


def structure(pairs: Sequence[Pair], parses: Mapping[str, Labels]) -> Structure:
    """A pattern is a sentence's labels in order. Its vector counts each label, and each two in a row."""
    texts = [text for pair in pairs for text in (pair.first, pair.second)]
    patterns = [tuple(parses.get(text, ())) for text in texts]
    vectors = DictVectorizer().fit_transform(Counter([*own, *map("\t".join, pairwise(own))]) for own in patterns)
    counts = Counter(filter(None, patterns))
    # Among equally frequent patterns, the one most like the whole corpus.
    typical = cosine_similarity(vectors, np.asarray(vectors.sum(0)))[:, 0].round(9)
    best = max(range(len(texts)), key=lambda i: (counts[patterns[i]], typical[i], patterns[i]))
    # Rounded, so that equal cosines tie in the rank tests.
    values = cosine_similarity(vectors[::2] + vectors[1::2], vectors[[best]])[:, 0].round(9)
    parsed = np.array([bool(own) for own in patterns]).reshape(-1, 2).all(1)
    return Structure(np.where(parsed, values, np.nan), patterns[best], counts[patterns[best]])

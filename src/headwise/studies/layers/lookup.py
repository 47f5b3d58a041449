"""The lookup baseline: the labels that a span's words had most often in training. It needs no model and no context."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from headwise.corpora.spans import Example
from headwise.studies.layers.measures import f1

_Labels = tuple[str, ...]


def lookup_f1(train: Sequence[Example], test: Sequence[Example], unscored: frozenset[str]) -> float:
    """Where a target has two spans, that of the span whose words do better."""
    n_spans = len(next(target for example in train for target in example.targets).spans)
    return max(_f1_by_span(train, test, unscored, span) for span in range(n_spans))


def _f1_by_span(train: Sequence[Example], test: Sequence[Example], unscored: frozenset[str], span: int) -> float:
    by_words: defaultdict[tuple[str, ...], Counter[_Labels]] = defaultdict(Counter)
    overall: Counter[_Labels] = Counter()
    for words, labels in _labelled(train, span):
        by_words[words][labels] += 1
        overall[labels] += 1
    counts = np.zeros(3)
    for words, labels in _labelled(test, span):
        [(usual, _)] = by_words.get(words, overall).most_common(1)
        predicted, gold = set(usual) - unscored, set(labels) - unscored
        counts += len(predicted & gold), len(predicted), len(gold)
    return float(f1(counts))


def _labelled(examples: Sequence[Example], span: int) -> Iterator[tuple[tuple[str, ...], _Labels]]:
    for example in examples:
        for target in example.targets:
            yield example.words[slice(*target.spans[span])], target.labels

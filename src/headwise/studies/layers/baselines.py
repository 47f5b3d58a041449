"""What a task's labels can be guessed from without a model: their frequency, and the words alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from headwise.corpora.spans import Example

_Labels = tuple[str, ...]


def majority(train: Sequence[Example], test: Sequence[Example], unscored: frozenset[str]) -> np.ndarray:
    """The majority baseline gives every target the scored label that is most frequent in training.

    Where a target can have several labels, it also gives all those that over half of the training targets have.
    The result is (test sentence, 3): the counts of right, predicted and gold labels.
    """
    targets = [target for example in train for target in example.targets]
    counts = Counter(label for target in targets for label in target.labels if label not in unscored)
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    guess = (*ranked[:1], *(label for label in ranked[1:] if 2 * counts[label] > len(targets)))
    by_sentence = np.zeros((len(test), 3), dtype=int)
    for row, example in zip(by_sentence, test, strict=True):
        for target in example.targets:
            row += _counts(guess, target.labels, unscored)
    return by_sentence


def lookup(train: Sequence[Example], test: Sequence[Example], unscored: frozenset[str]) -> np.ndarray:
    """The lookup baseline gives a span the labels that its words had most often in training.

    The result is (span, 3): the same counts, by the words of the targets' first spans and by those of any second ones.
    """
    n_spans = len(next(target for example in train for target in example.targets).spans)
    by_span = np.zeros((n_spans, 3), dtype=int)
    for span in range(n_spans):
        by_words: defaultdict[tuple[str, ...], Counter[_Labels]] = defaultdict(Counter)
        overall: Counter[_Labels] = Counter()
        for words, labels in _labelled(train, span):
            by_words[words][labels] += 1
            overall[labels] += 1
        for words, labels in _labelled(test, span):
            [(usual, _)] = by_words.get(words, overall).most_common(1)
            by_span[span] += _counts(usual, labels, unscored)
    return by_span


def _counts(guess: _Labels, labels: _Labels, unscored: frozenset[str]) -> tuple[int, int, int]:
    predicted, gold = set(guess) - unscored, set(labels) - unscored
    return len(predicted & gold), len(predicted), len(gold)


def _labelled(examples: Sequence[Example], span: int) -> Iterator[tuple[tuple[str, ...], _Labels]]:
    for example in examples:
        for target in example.targets:
            yield example.words[slice(*target.spans[span])], target.labels

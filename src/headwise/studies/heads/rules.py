"""The rule baseline: the nearest word with one part of speech, to the left, to the right or on either side."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from headwise.syntax.arcs import Arcs

SIDES = ("to the left", "to the right", "on either side")
_MOST_TAGS = 60


def rule_predictions(arcs: Arcs, tags: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Each rule's name, and the guesses as (word, rule): a position, or 0 for none. Untagged text has no rules."""
    counts = Counter(tag for tag in tags if tag not in ("", "_"))
    kinds = sorted(counts, key=lambda tag: (-counts[tag], tag))[:_MOST_TAGS]
    entry, tagged = np.arange(len(arcs)), np.array(tags, dtype=object)
    guesses = np.zeros((len(arcs), len(kinds), len(SIDES)), np.min_scalar_type(arcs.position.max()))
    for index, tag in enumerate(kinds):
        # Words far outside the corpus stand in where there is none to the left, or to the right.
        places = np.concatenate([[-len(arcs)], np.flatnonzero(tagged == tag), [2 * len(arcs)]])
        back, ahead = (
            entry - places[np.searchsorted(places, entry) - 1],
            places[np.searchsorted(places, entry, "right")] - entry,
        )
        left = np.where(back < arcs.position, arcs.position - back, 0)
        right = np.where(arcs.position + ahead <= arcs.lengths[arcs.sentence], arcs.position + ahead, 0)
        either = np.where((left > 0) & ((back <= ahead) | (right == 0)), left, right)
        guesses[:, index] = np.column_stack([left, right, either])
    return [f"nearest {tag} {side}" for tag in kinds for side in SIDES], guesses.reshape(len(arcs), -1)

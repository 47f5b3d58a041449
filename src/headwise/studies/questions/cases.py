"""Arcs that a relation's best head sent to the grandparent, each matched with one that it got right."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from headwise.corpora.questions.sheets import ANSWER_SEPARATOR, COLUMNS, GROUPS
from headwise.corpora.questions.templates import Template
from headwise.corpora.treebanks.tree import Treebank
from headwise.studies.questions.phrasing import Phrased, phrase_questions
from headwise.syntax.arcs import Arcs

MOST_CASES = 1000
"""Of one relation."""
_FORBIDDEN = 1e6


def choose_cases(
    treebank: Treebank, predicted: np.ndarray, relations: Sequence[str], templates: Sequence[Template], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the sheet, and for each relation how many cases there were, had a question, and found a match.

    The other cases are matched too, with empty questions, for a researcher to fill in.
    """
    arcs, random = Arcs.of(treebank), np.random.default_rng(seed)
    landing, distance, length = arcs.landings(predicted), np.abs(arcs.offset), arcs.lengths[arcs.sentence]
    in_sentence = cache(lambda sentence: phrase_questions(treebank.sentences[sentence], templates))
    rows: list[dict[str, object]] = []
    counts = []
    for relation in relations:
        own = random.permutation(arcs.members[arcs.relations.index(relation)])
        phrased = {arc: each for arc in own if (each := in_sentence(arcs.sentence[arc]).get(arcs.position[arc]))}
        cases, hits = own[landing[own] == "grandparent"], own[predicted[own] == arcs.governor[own]]
        asked = [np.array([arc for arc in part if arc in phrased], int) for part in (cases[:MOST_CASES], hits)]
        kinds = np.full(len(arcs), -1)
        kinds[list(phrased)] = [each.template for each in phrased.values()]
        matches = match(asked[0], asked[1], distance, length, kinds)
        taken = [arc for both in matches for arc in both]
        left = [part[~np.isin(part, taken)] for part in (cases[:MOST_CASES], hits)]
        rest = match(left[0], left[1], distance, length, 0 * kinds)
        counts.append((relation, len(own), len(hits), len(cases), len(asked[0]), len(matches)))
        for both, questions in [(both, phrased) for both in matches] + [(both, {}) for both in rest]:
            number = str(len(rows) // 2 + 1)
            for group, arc in zip(GROUPS, both, strict=True):
                rows.append(
                    {"match": number, "group": group, "relation": relation} | _cells(treebank, arcs, arc, questions)
                )
    names = ["relation", "count", "hits", "to_grandparent", "with_question", "matched"]
    return pd.DataFrame(rows, columns=list(COLUMNS)), pd.DataFrame(counts, columns=names)


def match(
    cases: np.ndarray, controls: np.ndarray, distance: np.ndarray, length: np.ndarray, kind: np.ndarray
) -> list[tuple[int, int]]:
    """The closest one-to-one matching. Distances may differ by one word, and lengths by a factor of two.

    Both get the same template: templates differ in difficulty far more than the groups do, and a head's errors
    gather in some constructions.
    """

    def gaps(values: np.ndarray) -> np.ndarray:
        return np.abs(values[cases, None] - values[controls])

    apart, longer = gaps(distance), gaps(np.log(length))
    cost = np.where((apart <= 1) & (longer <= np.log(2.001)) & (gaps(kind) == 0), apart + longer, _FORBIDDEN)
    return [
        (cases[i], controls[j]) for i, j in zip(*linear_sum_assignment(cost), strict=True) if cost[i, j] < _FORBIDDEN
    ]


def _cells(treebank: Treebank, arcs: Arcs, arc: int, questions: Mapping[int, Phrased]) -> dict[str, object]:
    tree, phrased = treebank.sentences[arcs.sentence[arc]], questions.get(arc)
    return {
        "sentence": tree.id,
        "distance": abs(int(arcs.offset[arc])),
        "length": len(tree.words),
        "word": tree.words[arcs.position[arc] - 1],
        "governor_word": tree.words[arcs.governor[arc] - 1],
        "text": " ".join(tree.words),
        "question": phrased.question if phrased else "",
        "answer": ANSWER_SEPARATOR.join(phrased.answers) if phrased else "",
        "source": "template" if phrased else "",
    }

"""A study in a package of its own. After `pip install .` it is the command `headwise word-order`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import headwise
from headwise import Metric, Option, Result, Run, Tree, study

RELATIONS = ("det", "amod", "case", "nsubj", "obj", "advmod", "aux")


@study(
    Metric("cost", "cost of a swap", unit="nats", digits=2, contrast=True),
    Metric("preferred", "preference for the written order", unit="%"),
    needs=("language_model",),
    method="A word with no dependents was swapped with its governor, wherever the two are neighbours. The cost is the "
    "fall in the sentence's log-probability. A model that knows only which words follow which would also show one.",
)
def word_order(
    run: Run,
    model,
    treebank,
    *,
    relations: Annotated[Sequence[str], Option("The relations whose words are swapped.")] = RELATIONS,
) -> Result:
    """Which neighbours does the model want in their written order?"""
    swaps = [(tree, *swap) for tree in treebank.sentences for swap in swaps_in(tree, relations)]
    if not swaps:
        raise headwise.HeadwiseError(f"{treebank.name} has no such neighbours to swap. Try other --relations.")

    model = run.load()
    texts = list(dict.fromkeys(words for tree, _, swapped in swaps for words in (tree.words, swapped)))
    scored = headwise.score(model, [list(words) for words in texts])
    log_prob = {words: text.log_prob for words, text in zip(texts, scored, strict=True)}

    rows = []
    for tree, relation, swapped in swaps:
        cost = log_prob[tree.words] - log_prob[swapped]
        row = {"sentence": tree.id, "swapped": " ".join(swapped), "cost": cost, "preferred": percent_above_zero(cost)}
        rows += [row | {"part": "all"}, row | {"part": relation}]
    return run.result(rows)


def swaps_in(tree: Tree, relations: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each relation between neighbours, and the sentence with those two swapped."""
    for dependent, relation in enumerate(tree.relations):
        governor = tree.governors[dependent] - 1
        left = min(dependent, governor)
        is_leaf = dependent + 1 not in tree.governors
        # The first word stays, or its capital letter would give the swap away.
        if relation in relations and is_leaf and abs(dependent - governor) == 1 and left > 0:
            words = list(tree.words)
            words[left], words[left + 1] = words[left + 1], words[left]
            if words[left] != words[left + 1]:
                yield relation, tuple(words)


def percent_above_zero(cost: float) -> float:
    """A tie counts half, and the cost of a sentence that could not be scored stays missing."""
    if cost == 0:
        return 50.0
    return 100.0 if cost > 0 else 0.0 if cost < 0 else float("nan")

"""A task's items, and their folds where it has no train split and is cross-validated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from headwise.corpora.spans import Example, SpanCorpus
from headwise.corpora.tasks import Task
from headwise.errors import NotApplicable, counted
from headwise.runs.copies import text_of
from headwise.stats.items import Items

FOLDS = 3
"""The probes' training grows as the folds less one, so five would cost twice as much."""
LEAST_ITEMS = 30


def with_items(corpus: SpanCorpus) -> SpanCorpus:
    """With each sentence's `item` named by its content. A sentence that two items share makes them one."""
    examples = corpus.sentences
    keys = Items.of(map(text_of, examples), (example.item for example in examples)).keys
    return replace(corpus, sentences=tuple(replace(e, item=key) for e, key in zip(examples, keys, strict=True)))


def item_of(example: Example) -> str:
    return example.item or text_of(example)


def folds_of(examples: Sequence[Example], seed: int) -> np.ndarray:
    """Each sentence's fold, from its item alone. So it is the same for every task and every model."""
    return Items.of(map(item_of, examples)).folds_by_key(FOLDS, seed)


def require_enough_items(task: Task) -> None:
    items = {item_of(example) for example in task.test.sentences if example.targets}
    if task.train is None and len(items) < LEAST_ITEMS:
        unit = "different sentence" if len(items) == sum(bool(e.targets) for e in task.test.sentences) else "item"
        raise NotApplicable(
            f"{task.test.name} has {counted(len(items), unit)} with a target of {task.name!r}, and cross-validation "
            f"needs at least {LEAST_ITEMS}. Give more sentences, or others to train on as --train."
        )

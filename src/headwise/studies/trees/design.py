"""Which treebank trains the probes that are scored on which, and where that takes folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from headwise.corpora.treebank import Tree, Treebank
from headwise.errors import HeadwiseError, NotApplicable
from headwise.report.wording import listing
from headwise.stats.bootstrap import content_key

FOLDS = 5
_SHARED_NAMES = 0.9
_LENGTHS_CORRELATE = 0.5
_ENOUGH_TO_CORRELATE = 20


@dataclass(frozen=True)
class Design:
    train: dict[str, Treebank]
    """By label, as is `test`."""
    test: dict[str, Treebank]
    dev: Treebank | None
    parallel: dict[str, list[str]]
    """For each training treebank, the test treebanks that hold its sentences or their translations."""
    seed: int

    @classmethod
    def of(cls, given: Mapping[str, Any], seed: int, sample: int | None = None) -> Self:
        def drawn(split: str) -> dict[str, Treebank]:
            return _labelled([treebank.sample(sample, seed) for treebank in given[split]], f"--{split}")

        test = drawn("test")
        train = drawn("train") if "train" in given else test
        if "dev" in given and len(train) > 1:
            raise HeadwiseError("--dev goes with one --train. Of several, each sets a tenth of its own aside.")
        parallel = {label: [name for name in test if are_parallel(train[label], test[name])] for label in train}
        for label, treebank in train.items():
            if len(treebank) < (least := 4 * FOLDS if parallel[label] else 2):
                work = "cross-validation" if parallel[label] else "training"
                raise NotApplicable(f"{label} has {len(treebank)} sentence(s), and {work} needs at least {least}.")
        return cls(train, test, given["dev"].sample(sample, seed) if "dev" in given else None, parallel, seed)

    def role(self, split: str, label: str) -> str:
        """Its key among the run's inputs. A treebank that is cross-validated is listed once."""
        if split == "train" and self.train is self.test:
            split = "test"
        labels = list(getattr(self, split))
        return split if len(labels) == 1 else f"{split} {labels.index(label) + 1}"

    def by_role(self) -> dict[str, Treebank]:
        roles = {self.role(split, label): t for split in ("train", "test") for label, t in getattr(self, split).items()}
        return roles | ({} if self.dev is None else {"dev": self.dev})

    def n_folds(self, train: str) -> int:
        return FOLDS if self.parallel[train] else 1

    def fold_of(self, tree: Tree, train: str) -> int:
        """By the sentence's name alone, so that its translations share its fold."""
        return int(content_key(self.seed, tree.id), 16) % self.n_folds(train)

    def is_main(self, train: str, test: str) -> bool:
        """Each test treebank has one training treebank whose probes the report shows in full: itself, or else the
        one at its place in a list of as many, or else the first."""
        trains, tests = list(self.train), list(self.test)
        same = [label for label in trains if self.train[label].texts == self.test[test].texts]
        return train == (same[0] if same else trains[tests.index(test) if len(trains) == len(tests) else 0])

    def kept_apart(self) -> Iterator[dict[str, Treebank]]:
        """The splits that no folds keep from leaking into each other."""
        dev = {} if self.dev is None else {"dev": self.dev}
        for label, train in self.train.items():
            for name, test in self.test.items():
                if name not in self.parallel[label]:
                    yield {"train": train, "test": test} | dev
                elif dev:
                    yield {"test": test} | dev

    def caveats(self) -> Iterator[str]:
        if folded := [label for label, tests in self.parallel.items() if tests]:
            yield (
                f"Cross-validated in {FOLDS} folds by sent_id: {listing(folded)}. No probe is scored on a sentence "
                "that it was trained on, nor on its translation."
            )


def are_parallel(one: Treebank, other: Treebank) -> bool:
    """Unrelated files may number their sentences alike. Only in translations do the lengths then go together."""
    by_name = {tree.id: tree for tree in one.sentences}
    twins = [(by_name[tree.id], tree) for tree in other.sentences if tree.id in by_name]
    if len(twins) < _SHARED_NAMES * min(len(one), len(other)):
        return False
    if all(first.words == second.words for first, second in twins):
        return True
    lengths = np.array([[tree.n_words for tree in both] for both in twins]).T
    can_tell = len(twins) >= _ENOUGH_TO_CORRELATE and lengths.std(1).all()
    return bool(can_tell and np.corrcoef(lengths)[0, 1] > _LENGTHS_CORRELATE)


def _labelled(treebanks: Sequence[Treebank], flag: str) -> dict[str, Treebank]:
    labelled: dict[str, Treebank] = {}
    for number, treebank in enumerate(treebanks, 1):
        if any(treebank.sentences == other.sentences for other in labelled.values()):
            raise HeadwiseError(f"{flag} has {treebank.name} twice.")
        if not any(any(tree.scored) for tree in treebank.sentences):
            raise HeadwiseError(f"{treebank.name} has no arcs.")
        is_unique = treebank.name != "all" and sum(other.name == treebank.name for other in treebanks) == 1
        labelled[treebank.name if is_unique else f"{treebank.name} ({number})"] = treebank
    return labelled

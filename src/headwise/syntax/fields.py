"""What `--where` and `--by` can ask of an arc."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from headwise.corpora.treebanks.tree import Treebank
from headwise.errors import HeadwiseError, quote
from headwise.syntax.words import comment_table, word_table

_OF_A_WORD = ("word", "lemma", "tag", "relation")
_NOUNS = ("NOUN", "PROPN")


class Fields:
    """Each has a value for every word, as the dependent of its arc. Text that is missing is `_`."""

    def __init__(self, treebank: Treebank) -> None:
        self._words, self._comments = word_table(treebank), comment_table(treebank)
        position, governor = (self._words[name].to_numpy() for name in ("position", "governor"))
        offset = np.where(governor > 0, governor - position, 0)
        self._own, self._other = np.arange(len(position)), np.arange(len(position)) + offset
        self._features = {
            text: dict(part.partition("=")[::2] for part in text.split("|") if "=" in part)
            for text in self._words["features"].unique()
        }
        self._numbers: dict[str, Callable[[], np.ndarray]] = {
            "distance": lambda: np.abs(offset),
            "offset": lambda: offset,
            "position": lambda: position,
            "length": lambda: self._words.groupby("sentence")["position"].transform("size").to_numpy(),
            "nouns_between": lambda: self._between(self._nouns()),
            "attractors": self._attractors,
        }

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self._numbers:
            return self._numbers[name]()
        own = name.removeprefix("governor.")
        if own in _OF_A_WORD or own in self._feature_names:
            return self._of_words(own)[self._own if own == name else self._other]
        if name == "sentence":
            return self._words["sentence"].to_numpy(object)
        keys = self._comments["key"].str.removeprefix("meta::").str.replace(" ", "_")
        if len(found := self._comments[keys == name.removeprefix("comment.")].drop_duplicates("sentence", keep="last")):
            return self._words["sentence"].map(found.set_index("sentence")["value"]).fillna("_").to_numpy(object)
        known = ", ".join([*self._numbers, *_OF_A_WORD, "sentence", *self._feature_names[:25], *keys.unique()[:15]])
        raise HeadwiseError(
            f"There is no field {quote(name)}. These sentences have: {known}. Put governor. before a word's field to "
            "ask about the governor."
        )

    @property
    def _feature_names(self) -> list[str]:
        return sorted({name for features in self._features.values() for name in features})

    def _of_words(self, name: str) -> np.ndarray:
        if name in _OF_A_WORD:
            values = self._words[name]
        else:
            values = self._words["features"].map({text: of.get(name, "_") for text, of in self._features.items()})
        if (values == "_").all():
            raise HeadwiseError(f"No word has a {name}. The treebank, or the saved result, lacks that annotation.")
        return values.to_numpy(object)

    def _nouns(self) -> np.ndarray:
        return pd.Series(self._of_words("tag")).isin(_NOUNS).to_numpy()

    def _between(self, counted: np.ndarray) -> np.ndarray:
        before = np.concatenate([[0], counted.cumsum()])
        first, last = np.minimum(self._own, self._other), np.maximum(self._own, self._other)
        return (before[last] - before[first + 1]).clip(0)

    def _attractors(self) -> np.ndarray:
        """Nouns between the two words whose number is not the dependent's."""
        number, nouns, counts = self._of_words("Number"), self._nouns(), np.zeros(len(self._own), int)
        for value in set(number) - {"_"}:
            counts += (number == value) * self._between(nouns & (number != value) & (number != "_"))
        return counts

"""What is extracted for one sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Extracted:
    """One sentence's signals. One that was not asked for is None, and so are all if the sentence is `skipped`.

    Attributes:
        id: the treebank's name for the sentence, or else its line or number, from 1.
        words: its words.
        attention: (layer, head, word, word). Row i is how word i attends; what goes to special tokens is left out.
        norm: the same for ‖α f(x)‖.
        states: (layer, word, width), each word's the mean of its pieces'.
        surprisal: of each word, in nats. It is NaN for a word that holds the unknown token, and for a decoder's first
            word if nothing comes before it.
        pieces: how many each word has; with surprisal, how many were scored.
        skipped: why the model could not read it. Empty if it could.
        windowed: whether it is too long for one input. Its surprisal then comes from overlapping windows, and it has
            no other signal.
        columns: from a table, the other cells of its row, as text, by their headers.
        annotation: of a treebank's words: lemma, tag, features, governor and relation. From a table, its `columns`,
            once for each word.
        about: the numbers of the `layers`, `heads` and `state_layers` along those axes, the `model` with its
            `masks`, how `surprisal` was scored, and the `notes`.
    """

    id: str
    words: tuple[str, ...]
    about: Mapping[str, Any]
    annotation: Mapping[str, list[Any]] = field(default_factory=dict)
    attention: np.ndarray | None = None
    norm: np.ndarray | None = None
    states: np.ndarray | None = None
    surprisal: np.ndarray | None = None
    pieces: np.ndarray | None = None
    skipped: str = ""
    windowed: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        shapes = [f"{name} {array.shape}" for name, array in vars(self).items() if isinstance(array, np.ndarray)]
        if self.windowed:
            shapes.append("in windows")
        return f"<sentence {self.id}: {self.skipped or ', '.join(shapes)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """One text's log-probabilities, in nats. What was not scored is NaN.

    Attributes:
        text: the text, as the model read it.
        words: its words.
        log_prob: the sum over the pieces that were scored. For a masked model it is the pseudo-log-likelihood.
        by_word: each word's log-probability, which is its surprisal with the sign changed. It is NaN for a word that
            holds the unknown token, and for a decoder's first word if nothing comes before it.
        pieces: the pieces as the tokenizer spells them, with special tokens and any prompt.
        piece_words: each piece's word, from 0, or -1 if it has none.
        by_piece: each piece's log-probability.
        logit_difference: with `versus`, the target's log-probability minus that of the other form in its place. For
            forms of one piece, that is the difference of their logits.
        skipped: why the model could not read it. Empty if it could.
        windowed: whether it is too long for one input, and was scored in overlapping windows.
    """

    text: str
    words: tuple[str, ...]
    log_prob: float
    by_word: "np.ndarray"
    pieces: tuple[str, ...]
    piece_words: "np.ndarray"
    by_piece: "np.ndarray"
    logit_difference: float = float("nan")
    skipped: str = ""
    windowed: bool = False

    def __repr__(self) -> str:
        return f"<{self.text!r}: {self.skipped or format(self.log_prob, '.2f')}>"

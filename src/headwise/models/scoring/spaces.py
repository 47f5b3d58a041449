"""Where pieces carry a leading space, a word's pieces do not say that it has ended: `mat` may go on to `matron`.

The correction gives the probability of the space to the word before it (Oh and Schuler 2024; Pimentel and Meister
2024). The end of the text counts as a space.
"""

import numpy as np

from headwise.errors import HeadwiseError
from headwise.models.model import Model
from headwise.models.tokenization.pieces import SPECIAL, Pieces

_SPACES = ("Ġ", "Ċ", "ĉ", "▁", " ", "\n", "\t", "<0x0A>")
"""As byte-level BPE and SentencePiece spell a space, a new line and a tab."""


def spaced_pieces(model: Model) -> np.ndarray:
    """For each piece of the vocabulary, whether the word before it has ended."""
    tokenizer = model.tokenizer
    if not model.abilities.causal:
        raise HeadwiseError(f"--trailing-spaces is for decoders, and {model.name} sees the text after a word anyway.")
    if not any(piece.startswith(_SPACES) for piece in tokenizer.tokenize("a b")):
        raise HeadwiseError(f"The pieces of {model.name} carry no leading space. Leave out --trailing-spaces.")
    vocabulary = tokenizer.get_vocab()
    spaced = np.zeros(max(vocabulary.values()) + 1, dtype=bool)
    spaced[[index for piece, index in vocabulary.items() if piece.startswith(_SPACES)]] = True
    spaced[[] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]] = True
    return spaced


def with_trailing_spaces(log_probs: np.ndarray, of_space: np.ndarray, spaced: np.ndarray, text: Pieces) -> np.ndarray:
    """`of_space`: at each piece and one past the last, the log-probability that a space comes there."""
    moved = np.where(spaced[text.ids] & (text.word != SPECIAL), of_space[: len(text)], 0)
    moved = np.append(moved, 0)
    last = np.flatnonzero(text.word != SPECIAL)[-1]
    moved[last + 1] = of_space[last + 1]
    return log_probs - moved[:-1] + moved[1:]

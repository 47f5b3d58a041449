"""Two texts as one input."""

from collections.abc import Sequence

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizerBase

from headwise.models.pieces import SPECIAL, Pieces


def encode_pairs(
    tokenizer: PreTrainedTokenizerBase, pairs: Sequence[tuple[str, str]], cut_at: int | None = None
) -> list[Pieces]:
    """Each piece's `word` is its sentence, 0 or 1. With `cut_at`, the longer sentence loses its end."""
    # A decoder's tokenizer puts nothing between the two, so they would run together.
    gap = "" if tokenizer.num_special_tokens_to_add(pair=True) > 1 else " "
    encoded = tokenizer(
        [first for first, _ in pairs],
        [gap + second for _, second in pairs],
        split_special_tokens=True,
        truncation="longest_first" if cut_at else False,
        max_length=cut_at,
        padding=False,
        verbose=False,
    )
    return [pair_pieces(encoded, index) for index in range(len(pairs))]


def pair_pieces(encoded: BatchEncoding, index: int) -> Pieces:
    sentence = [SPECIAL if which is None else which for which in encoded.sequence_ids(index)]
    types = np.array(encoded["token_type_ids"][index], np.int32) if "token_type_ids" in encoded else None
    return Pieces(np.array(encoded["input_ids"][index], np.int32), np.array(sentence, np.int32), types)

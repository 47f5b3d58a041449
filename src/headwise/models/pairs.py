"""Two texts as one input."""

from collections.abc import Sequence

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizerBase

from headwise.models.model import Model
from headwise.models.pieces import SPECIAL, Alignment, Pieces, too_long


class _PairAlignment(Alignment):
    @property
    def unknown(self) -> np.ndarray:
        """A pair has no words of its own, so each unknown token counts as one."""
        return np.concatenate([np.zeros(0, dtype=bool), *(pair.ids == self.unknown_id for pair in self.pieces)])


def encode_pairs(
    tokenizer: PreTrainedTokenizerBase, pairs: Sequence[tuple[str, str]], cut_at: int | None = None
) -> list[Pieces]:
    """Each piece's `word` is its sentence, 0 or 1. With `cut_at`, the longer sentence loses its end."""
    encoded, _ = tokenise_pairs(tokenizer, pairs, cut_at)
    return [pair_pieces(encoded, index) for index in range(len(pairs))]


def tokenise_pairs(
    tokenizer: PreTrainedTokenizerBase, pairs: Sequence[tuple[str, str]], cut_at: int | None
) -> tuple[BatchEncoding, int]:
    """Also how many characters were put before each second text."""
    # A decoder's tokenizer puts nothing between the two, so they would run together.
    gap = "" if tokenizer.num_special_tokens_to_add(pair=True) > 1 else " "
    encoded = tokenizer(
        [first for first, _ in pairs],
        [gap + second for _, second in pairs],
        split_special_tokens=True,
        return_offsets_mapping=True,
        truncation="longest_first" if cut_at else False,
        max_length=cut_at,
        padding=False,
        verbose=False,
    )
    return encoded, len(gap)


def align_pairs(model: Model, pairs: Sequence[Sequence[str]]) -> Alignment:
    """Never cut: a pair that is too long is refused."""
    alignment = _PairAlignment([], {}, model.tokenizer.unk_token_id)
    for index, pieces in enumerate(encode_pairs(model.tokenizer, [(first, second) for first, second in pairs])):
        empty = "" if {0, 1} <= set(pieces.word.tolist()) else "the tokenizer deletes one of its sentences"
        if reason := empty or too_long(pieces, model.max_pieces):
            alignment.refused[index] = reason
        else:
            alignment.pieces.append(pieces)
    model.require_known(alignment.pieces)
    return alignment


def pair_pieces(encoded: BatchEncoding, index: int) -> Pieces:
    sentence = [SPECIAL if which is None else which for which in encoded.sequence_ids(index)]
    types = np.array(encoded["token_type_ids"][index], np.int32) if "token_type_ids" in encoded else None
    return Pieces(np.array(encoded["input_ids"][index], np.int32), np.array(sentence, np.int32), types)

"""Two texts as one input."""

from collections.abc import Sequence

from headwise.models.model import Model
from headwise.models.tokenization.encoding import Encoder
from headwise.models.tokenization.offsets import UnreadableError
from headwise.models.tokenization.pieces import Alignment, Pieces, tally_texts, too_long
from headwise.models.tokenization.reading import Tally, Text, words_of


class _PairAlignment(Alignment):
    def tally(self) -> Tally:
        return tally_texts(self.pieces, self.unknown_id)


def encode_pairs(model: Model, pairs: Sequence[tuple[str, str]], cut_at: int | None = None) -> list[Pieces]:
    """Each piece's `word` is its sentence, 0 or 1. With `cut_at`, the longer sentence loses its end."""
    encode = Encoder(model.tokenizer, model.frame)
    pieces = [encode(pair, cut_at=cut_at).pieces for pair in pairs]
    model.require_known(pieces)
    return pieces


def align_pairs(model: Model, pairs: Sequence[Text]) -> Alignment:
    """Never cut: a pair that is too long is refused."""
    alignment, encode = _PairAlignment([], {}, model.tokenizer.unk_token_id), Encoder(model.tokenizer, model.frame)
    for index, pair in enumerate(pairs):
        try:
            pieces = encode(words_of(pair)).pieces
        except UnreadableError as error:
            alignment.refused[index] = error.reason
            continue
        empty = "" if {0, 1} <= set(pieces.word.tolist()) else "the tokenizer deletes one of its sentences"
        if reason := empty or too_long(pieces, model.max_pieces):
            alignment.refused[index] = reason
        else:
            alignment.pieces.append(pieces)
    model.require_known(alignment.pieces)
    return alignment

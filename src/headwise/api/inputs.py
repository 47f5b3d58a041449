"""The forms in which a study takes its model and its corpora."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from headwise.corpora.corpus import Corpus
from headwise.corpora.pairs import Pair, Pairs, load_pairs
from headwise.corpora.treebank import Tree, Treebank, load_treebank
from headwise.errors import HeadwiseError
from headwise.models.checkpoint import Checkpoint
from headwise.paths import StrPath

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from headwise.models.model import Model

ModelLike: TypeAlias = "StrPath | Checkpoint | Model | PreTrainedModel"
TreebankLike: TypeAlias = StrPath | Sequence[StrPath] | Treebank
PairsLike: TypeAlias = StrPath | Sequence[StrPath] | Pairs


def load_model(model: ModelLike, *, tokenizer: Any = None, device: str | None = None) -> "Model":
    """Load and check a model once, to use in several studies.

    Args:
        model: a hub name, a folder, a `Checkpoint` (which also sets precision and revision), or a
            transformers model in memory together with its `tokenizer`.
        device: `cpu`, `cuda`, `mps`… By default the best one, or where a model in memory already is.
    """
    from headwise.models.source import source_of

    return source_of(model, tokenizer, device).load()


def as_treebank(treebank: TreebankLike, limit: int | None) -> Treebank:
    if not isinstance(treebank, Corpus):
        return load_treebank(treebank, limit=limit)
    if not isinstance(treebank.sentences[0], Tree):
        raise HeadwiseError(f"{treebank.name} was not read as trees. Read it with load_treebank.")
    return treebank.first(limit)


def as_pairs(pairs: PairsLike, limit: int | None) -> Pairs:
    if not isinstance(pairs, Corpus):
        return load_pairs(pairs, limit=limit)
    if not isinstance(pairs.sentences[0], Pair):
        raise HeadwiseError(f"{pairs.name} was not read as pairs. Read it with load_pairs.")
    return pairs.first(limit)

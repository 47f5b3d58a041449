"""The forms in which a study takes its model and its corpora."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from headwise.api.result import Result, load_result
from headwise.corpora.corpus import Corpus
from headwise.corpora.pairs import Pair, Pairs, load_pairs
from headwise.corpora.questions import Question, Questions, load_questions
from headwise.corpora.treebank import Tree, Treebank, is_punctuation, load_treebank
from headwise.errors import HeadwiseError
from headwise.models.checkpoint import Checkpoint
from headwise.paths import StrPath
from headwise.studies.syntax.arcs import Arcs

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from headwise.models.model import Model

ModelLike: TypeAlias = "StrPath | Checkpoint | Model | PreTrainedModel"
TreebankLike: TypeAlias = StrPath | Sequence[StrPath] | Treebank
PairsLike: TypeAlias = StrPath | Sequence[StrPath] | Pairs
QuestionsLike: TypeAlias = StrPath | Sequence[StrPath] | Questions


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
    return _as_corpus(treebank, limit, Tree, load_treebank)


def as_pairs(pairs: PairsLike, limit: int | None) -> Pairs:
    return _as_corpus(pairs, limit, Pair, load_pairs)


def as_questions(questions: QuestionsLike, limit: int | None) -> Questions:
    return _as_corpus(questions, limit, Question, load_questions)


def _as_corpus(given: Any, limit: int | None, kind: type, load: Callable[..., Corpus]) -> Corpus:
    if not isinstance(given, Corpus):
        return load(given, limit=limit)
    if not isinstance(given.sentences[0], kind):
        raise HeadwiseError(f"{given.name} was not read as {kind.__name__.lower()}s. Read it with {load.__name__}.")
    return given.first(limit)


def choose_relations(arcs: Arcs, wanted: Sequence[str] | None, corpus: str) -> list[str]:
    """Those that are wanted, or else all but punctuation, the most frequent first."""
    usual = [name for name in arcs.relations if not is_punctuation(name)]
    names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted or usual))
    if "root" in names and "root" not in arcs.relations:
        raise HeadwiseError("A root has no governor, so root is not a relation that a head can find. Choose another.")
    if unknown := [name for name in names if name not in arcs.relations]:
        raise HeadwiseError(f"{corpus} has no relation {unknown[0]!r}. Its most frequent are {', '.join(usual[:12])}.")
    return names


def as_heads_result(given: StrPath | Result) -> Result:
    saved = given if isinstance(given, Result) else load_result(given)
    if saved.study != "heads":
        raise HeadwiseError(f"--heads needs a result of `headwise heads`, not of `{saved.study}`.")
    return saved


def parse_head(head: object, layers: int, heads: int) -> tuple[int, int]:
    """From `"7-5"` or `(7, 5)`."""
    name = "-".join(map(str, head)) if isinstance(head, tuple | list) else str(head)
    layer, number = map(int, name.split("-")) if re.fullmatch(r"\d{1,9}-\d{1,9}", name) else (0, 0)
    if not (1 <= layer <= layers and 1 <= number <= heads):
        raise HeadwiseError(f"There is no head {name!r}. They run from 1-1 to {layers}-{heads}.")
    return layer, number

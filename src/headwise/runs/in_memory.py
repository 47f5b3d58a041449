"""A model in the user's own code: loaded once for several studies, or with heads switched off."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any

from headwise.errors import HeadwiseError
from headwise.runs.arguments import ModelLike
from headwise.runs.inputs import parse_head

if TYPE_CHECKING:
    from headwise.models.model import Model


def load_model(model: ModelLike, *, tokenizer: Any = None, device: str | None = None) -> "Model":
    """Load and check a model once, to use in several studies.

    Args:
        model: a hub name, a folder, a `Checkpoint` (which also sets precision and revision), or a
            transformers model in memory together with its `tokenizer`.
        device: `cpu`, `cuda`, `mps`… By default the best one, or where a model in memory already is.
    """
    from headwise.models.loading.model_source import source_of

    return source_of(model, tokenizer, device).load()


@contextmanager
def mask_heads(
    model: Any, heads: Iterable[str | tuple[int, int]], *, mean_over: Sequence[str] | None = None, tokenizer: Any = None
) -> Iterator[None]:
    """Switch heads off inside a `with` block. The weights are not touched, and the model is as it was afterwards.

    Args:
        model: a transformers model in memory, with or without a task head, or what `load_model` returns.
        heads: each as `"7-5"` or `(7, 5)`: layer and head, counted from 1.
        mean_over: sentences. The heads then give their mean output on these, instead of 0.
        tokenizer: needed with `mean_over`, unless the model brings its own.
    """
    import torch

    from headwise.corpora.cleaning import clean_text
    from headwise.models.hooks.hook_points import find_sites
    from headwise.models.loading.model_source import source_of
    from headwise.models.passes.masking import masked, mean_outputs, network_of
    from headwise.models.runtime.turns import held

    if (network := network_of(model)) is None:
        raise HeadwiseError("mask_heads takes a model in memory: a transformers model, or what load_model returns.")
    sites = find_sites(network)
    off = torch.zeros(1, len(sites.projections), sites.heads, dtype=torch.bool)
    is_one = isinstance(heads, str) or (isinstance(heads, tuple) and any(isinstance(x, Integral) for x in heads))
    for head in [heads] if is_one else heads:
        layer, number = parse_head(head, sites.layer_numbers, sites.heads)
        off[0, sites.layer_numbers.index(layer), number - 1] = True
    means = None
    if mean_over is not None:
        loaded = source_of(model, tokenizer, None).load()
        sentences = [mean_over] if isinstance(mean_over, str) else mean_over
        texts = [words for text in sentences if (words := clean_text(text).split())]
        if not (pieces := loaded.align(texts).pieces):
            raise HeadwiseError("mean_over holds no sentence that the model can read.")
        means = mean_outputs(loaded, pieces)
    with masked(network, off, means), held(network, by_user=True):
        yield

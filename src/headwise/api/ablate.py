"""`headwise ablate`, and switching heads off in one's own code."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace as changed
from numbers import Integral
from typing import Any

import numpy as np

from headwise.api.inputs import ModelLike, TreebankLike, as_treebank, choose_relations, parse_head
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.treebank import Treebank
from headwise.errors import HeadwiseError, require_at_least, require_choice
from headwise.paths import StrPath
from headwise.stats.bootstrap import ENOUGH_SENTENCES
from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.views import DIRECTIONS, check_view, choose_signal

REPLACEMENTS = ("zero", "mean")
DEFAULT_RELATIONS = 10
MOST_CHOOSING = 1000
"""Sentences on which heads are ranked."""
SENTENCES_FOR_MEANS = 100


def ablate(
    model: ModelLike,
    treebank: TreebankLike,
    *,
    relations: Sequence[str] | None = None,
    removed: int | Sequence[int] = (1, 2, 4, 8, 16),
    replace: str = "zero",
    arcs: int = 100,
    signal: str | None = None,
    direction: str | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """Does the model need the heads that find a relation?

    Args:
        model: one with its language-model head.
        relations: by default the ten most frequent.
        removed: each number of best heads to switch off.
        replace: a head's output becomes `zero`, or its `mean`.
        arcs: how many of each relation are sampled and scored.
        signal, direction: the view in which heads are ranked. The direction is `to_governor`, or in a decoder
            whichever has the relation's best head.

    The other arguments are those of `heads`.
    """
    run = Run("ablate", out, seed)
    check_view(signal, direction or DIRECTIONS[0])
    require_choice("replace", replace, REPLACEMENTS)
    require_at_least("arcs", arcs, 1)
    if isinstance(removed, str):
        raise HeadwiseError(f"removed takes numbers, such as [1, 4, 16], not the text {removed!r}.")
    removed = removed if isinstance(removed, Sequence | np.ndarray) else [removed]
    for k in removed:
        require_at_least("removed", k, 0)
    if not (ks := sorted({int(k) for k in removed} - {0})):
        raise HeadwiseError("--removed needs a number above 0.")
    trees = as_treebank(treebank, limit)
    wanted = choose_relations(Arcs.of(trees), relations, trees.name)

    with run.timing("load"):
        source = run.source(model, tokenizer, device, ())
        from headwise.models.masking import find_sites, mean_outputs
        from headwise.models.task_heads import language_model
        from headwise.studies.syntax import ablation
        from headwise.studies.syntax.heads import read_heads
        from headwise.studies.syntax.scores import Scores

        task_model = language_model(source)
    loaded, abilities = task_model.model, task_model.model.abilities
    find_sites(loaded.network)
    if ks[-1] > (n_heads := abilities.layers * abilities.heads):
        raise HeadwiseError(f"{loaded.name} has {n_heads} heads, so {ks[-1]} cannot be switched off. Lower --removed.")
    signal = choose_signal(signal, loaded.describe())
    run.note(*loaded.notes)
    choosing, scored = _halves(trees.without(loaded.align(trees.texts).refused), seed)
    for_choice, for_loss = loaded.align(choosing.texts), loaded.align(scored.texts)
    run.used("choosing", choosing, int(for_choice.unknown.sum()))
    run.used("treebank", scored, int(for_loss.unknown.sum()))
    halves = Arcs.of(choosing), Arcs.of(scored)
    names = [name for name in wanted if all(name in half.relations for half in halves)]
    if not names or (relations and len(names) < len(wanted)):
        raise HeadwiseError(f"{trees.name} has too few arcs of a relation to choose heads on some and score others.")
    names = names if relations else names[:DEFAULT_RELATIONS]

    with run.timing("choosing"):
        scores = Scores.of(
            halves[0], abilities.signals, read_heads(loaded, choosing, for_choice, seed).predictions, seed
        )
        directions = ablation.directions_for(direction, abilities.causal)
        rankings = {name: ablation.rank_heads(scores, name, signal, directions) for name in names}
        means = mean_outputs(loaded, for_choice.pieces[:SENTENCES_FOR_MEANS]) if replace == "mean" else None
    with run.timing("ablation"):
        tables = ablation.Ablation(task_model, halves[1], for_loss.pieces, ks, means, seed).tables(rankings, arcs)
    counts = tables["arc_losses"].groupby("relation", sort=False)["key"].nunique()
    if len(few := counts.index[counts < ENOUGH_SENTENCES]):
        run.note(
            f"The intervals are not to be trusted where the arcs are from under {ENOUGH_SENTENCES} sentences: "
            f"{', '.join(few)}."
        )
    settings = {"relations": names, "removed": [0, *ks], "replace": replace, "arcs": arcs, "signal": signal}
    return run.finish(loaded.describe(), settings | {"direction": direction, "limit": limit}, tables)


def _halves(trees: Treebank, seed: int) -> tuple[Treebank, Treebank]:
    """Sentences to choose heads on, and others to score. Copies of one sentence stay on one side."""
    texts = sorted(set(trees.texts))
    if len(texts) < 2:
        raise HeadwiseError("At least two sentences are needed: heads are chosen on some and scored on others.")
    drawn = np.random.default_rng(seed).permutation(len(texts))[: min(MOST_CHOOSING, len(texts) // 2)]
    place = {texts[index]: rank for rank, index in enumerate(drawn)}
    choosing = sorted((tree for tree in trees.sentences if tree.words in place), key=lambda tree: place[tree.words])
    scored = tuple(tree for tree in trees.sentences if tree.words not in place)
    return changed(trees, sentences=tuple(choosing), skipped=()), changed(
        trees, sentences=scored, set_aside=len(choosing)
    )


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

    from headwise.models.masking import find_sites, masked, mean_outputs, network_of
    from headwise.models.source import source_of

    if (network := network_of(model)) is None:
        raise HeadwiseError("mask_heads takes a model in memory: a transformers model, or what load_model returns.")
    sites = find_sites(network)
    off = torch.zeros(1, len(sites.projections), sites.heads, dtype=torch.bool)
    is_one = isinstance(heads, str) or (isinstance(heads, tuple) and any(isinstance(x, Integral) for x in heads))
    for head in [heads] if is_one else heads:
        layer, number = parse_head(head, len(sites.projections), sites.heads)
        off[0, layer - 1, number - 1] = True
    means = None
    if mean_over is not None:
        loaded = source_of(model, tokenizer, None).load()
        texts = [
            words for text in ([mean_over] if isinstance(mean_over, str) else mean_over) if (words := text.split())
        ]
        if not (pieces := loaded.align(texts).pieces):
            raise HeadwiseError("mean_over holds no sentence that the model can read.")
        means = mean_outputs(loaded, pieces)
    with masked(network, off, means):
        yield

"""`headwise heads` and `headwise demo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from headwise.api.inputs import ModelLike, TreebankLike, as_treebank
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.treebank import is_sample, load_sample
from headwise.errors import require_at_least
from headwise.paths import StrPath
from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.views import check_view, choose_signal

if TYPE_CHECKING:
    from headwise.studies.syntax.shards import Counts

DEMO_MODEL = "google-bert/bert-base-multilingual-cased"


def heads(
    model: ModelLike,
    treebank: TreebankLike,
    *,
    signal: str | None = None,
    direction: str = "to_governor",
    min_arcs: int | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """Which attention head finds which syntactic relation, and when does it fail?

    Every head is scored in both signals and both directions.

    Args:
        model: as for `load_model`, with `tokenizer` and `device`.
        treebank: a path, or what `load_treebank` returns.
        signal, direction: the view of the findings, the clusters and the failure analysis. The signal is
            `norm` unless the model gives only `attention`.
        min_arcs: the least that a relation needs to be shown: 100, or fewer on a small corpus.
        limit: use only the first so many sentences.
        out: a folder to save the result in.
    """
    options: dict = {"signal": signal, "direction": direction, "min_arcs": min_arcs, "limit": limit, "seed": seed}
    return run_heads(model, treebank, tokenizer=tokenizer, device=device, out=out, **options)


def run_heads(
    model: ModelLike,
    treebank: TreebankLike,
    *,
    signal: str | None,
    direction: str,
    min_arcs: int | None,
    tokenizer: Any,
    device: str | None,
    limit: int | None,
    seed: int,
    out: StrPath | None,
    counted: "Sequence[Counts] | None" = None,
) -> Result:
    """`counted`: the pass, where a sweep's workers have made it in shards."""
    run = Run("heads", out, seed)
    check_view(signal, direction)
    require_at_least("min_arcs", min_arcs, 1)
    trees = as_treebank(treebank, limit)
    Arcs.of(trees).frequent(min_arcs or 1)
    if is_sample(trees):
        run.note("The sample sentences were written and labelled by a model, and are too few for conclusions.")

    with run.timing("load"):
        loaded = run.source(model, tokenizer, device, [trees]).load()
        from headwise.studies.syntax.heads import analyse_heads, read_heads
    loaded.require_attention()
    signal = choose_signal(signal, loaded.describe())
    run.note(*loaded.notes)
    with run.timing("pass"):
        alignment = loaded.align(trees.texts)
        trees = trees.without(alignment.refused)
        run.used("treebank", trees, int(alignment.unknown.sum()))
        reading = read_heads(loaded, trees, alignment, seed, counted=counted)
    min_arcs = min_arcs or reading.arcs.default_min_arcs()
    with run.timing("analysis"):
        tables = analyse_heads(loaded, reading, signal=signal, direction=direction, min_arcs=min_arcs, seed=seed)
    settings = {
        "signal": signal,
        "direction": direction,
        "min_arcs": min_arcs,
        "limit": limit,
        "profile_sentences": len(reading.profile.sample),
    }
    return run.finish(loaded.describe(), settings, tables, arrays={"predictions": reading.predictions})


def demo(
    language: str = "en",
    *,
    model: ModelLike = DEMO_MODEL,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """`heads` with multilingual BERT on 80 built-in, model-labelled sentences in English (`en`) or Spanish (`es`)."""
    return heads(model, load_sample(language), device=device, limit=limit, seed=seed, out=out)

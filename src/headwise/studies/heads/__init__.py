"""`headwise heads`: syntax in attention heads (Quiñones 2021, after Clark et al. 2019 and Kobayashi et al. 2020)."""

from typing import Annotated, Any, Literal

from headwise.options import Option, checked
from headwise.runs import arguments as shared
from headwise.runs.declaration import Metric, study
from headwise.runs.inputs import as_treebank
from headwise.runs.result import Result
from headwise.runs.run import Run
from headwise.syntax.views import choose_direction, choose_signal

DEMO_MODEL = "google-bert/bert-base-multilingual-cased"


@study(
    Metric("gain", "gain over the offset baseline", contrast=True),
    Metric("accuracy", "held-out accuracy of the best heads", unit="%"),
    Metric("rule_gain", "gain over the rule baseline", contrast=True),
    saves_words=True,
    sharded=True,
    needs=("attention",),
)
def heads(
    model: shared.Model,
    treebank: shared.Treebank,
    *,
    signal: shared.Signal = None,
    direction: shared.Direction = None,
    min_arcs: shared.MinArcs = None,
    untrained: shared.Untrained = False,
    start_token: shared.StartToken = "auto",
    prompt: shared.Prompt = None,
    chat: shared.Chat = False,
    spacing: shared.Spacing = "auto",
    tokenizer: Any = None,
    device: shared.Device = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    out: shared.Out = None,
) -> Result:
    """Which head finds which syntactic relation, and when does it fail?

    Every head is scored in both signals and both directions. `signal` and `direction` set the view of the findings,
    the clusters and the failure analysis.
    """
    from headwise.corpora.treebank import is_sample
    from headwise.syntax.arcs import Arcs

    run = Run("heads", locals())
    trees = as_treebank(treebank, limit)
    Arcs.of(trees).frequent(min_arcs or 1)
    if is_sample(trees):
        run.note("The sample sentences were written and labelled by a model, and are too few for conclusions.")

    with run.timing("load"):
        source = run.source(trees)
        loaded = source.load()
        from headwise.studies.heads.analysis import analyse_heads, read_heads
        from headwise.syntax.predictions import predict_corpus
    loaded.require_attention()
    described = loaded.describe()
    signal, direction = choose_signal(signal, described), choose_direction(direction, described)
    run.note(*loaded.notes)
    with run.timing("pass"):
        alignment = loaded.align(trees.sentences)
        trees = trees.without(alignment.refused)
        run.used("treebank", trees, alignment.tally())
        reading = read_heads(loaded, trees, alignment, seed, counted=run.counts)
        control = predict_corpus(source.untrained(seed).load(), alignment.pieces) if untrained else None
    min_arcs = min_arcs or reading.arcs.default_min_arcs()
    with run.timing("analysis"):
        tables = analyse_heads(
            loaded, reading, signal=signal, direction=direction, min_arcs=min_arcs, seed=seed, untrained=control
        )
    chosen = {
        "signal": signal,
        "direction": direction,
        "min_arcs": min_arcs,
        "profile_sentences": len(reading.profile.sample),
    }
    return run.finish(described, tables, chosen, arrays={"predictions": reading.predictions})


@checked
def demo(
    language: Annotated[Literal["en", "es"], Option("The sentences' language.", flag="language")] = "en",
    *,
    model: Annotated[shared.ModelLike, Option("Another model to try.", unset="multilingual BERT")] = DEMO_MODEL,
    device: shared.Device = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    out: shared.Out = None,
) -> Result:
    """See what headwise does: multilingual BERT on 80 built-in sentences.

    It runs `heads`. The sentences are model-written and model-labelled.
    """
    from headwise.corpora.treebank import load_sample

    return heads(model, load_sample(language), device=device, limit=limit, seed=seed, out=out)

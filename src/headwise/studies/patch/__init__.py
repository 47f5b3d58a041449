"""`headwise patch`: activation patching (Vig et al. 2020; Wang et al. 2023; Syed et al. 2023)."""

from typing import Annotated, Any

from headwise.errors import HeadwiseError
from headwise.options import Option
from headwise.paths import StrPath
from headwise.runs import arguments as shared
from headwise.runs.declaration import Metric, study
from headwise.runs.inputs import ContrastsLike, TreebankLike, as_contrasts, as_heads_result, as_treebank
from headwise.runs.result import Result
from headwise.runs.run import Run

_CONTRASTS = shared.corpus(
    as_contrasts, "A table with context, other_context, answer and other_answer.", "CONTRASTS", "--treebank"
)
_TREEBANK = shared.corpus(
    as_treebank, "Make contrasts from this treebank, and score the heads' attention on it.", "FILE"
)
_ATTENTION = "Are the heads that attend the heads that are used?"
_HEADS = Option(
    "A result of `headwise heads` for this model, with each head's accuracy.",
    path="file",
    metavar="DIR",
    panel=_ATTENTION,
)


@study(
    Metric("gap", "gap between the two contexts", unit="nats", digits=2, contrast=True),
    Metric("restored", "share of the gap that the best heads restore", unit="share", digits=2, higher_is_better=None),
    needs=("language_model", "editing_heads"),
    evidence="uses",
)
def patch(
    model: shared.Model,
    contrasts: Annotated["ContrastsLike | None", _CONTRASTS] = None,
    *,
    treebank: Annotated["TreebankLike | None", _TREEBANK] = None,
    lexicon: shared.Lexicon = None,
    sample: Annotated[
        int, Option("Use N contrasts. Heads are chosen on a third, and scored on the rest.", least=3)
    ] = 72,
    strongest: Annotated[int, Option("Patch the N strongest heads, and estimate the others' effects.", least=1)] = 20,
    exact: Annotated[bool, Option("Patch every head, so that no effect is only estimated.")] = False,
    connected: Annotated[int, Option("Test which of the N strongest heads act through each other.", least=0)] = 10,
    states: Annotated[bool, Option("Also patch each layer's hidden state and feed-forward block.")] = True,
    heads: Annotated[Result | StrPath | None, _HEADS] = None,
    relation: Annotated[str, Option("The dependency relation that the contrasts test.", panel=_ATTENTION)] = "nsubj",
    start_token: shared.StartToken = "auto",
    prompt: shared.Prompt = None,
    chat: shared.Chat = False,
    tokenizer: Any = None,
    device: shared.Device = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    out: shared.Out = None,
) -> Result:
    """Which heads cause a behaviour such as agreement, and through which other heads?

    It takes a decoder or a masked language model, and contrasts or a treebank to make them from.
    """
    from headwise.agreement.contrasts import agreement_contrasts
    from headwise.syntax.arcs import Arcs

    run = Run("patch", locals())
    trees = None if treebank is None else as_treebank(treebank, limit)
    saved = None if heads is None else as_heads_result(heads)
    if contrasts is not None and lexicon is not None:
        raise HeadwiseError("--lexicon serves to make contrasts from a treebank. Those that are given need none.")
    if contrasts is not None:
        corpus = as_contrasts(contrasts, limit)
    elif trees is not None:
        corpus = agreement_contrasts(trees, lexicon)
    else:
        raise HeadwiseError("Give contrasts, or a --treebank to make them from.")
    if saved is not None and relation not in set(saved.tables["head_scores"]["relation"]):
        raise HeadwiseError(f"The result of heads has no relation {relation!r}. Name another with --relation.")
    if saved is None and trees is not None:
        Arcs.of(trees).choose([relation], trees.name)

    with run.timing("load"):
        source = run.source(corpus)
        from headwise.models.task_heads import language_model
        from headwise.studies.patch import attending, examples, items, tables
        from headwise.studies.patch.experiment import Experiment
        from headwise.studies.patch.plan import Plan

        task_model = language_model(source)
        loaded, experiment = task_model.model, Experiment(task_model, states=states)
    run.note(*loaded.notes)
    corpus, choosing, scored = items.split(loaded, corpus, sample, seed)
    run.used("contrasts", corpus, loaded.tally([item.rows[0].context for item in (*choosing, *scored)]))
    attention = None if saved is None else attending.from_result(saved, loaded, relation)
    with run.timing("estimates"):
        for_choice, estimated = experiment.estimate(choosing), experiment.estimate(scored)
    by_item = tables.contrasts(choosing, for_choice, scored, estimated)
    gap = tables.gap(by_item, seed)
    if not gap["told_apart"].item():
        return run.finish(loaded.describe(), {"contrasts": by_item, "gap": gap}, {})

    if attention is None and trees is not None:
        with run.timing("attention"):
            attention = attending.from_treebank(run, loaded, trees, relation, seed)
    lead = for_choice.estimates.mean(0) / gap["gap"].item()
    plan = Plan.of(lead, lead.size if exact else strongest, connected, attention.accuracy if attention else None)
    with run.timing("patching"):
        changes = experiment.patch(scored, plan, seed)
        pieces, looks = examples.looks(loaded, scored, estimated.gap)
    run.note(*experiment.caveats(scored))
    by_item.loc[by_item["use"] == "scored", "restored"] = changes["together", "best", plan.n_best]
    found = tables.effects(loaded.abilities.layer_numbers, plan, estimated, changes, scored, seed)
    if attention:
        found["head_effects"]["accuracy"] = attention.accuracy.ravel()
    found |= {"contrasts": by_item, "gap": gap, "example_pieces": pieces}
    chosen = {"attention": attention and attention.described, "best": plan.n_best}
    return run.finish(loaded.describe(), found, chosen, arrays={"example_attention": looks})

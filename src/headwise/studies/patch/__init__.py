"""`headwise patch`: activation patching (Vig et al. 2020; Wang et al. 2023; Syed et al. 2023)."""

from collections.abc import Sequence
from typing import Annotated, Any

from headwise.errors import HeadwiseError
from headwise.options import Option
from headwise.paths import StrPath
from headwise.runs import arguments as shared
from headwise.runs.declaration import Metric, study
from headwise.runs.inputs import (
    ContrastsLike,
    PatchedConditions,
    PatchedRegion,
    StimuliLike,
    TreebankLike,
    as_contrasts_or_stimuli,
    as_heads_result,
    as_treebank,
)
from headwise.runs.result import Result
from headwise.runs.run import Run

_CONTRASTS = shared.corpus(
    as_contrasts_or_stimuli,
    "A table with context, other_context, answer and other_answer. With --conditions, an experiment's stimuli.",
    "CONTRASTS",
    "--treebank",
)
_TREEBANK = shared.corpus(
    as_treebank, "Patch the subject-verb pairs of this treebank, and score the heads' attention on it.", "FILE"
)
_SAMPLE = Option(
    "Use N contrasts. If you give the contrasts, a third of them are used to choose the heads and the rest to "
    "score them.",
    details="A verdict needs 30 pairs of a treebank, or 12 items of contrasts or stimuli.",
    least=3,
)
_PATCH_HEADS = Option(
    "Also patch these heads (layer-head) together, and as many random ones.",
    details="The random heads are of the same layers.",
    metavar="9-3,8-7",
    several="commas",
)
_BRIEF = Option("Save time: patch the best heads only as a set of ten, and do not score their attention on --treebank.")
_ATTENTION = "Are the heads that attend the heads that are used?"
_HEADS = Option(
    "A result of `headwise heads` for this model, with each head's accuracy.",
    path="file",
    metavar="DIR",
    panel=_ATTENTION,
)


@study(
    Metric("gap", "gap in the logit difference", unit="nats", digits=2, contrast=True),
    Metric("restored", "share of the gap that the best heads restore", unit="1 is a full reversal", digits=2),
    needs=("language_model", "editing_heads"),
    evidence="uses",
)
def patch(
    run: Run,
    model: shared.Model,
    contrasts: Annotated["ContrastsLike | StimuliLike | None", _CONTRASTS] = None,
    *,
    conditions: PatchedConditions = None,
    region: PatchedRegion = None,
    treebank: Annotated["TreebankLike | None", _TREEBANK] = None,
    lexicon: shared.Lexicon = None,
    sample: Annotated[int, _SAMPLE] = 72,
    strongest: Annotated[
        int, Option("Patch the N heads with the largest estimates of either sign, and only estimate the rest.", least=1)
    ] = 20,
    exact: Annotated[bool, Option("Patch every head, so that no effect is only estimated.")] = False,
    connected: Annotated[int, Option("Test which of the first N of those act through each other.", least=0)] = 10,
    states: Annotated[
        bool,
        Option(
            "Also patch each layer's hidden state and feed-forward block.",
            details="Leaving them out saves time. Each layer's attention is still patched.",
        ),
    ] = True,
    brief: Annotated[bool, _BRIEF] = False,
    patch_heads: Annotated[Sequence[str] | None, _PATCH_HEADS] = None,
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

    It takes a decoder or a masked language model, and contrasts, or stimuli or a treebank to make them from.
    """
    from headwise.agreement.pairs import agreement_violations
    from headwise.agreement.sites import SUBJECT_VERB
    from headwise.agreement.subjects import distant_subjects
    from headwise.corpora.stimuli.contrasts import stimulus_contrasts
    from headwise.corpora.stimuli.stimulus import Stimulus
    from headwise.syntax.arcs import Arcs

    trees = None if treebank is None else as_treebank(treebank, limit)
    saved = None if heads is None else as_heads_result(heads)
    if contrasts is not None and lexicon is not None:
        raise HeadwiseError(
            "--lexicon supplies word forms for making contrasts from a treebank. Leave it out if you give the "
            "contrasts."
        )
    if contrasts is not None:
        given, violations = as_contrasts_or_stimuli(contrasts, limit, conditions=conditions, region=region), None
        if isinstance(given.sentences[0], Stimulus):
            given = stimulus_contrasts(given, conditions, region)
    elif conditions is not None or region is not None:
        raise HeadwiseError("--conditions and --region go with a file of stimuli. Give it after the model.")
    elif trees is not None:
        violations = agreement_violations(trees, lexicon, SUBJECT_VERB)
        distant_subjects(violations, causal=False)
    else:
        raise HeadwiseError("Give contrasts, or a --treebank to make them from.")
    if saved is not None and relation not in set(saved.tables["head_scores"]["relation"]):
        raise HeadwiseError(f"The result of heads has no relation {relation!r}. Name another with --relation.")
    if saved is None and trees is not None:
        Arcs.of(trees).choose([relation], trees.name)

    with run.timing("load"):
        source = run.source(violations.pairs if violations else given)
        from headwise.models.scoring.language_model import language_model
        from headwise.models.scoring.texts import read_texts
        from headwise.studies.patch import attending, examples, from_contrasts, from_treebank, tables
        from headwise.studies.patch.experiment import PatchingExperiment
        from headwise.studies.patch.plan import BEST, COUNTS, PatchingPlan

        task_model = language_model(source)
        loaded = task_model.model
    run.note(*loaded.notes)
    if violations:
        corpus, drawn = from_treebank.draw(loaded, violations, sample, seed)
    else:
        corpus, drawn = from_contrasts.split(loaded, given, sample, seed)
    loaded.require_known([row.context for item in drawn.items for row in item.rows])
    texts = [text for contrast in corpus.sentences for text in contrast.sentences]
    read, _ = read_texts(loaded, texts, windows=True)
    run.used("contrasts", corpus, loaded.tally([read[text].pieces for text in texts if text in read]))
    named = {"named": attending.named(loaded, drawn, patch_heads)} if patch_heads else {}
    accuracy = None if saved is None else attending.from_result(saved, loaded, relation)
    with run.timing("estimates"):
        experiment = PatchingExperiment(task_model, drawn, states=states)
        estimated = experiment.estimate()
    by_item = tables.contrasts(drawn, estimated)
    gap, chosen = tables.gap(by_item, seed), dict[str, Any](feature=drawn.feature or None)
    chosen["answers_from"] = from_contrasts.answer_conditions(drawn)
    run.note(*from_contrasts.opposite_gaps(by_item))
    if not gap["told_apart"].item():
        return run.finish(loaded.describe(), {"contrasts": by_item, "gap": gap}, chosen)

    with run.timing("attention"):
        attends = attending.choose(loaded, drawn, accuracy)
        if accuracy is None and trees is not None and not brief:
            accuracy = attending.from_treebank(run, loaded, trees, relation, 2 * sample, seed)
    as_shares = estimated.estimates / gap["gap"].item()
    n_exact, counts = as_shares[0].size if exact else strongest, [BEST] if brief else COUNTS
    plan = PatchingPlan.of(drawn, as_shares, n_exact, connected, attends.sets | named, counts)
    with run.timing("patching"):
        changes = experiment.patch(plan, seed)
        pieces, looks = examples.looks(loaded, drawn.scored, estimated.gap[: len(drawn.scored)])
    run.note(*experiment.caveats())

    found = tables.effects(loaded.abilities.layer_numbers, drawn, plan, estimated, changes, by_item, seed)
    if accuracy:
        found["head_effects"]["accuracy"] = accuracy.by_head.ravel()
    if attends.to_cue is not None:
        found["head_effects"]["attention"] = attends.to_cue.ravel()
    found |= {"gap": gap, "example_pieces": pieces}
    chosen |= {"attention": accuracy and accuracy.described, "best": plan.n_best, "ranking": attends.ranking}
    return run.finish(loaded.describe(), found, chosen, arrays={"example_attention": looks})

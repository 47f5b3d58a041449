"""`headwise judge`: does a language model give a grammatical sentence more probability than its ungrammatical twin?"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from headwise.options import Option
from headwise.paths import StrPath
from headwise.runs import arguments as shared
from headwise.runs.declaration import Metric, study
from headwise.runs.inputs import MinimalPairsLike, TreebankLike, as_minimal_pairs, as_treebank
from headwise.runs.result import Result
from headwise.runs.run import Run

Scoring = Literal["auto", "pll-word", "pll", "target"]

_PAIRS = shared.corpus(
    as_minimal_pairs, "Minimal pairs: a table, a folder of paradigms, or a name such as blimp:.", "PAIRS", "--treebank"
)
_TREEBANK = Option("Make agreement pairs from this treebank.", path="corpus", reader=as_treebank, metavar="FILE")
_EXPORT = Option(
    "Save the scored pairs as CSV, to correct and read back.",
    details="Those of --attractor-pairs are included.",
    path="output",
    metavar="FILE",
)
_PARADIGMS = Option(
    "Only this paradigm or phenomenon. Repeat it for several.", unset="all", flag="paradigm", several="repeated"
)
_ATTRACTOR_PAIRS = Option(
    "With --sample, also score up to N more pairs with an attractor. They do not count towards the overall accuracy.",
    details="They serve only the window control.",
    least=0,
)
_WORD_BLIND = Option(
    "Also score all pairs with the word-blind model, which has one embedding for all words, as a further baseline.",
    details="It doubles the time.",
)
_SCORING = Option(
    "For a masked model: pll-word masks each piece with the rest of its word, and pll each piece alone. target is "
    "pll-word on only the words that differ. auto means target with --treebank, and otherwise pll-word."
)
_MASK_HEADS = Option(
    "Score again with these heads (layer-head) switched off, and with random ones off.",
    details="At most half of all heads can be named.",
    metavar="7-5,8-2",
    several="commas",
)
_LENS = Option("Also judge from every Nth layer, as if the model ended there: the logit lens.", least=1)


def choose_scoring(scoring: Scoring, *, from_treebank: bool) -> Scoring:
    """A treebank's sentences are long and differ in one word, so scoring every piece would take seconds a pair."""
    if scoring != "auto":
        return scoring
    return "target" if from_treebank else "pll-word"


@study(
    Metric("accuracy", "accuracy (%)", unit="%"),
    Metric("over_baseline", "gain over word frequency", contrast=True, minor=True),
    Metric("masked_change", "change with the heads off", contrast=True),
    needs=("language_model",),
    evidence="behaves",
)
def judge(
    run: Run,
    model: shared.Model,
    pairs: Annotated["MinimalPairsLike | None", _PAIRS] = None,
    *,
    treebank: Annotated["TreebankLike | None", _TREEBANK] = None,
    lexicon: shared.Lexicon = None,
    export_pairs: Annotated[StrPath | None, _EXPORT] = None,
    paradigms: Annotated[Sequence[str] | None, _PARADIGMS] = None,
    sample: Annotated[
        int | None,
        Option(
            "Score N pairs, drawn evenly from the paradigms.",
            details="Every model gets the same ones.",
            unset="all",
            least=1,
        ),
    ] = None,
    attractor_pairs: Annotated[int, _ATTRACTOR_PAIRS] = 0,
    word_blind: Annotated[bool, _WORD_BLIND] = False,
    scoring: Annotated[Scoring, _SCORING] = "auto",
    mean: Annotated[bool, Option("Compare the mean log-probability of the pieces, not their sum.")] = False,
    mask_heads: Annotated[Sequence[str] | None, _MASK_HEADS] = None,
    lens: Annotated[int | None, _LENS] = None,
    start_token: shared.StartToken = "auto",
    prompt: shared.Prompt = None,
    chat: shared.Chat = False,
    tokenizer: Any = None,
    device: shared.Device = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    out: shared.Out = None,
) -> Result:
    """Does the model prefer the grammatical sentence?

    It takes a decoder or a masked language model, and either minimal pairs or a treebank to make them from.
    """
    from headwise.studies.judge import items, margins, scores

    with run.timing("pairs"):
        gathered = items.gather(pairs, treebank, lexicon, export_pairs, limit)
        wanted = items.of_paradigms(gathered.pairs, paradigms)
        chosen = items.sample_of(wanted, sample, seed)
        drawn = items.further_attractors(wanted, chosen, attractor_pairs, seed)

    with run.timing("load"):
        source = run.source(chosen)
        from headwise.models.scoring.language_model import language_model
        from headwise.studies.judge.attractors import judge_attractors
        from headwise.studies.judge.judging import Judge

        task_model = language_model(source)
        method = choose_scoring(scoring, from_treebank=treebank is not None)
        judging = Judge(task_model, chosen, method, mean=mean)
        off = judging.heads_named(mask_heads) if mask_heads else None
    run.note(*task_model.model.notes)
    run.used("pairs", judging.pairs, judging.tally)
    further = judging.readable(drawn)
    if unread := len(drawn) - len(further):
        run.note(f"The model cannot read {unread:,} of the further pairs with an attractor ({len(drawn):,} in all).")
    gathered.export(judging.pairs, further)

    with run.timing("scoring"):
        layers = judging.lens_layers(lens) if lens else []
        log_probs = (by_layer := judging.log_probs_by_layer(layers))[-1]
        judgements = items.describe(judging.pairs).join(judging.compare(log_probs))
        if off is not None:
            judgements = judgements.join(judging.without_heads(off, judgements["key"], seed))
        if word_blind:
            judgements["blind"] = judging.when_word_blind(judging.pairs)
        with_attractors, against_window = judge_attractors(judging, judgements, further)
    with run.timing("analysis"):
        judgements["baseline"] = gathered.by_frequency(judging.pairs)
        tables = scores.tables(judgements, seed) | dict(gathered.tables)
        tables["margin_scores"] = margins.margin_scores(tables["judgements"])
        if treebank is None:  # a treebank's paradigms share sentences, but are no conditions of an experiment
            tables["paradigm_differences"] = margins.paradigm_differences(judgements, mean=mean)
        if len(with_attractors):
            against_window["baseline"] = gathered.by_frequency(with_attractors)
            tables |= scores.attractor_tables(against_window, seed)
        tables["surprisals"] = judging.surprisals(judgements, log_probs)
        if layers:
            correct = [judging.compare(of_layer)["correct"] for of_layer in by_layer]
            tables["lens_scores"] = scores.by_layer(dict(zip(layers, correct, strict=True)), judgements["key"], seed)
        elif lens:
            run.note("There are no scores by layer (--lens), because this model's layers cannot be skipped.")
    run.note(*judging.caveats(judgements))
    settings = {"scoring": judging.scoring, "mask_heads": None if off is None else judging.names_of(off)}
    return run.finish(task_model.model.describe(), tables, settings)

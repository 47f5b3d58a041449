"""The headline metrics of studies while a model is being trained."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from headwise.errors import HeadwiseError, counted, require_at_least, require_choice, warn
from headwise.models.tokenization import reading
from headwise.paths import StrPath, as_path
from headwise.runs.inputs import MinimalPairsLike, TreebankLike, as_treebank
from headwise.runs.reading_options import reading_of
from headwise.studies import STUDIES
from headwise.studies.judge import Scoring, choose_scoring

if TYPE_CHECKING:
    from headwise.tracking.measuring import Tracker


def tracker(
    model: Any,
    *,
    tokenizer: Any = None,
    treebank: "TreebankLike | None" = None,
    pairs: "MinimalPairsLike | TreebankLike | None" = None,
    scoring: Scoring = "auto",
    start_token: reading.StartToken = "auto",
    spacing: Literal["auto", "words", "written"] = "auto",
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> "Tracker":
    """A function that measures the model as it is whenever it is called, for a training loop of your own.

    It gives `heads/uas`, `heads/accuracy`, `heads/gain` and `heads/rule_gain` on the treebank, and `judge/accuracy`
    and `judge/over_baseline` on the minimal pairs. The model's mode, its gradients and the random state are left alone.
    Called as `measure(step, loss=loss)`, it also keeps the scores for a report, and `measure.report()` draws that.

    Args:
        model: a transformers model in memory, with its `tokenizer`.
        treebank: for `heads`.
        pairs: for `judge`: minimal pairs, what `agreement_pairs` returns, or a treebank to make them from.
        scoring: how a masked model scores a sentence, as in `judge`.
        start_token: whether to put a start token first if there is none. `auto` is yes for a decoder.
        spacing: the treebank's words joined by spaces, or as written. `auto` is written for scripts without spaces.
        limit: only the first so many sentences of the treebank, and pairs of each paradigm of each phenomenon.
        seed: for folds and samples.
        out: a folder in which the scores are saved after each step that is measured. A resumed run goes on with them.
    """
    from headwise.models.finetuning.sharding import require_unsharded
    from headwise.models.loading.model_source import source_of
    from headwise.tracking.log import TrainingLog
    from headwise.tracking.measuring import Tracker
    from headwise.tracking.pairs import is_from_treebank, tracked_pairs
    from headwise.tracking.record import described

    require_unsharded(model)
    require_at_least("limit", limit, 1)
    require_choice("scoring", scoring, get_args(Scoring))
    require_choice("start_token", start_token, get_args(reading.StartToken))
    require_choice("spacing", spacing, ("auto", "words", "written"))
    corpora: dict[str, Any] = {} if treebank is None else {"heads": as_treebank(treebank, limit, partial=True)}
    settings: dict[str, dict[str, Any]] = {"heads": {}}
    if pairs is not None:
        corpora["judge"], texts = tracked_pairs(pairs, limit)
        settings["judge"] = {"scoring": choose_scoring(scoring, from_treebank=is_from_treebank(pairs)), "texts": texts}
    if not corpora:
        raise HeadwiseError("Give a treebank, minimal pairs, or both.")
    source, tracked, notes = source_of(model, tokenizer, None), {}, list[str]()
    for name, corpus in reversed(corpora.items()):  # the report opens with the pairs
        asked: dict[str, Any] = {"start_token": start_token, "prompt": None, "chat": False}
        asked |= {"spacing": spacing} if "spacing" in STUDIES[name].options else {}
        reader = source.read_as(reading_of(asked, [corpus]))
        tracking = STUDIES[name].module("tracking")
        tracked[name] = tracking.Tracked(reader, corpus, seed=seed, **settings[name])
        notes += [*reader.load().notes, *corpus.notes]
        if skipped := tracked[name].corpus.skipped:
            count = counted(len(skipped), corpus.unit)
            notes.append(f"The tracker leaves out {count} of {corpus.name}, the first because {skipped[0].reason}.")
    notes = list(dict.fromkeys(notes))
    for note in notes:
        warn(note)
    run, skipped = described(reader.load(), list(tracked.values()), notes, limit, seed)
    return Tracker(source, tracked, TrainingLog(run, skipped, None if out is None else as_path(out).absolute()))


def training_callback(trainer: Any, *, every: int = 500, **options: Any) -> Any:
    """A callback that logs what `tracker` gives through a Trainer's own loggers. Pass it to `trainer.add_callback`.

    It also saves the scores after each measurement, and draws their report when the training ends.

    Only the main process measures. With `model_init`, each new model is measured. A resumed run measures the steps
    after its checkpoint anew.

    Args:
        trainer: transformers' Trainer.
        every: the steps between two measurements. The first and the last step are measured too.
        **options: those of `tracker`. The `tokenizer` is the Trainer's `processing_class` unless it is given.
            `out` is the folder `headwise` in the Trainer's `output_dir`, and with `out=None` nothing is saved.
    """
    from headwise.models.finetuning.callback import MeasuringCallback

    require_at_least("every", every, 1)
    options.setdefault("tokenizer", getattr(trainer, "processing_class", None))
    if output_dir := getattr(getattr(trainer, "args", None), "output_dir", None):
        options.setdefault("out", Path(output_dir, "headwise"))
    return MeasuringCallback(trainer, lambda model: tracker(model, **options), every)

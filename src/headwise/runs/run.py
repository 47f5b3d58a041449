"""What every study's function does around its method: check the destination, get the model, and record the run.

Importing this module is cheap.
"""

from __future__ import annotations

import json
import os
import platform
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headwise.corpora.named.samples import SAMPLE_NOTE
from headwise.errors import HeadwiseError, collecting_warnings, is_out_of_memory, warn
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.checkpoints.trainer_state import trainer_state
from headwise.models.tokenization.reading import Tally
from headwise.options import checked_arguments, options_of
from headwise.paths import as_path
from headwise.progress import announce, forecasting
from headwise.results.destination import check_destination, require_space, would_replace
from headwise.runs import corpus_record
from headwise.runs.inputs import corpora_in
from headwise.runs.reading_options import reading_of
from headwise.runs.result import AfterSaving, Result, draw_into, save_result
from headwise.runs.study import Study

if TYPE_CHECKING:
    from headwise.corpora.corpus import Corpus
    from headwise.models.loading.model_source import ModelSource
    from headwise.models.model import Model
    from headwise.runs.plugins.steps import PluginRun

_LIBRARIES = ("headwise", "torch", "transformers", "tokenizers", "numpy", "scipy", "scikit-learn", "pandas")
_RESULT_BYTES, _BYTES_PER_WORD = 10 * 10**6, 700
"""Enough for the largest result, that of `heads` on a base model."""
_SHORTER_WITH = {
    "sample": "a small --sample",
    "arcs": "fewer --arcs",
    "layer_step": "a larger --layer-step",
    "limit": "--limit",
}


class InputsPassed(Exception):
    """Ends a run that only checks its inputs."""


def result_bytes(words: int) -> int:
    return _RESULT_BYTES + _BYTES_PER_WORD * words


def library_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


class Run:
    """One call of a study. `@study` makes it, and gives it to the study's function as its first argument."""

    def __init__(
        self,
        study: Study,
        arguments: Mapping[str, Any],
        *,
        counts: Sequence[Any] | None = None,
        after_saving: AfterSaving = draw_into,
        only_checks: bool = False,
    ) -> None:
        from headwise.runs.copies import Copies

        self._study, self._arguments = study, dict(arguments)
        self.out = None if arguments["out"] is None else as_path(arguments["out"])
        if self.out:
            check_destination(self.out, study.name, saves_model=study.saves_model)
        self._options = options_of(self._study.function)
        inputs = [arguments[name] for name, option in self._options.items() if option.reader or option.path == "file"]
        files = [file for value in inputs for corpus in corpora_in(value) for file in corpus.checksums]
        self.refuse_to_overwrite(*inputs, *files)
        self._started, self._began = datetime.now(UTC), time.perf_counter()
        self._timings: dict[str, float] = {}
        self._notes: list[str] = []
        self._inputs: dict[str, dict[str, Any]] = {}
        self._skipped: list[tuple[object, ...]] = []
        self._source: ModelSource | None = None
        self.counts, self._after_saving, self._only_checks = counts, after_saving, only_checks
        self._until_the_end = ExitStack()
        self._plugin: PluginRun | None = None
        self.copies = Copies()
        """What it takes out of the corpora is listed in the result."""
        self.further: dict[str, Any] = {}
        """More entries for run.json."""

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._until_the_end.__exit__(*failure)

    def arguments_for_the_body(self) -> dict[str, Any]:
        """A study of another package gets only those that it lists, and its corpus already read."""
        if not self._study.is_plugin:
            return self._arguments
        from headwise.runs.plugins.steps import PluginRun

        self._until_the_end.enter_context(collecting_warnings(self._notes))
        self._plugin = PluginRun(self._study, self._arguments, self.read())
        return self._plugin.arguments

    def load(self) -> Model:
        """Load the model, as `load_model` would. Check the inputs before this step: a sweep's check ends here."""
        assert self._plugin, "Our own studies call `source`."
        if not self._plugin.model:
            with self.timing("load"):
                self._plugin.model = self.source(self._plugin.corpus).load()
            self.note(*self._plugin.model.notes)
        return self._plugin.model

    def result(
        self, scores: Any = None, *, findings: Sequence[str] = (), tables: Mapping[str, Any] | None = None
    ) -> Result:
        """Make the result, and save it if the caller gave `out`.

        A metric is the mean of its column, so give a percentage as 0 or 100 in each row. NaN counts in no mean, and a
        sentence that has only NaN is listed as skipped. For an overall mean beside those of the parts, repeat the rows
        with the part `all`. The table `summary` has each mean, with an interval unless it rests on under 30 items or
        they all score alike. A number that is no mean, such as a correlation, belongs in `findings` or `tables`.

        Args:
            scores: a data frame or a list of dictionaries, with a row for each observation. Its columns are
                `sentence`, which is a record's `id`, one for each metric, optionally `part`, and any others.
            findings: sentences of your own. They come before those on the metrics.
            tables: further tables, by name.
        """
        assert self._plugin, "Our own studies call `finish`."
        outcome = self._plugin.outcome(scores, findings, tables or {})
        self.used(self._plugin.role, outcome.corpus, outcome.tally)
        self.further["plugin"] = outcome.declaration
        self._timings["study"] = round(time.perf_counter() - self._began - sum(self._timings.values()), 2)
        return self.finish(outcome.model, outcome.tables, {})

    def read(self) -> dict[str, Any]:
        """Each corpus that was given, by its argument's name."""
        paths = {name: option for name, option in self._options.items() if self._arguments[name] is not None}
        return {
            name: o.reader(self._arguments[name], self._arguments["limit"]) for name, o in paths.items() if o.reader
        }

    def source(self, *scored: Corpus, reads: Iterable[Corpus] = ()) -> ModelSource:
        """The first step that needs torch, which takes seconds to import. So it comes after the inputs have passed.

        The model comes set to read as the study's options say. `reads`: all the corpora, if not just the `scored`.
        """
        reading = reading_of(self._arguments, reads or scored) if "start_token" in self._options else None
        if reading and reading.spacing == "words" and self._arguments["spacing"] == "written":
            self.note("The corpus does not record its original spacing, so it was read with a space between all words.")
        self.require_space(_BYTES_PER_WORD * sum(corpus.n_words for corpus in scored))
        if self._only_checks:
            raise InputsPassed
        self._until_the_end.enter_context(forecasting(self._how_to_shorten()))
        if self.out:
            from headwise.report import renderer

            renderer.start()  # it warms up on the core that importing torch leaves idle
        from headwise.models.loading.model_source import source_of
        from headwise.models.passes.masking import edit_notes, network_of, switched_off
        from headwise.models.runtime.cache import leaving_nothing
        from headwise.models.runtime.matmul_precision import matmul_precision
        from headwise.models.runtime.turns import turn, without_autocast

        # The study has a model in memory to itself, and none of its own arithmetic is under the caller's autocast.
        network = network_of(model := self._arguments["model"])
        self._until_the_end.enter_context(without_autocast() if network is None else turn(network))
        self._source = source_of(model, self._arguments["tokenizer"], self._arguments["device"])
        self._source = self._source.read_as(reading) if reading else self._source
        if (precision := matmul_precision(self._source.device)) != "float32":
            self.note(
                f"torch is set to multiply float32 in {precision}, which keeps only two or three digits. "
                'For exact results, call torch.set_float32_matmul_precision("highest") first.'
            )
        off = switched_off(model)
        if off and self._study.saves_model:
            self.note("Fine-tuning trains a copy of the model with all its heads, so mask_heads has no effect on it.")
        elif off:
            self.note(f"These heads were switched off with mask_heads: {', '.join(off)}.")
        if edits := edit_notes(model):
            self.note(*edits)
            self._until_the_end.enter_context(leaving_nothing())  # no later run can read an edited model's entries
        return self._source

    def _how_to_shorten(self) -> str:
        known = ["limit"] if self._study.is_plugin else _SHORTER_WITH  # its other options mean what it likes
        ways = [_SHORTER_WITH[name] for name in known if name in self._options]
        return f"The run would be shorter with {' or '.join(ways[:2]) or 'less text'}."

    def refuse_to_overwrite(self, *inputs: object) -> None:
        """Refuse to save over a result that this run reads, or one of whose files it reads."""
        for path in inputs:
            if self.out and isinstance(path, str | os.PathLike) and would_replace(self.out, Path(path)):
                raise HeadwiseError(f"--out is a result that this run reads, so {path} would be lost. Choose another.")

    def require_space(self, n_bytes: int) -> None:
        if self.out:
            require_space(self.out, _RESULT_BYTES + n_bytes)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Record how long a `with` block takes, as a step under `seconds` in run.json."""
        start = time.perf_counter()
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise HeadwiseError(
                f"The memory ran out in the step {step!r}. Use another --device, a smaller model or, "
                "except to train, --dtype bfloat16 or --device-map auto."
            ) from error
        self._timings[step] = round(self._timings.get(step, 0) + time.perf_counter() - start, 2)

    def note(self, *notes: str) -> None:
        """A caveat goes into the result, and out at once as a warning."""
        for note in notes:
            if note not in self._notes:
                self._notes.append(note)
                warn(note)

    def used(self, role: str, corpus: Corpus, tally: Tally, *, task: str = "") -> None:
        """Record a corpus as the study saw it, after any sentence was left out. `task`: where several have the role."""
        name = f"{task} {role}" if task else role
        self._inputs[name] = {"role": role, **corpus_record.describe(corpus, tally)}
        if corpus.columns:
            columns = ", ".join(f"{part} = {title}" for part, title in corpus.columns.items())
            announce(f"Columns of {corpus.name.removesuffix(':')}: {columns}.")
        self._skipped += [(s.id, s.line, s.reason, str(s.path), name) for s in corpus.skipped]
        self.note(*corpus.notes, *corpus_record.caveats(role, corpus, tally))
        self._notes.sort(key=lambda note: note != SAMPLE_NOTE)  # a page shows only its first notes unfolded

    def _further_files(self) -> dict[str, str]:
        """The name of each file that was given besides the corpora, such as a lexicon."""
        given = {name: self._arguments[name] for name, option in self._options.items() if option.path == "file"}
        paths = {name: as_path(value) for name, value in given.items() if isinstance(value, str | os.PathLike)}
        return {name: path.name for name, path in paths.items() if path.is_file()}

    def finish(
        self, model: Mapping[str, Any], tables: Mapping[str, Any], chosen: Mapping[str, Any], **more: Any
    ) -> Result:
        """The options are recorded as settings, with what the study has `chosen` laid over them.

        `more`: the `arrays`, `files`, `model_files` and `model_checksums` of a `Record`.
        """
        import pandas as pd

        from headwise.results.tables import tidy

        model = dict(model)
        reading = model.pop("reading", {})  # a comparison reads nothing
        if reading.get("spacing"):
            chosen = {"spacing": reading["spacing"], **chosen}
        if self._source:
            self._source.require_unchanged()
            origin = self._source.origin
            model = {**model, "revision": origin.revision if isinstance(origin, Checkpoint) else None}
            if isinstance(origin, Checkpoint) and (state := trainer_state(origin.folder)):
                self.further["trainer_state"] = state
        plain = [name for name, option in self._options.items() if not (option.path or option.positional)]
        run = {
            "study": self._study.name,
            "started": self._started.isoformat(timespec="seconds"),
            "seed": self._arguments.get("seed", 0),
            "settings": {name: self._arguments[name] for name in plain if name not in ("device", "seed")}
            | self._further_files()
            | dict(chosen),
            "model": dict(model),
            "reading": reading,
            "inputs": self._inputs,
            "notes": self._notes,
            "versions": library_versions(),
            "seconds": self._timings,
            **self.further,
        }
        # As it will be loaded, with NumPy's numbers as Python's.
        run = json.loads(
            json.dumps(run, default=lambda value: value.tolist() if hasattr(value, "tolist") else list(value))
        )
        skipped = pd.DataFrame(self._skipped, columns=["sentence", "line", "reason", "file", "input"])
        tables = {**tables, **self.copies.tables, "skipped": skipped}
        result = Result(run, {name: tidy(table) for name, table in tables.items()}, **more)
        run["metrics"] = result.metrics
        if self.out:
            save_result(result, self.out, self._after_saving, checked=True)
            more.get("model_files", {}).update({name: self.out.resolve() / name for name in result.model_files})
        return result


def run_study(
    study: Study, given: Mapping[str, Any], counts: Sequence[Any] | None = None, after_saving: AfterSaving = draw_into
) -> Result:
    """`counts`: its pass, if a sweep's workers have made that in shards."""
    arguments = checked_arguments(study.function, given)
    with Run(study, arguments, counts=counts, after_saving=after_saving) as run:
        result = study.body(run, **run.arguments_for_the_body())
    if not isinstance(result, Result):
        raise HeadwiseError(f"The study {study.name} must end with `return run.result(…)`.")
    return result


def check_study_inputs(study: Study, given: Mapping[str, Any]) -> None:
    """Run a study up to where it asks for its model, which is after every check of its inputs."""
    arguments = checked_arguments(study.function, {**given, "model": None})
    with Run(study, arguments, only_checks=True) as run, suppress(InputsPassed):
        study.body(run, **run.arguments_for_the_body())

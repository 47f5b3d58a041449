"""What every study's function does around the study: check the destination, and record the run."""

import json
import os
import platform
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from headwise.api.result import Result
from headwise.corpora.corpus import Corpus, refuse_overlap
from headwise.errors import HeadwiseError, is_out_of_memory, require_at_least, warn
from headwise.models.checkpoint import Checkpoint
from headwise.paths import StrPath, as_path
from headwise.results.folder import check_destination, require_space
from headwise.results.tables import tidy
from headwise.stats.bootstrap import ENOUGH_SENTENCES

if TYPE_CHECKING:
    from headwise.models.source import Source

_LIBRARIES = ("headwise", "torch", "transformers", "tokenizers", "numpy", "scipy", "scikit-learn", "pandas")
_MANY_UNKNOWN = 0.01
_RESULT_BYTES, _BYTES_PER_WORD = 10 * 10**6, 700
"""Enough for the largest result, that of `heads` on a base model."""


class DryRun(Exception):
    """Given as the model, it is raised where the study would load one: after every check of its inputs."""


def result_bytes(words: int) -> int:
    return _RESULT_BYTES + _BYTES_PER_WORD * words


def possible_leaks(splits: Mapping[str, Corpus]) -> list[tuple[str, str]]:
    """Each split that is scored, with each that the model has met before it."""
    every = ("test", "train"), ("test", "dev"), ("dev", "train")
    return [(scored, role) for scored, role in every if scored in splits and role in splits]


class Run:
    def __init__(self, study: str, out: StrPath | None, seed: int) -> None:
        require_at_least("seed", seed, 0)
        if out is not None:
            check_destination(as_path(out), study)
        self._study, self._out, self._seed = study, out, seed
        self._started = datetime.now(UTC)
        self._timings: dict[str, float] = {}
        self._notes: list[str] = []
        self._inputs: dict[str, dict[str, Any]] = {}
        self._skipped: list[tuple[object, ...]] = []
        self._source: Source | None = None

    def source(self, model: Any, tokenizer: Any, device: str | None, scored: Iterable[Corpus]) -> "Source":
        """The first step that needs torch, which takes seconds to import. So it comes after the inputs have passed."""
        self.require_space(_BYTES_PER_WORD * sum(corpus.n_words for corpus in scored))
        if isinstance(model, DryRun):
            raise model
        from headwise.models.masking import switched_off
        from headwise.models.source import source_of

        self._source = source_of(model, tokenizer, device)
        # Fine-tuning trains an unmasked copy.
        if (off := switched_off(model)) and not self._study.startswith("finetune"):
            self.note(f"These heads were switched off with mask_heads: {', '.join(off)}.")
        return self._source

    def spare(self, *inputs: object) -> None:
        """Refuse to save over a result that this run reads."""
        folders = {as_path(each).resolve() for each in inputs if isinstance(each, str | os.PathLike)}
        if self._out is not None and as_path(self._out).resolve() in folders:
            raise HeadwiseError("--out is a result that this run reads, which would be lost. Choose another.")

    def require_space(self, n_bytes: int) -> None:
        if self._out is not None:
            require_space(as_path(self._out), _RESULT_BYTES + n_bytes)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise HeadwiseError(
                f"The memory ran out in the step {step!r}. Use another --device, a smaller model or, "
                "except to train, --dtype bfloat16."
            ) from error
        self._timings[step] = round(self._timings.get(step, 0) + time.perf_counter() - start, 2)

    def note(self, *notes: str) -> None:
        """A caveat goes into the result, and out at once as a warning."""
        for note in notes:
            if note not in self._notes:
                self._notes.append(note)
                warn(note)

    def used(self, role: str, corpus: Corpus, unknown_words: int) -> None:
        """Record a corpus as the study saw it, after any sentence was left out."""
        self._inputs[role] = {
            "name": corpus.name,
            "unit": corpus.unit,
            "records": len(corpus),
            "words": corpus.n_words,
            "unknown_words": unknown_words,
            "skipped": len(corpus.skipped),
            "limit": corpus.limit,
            "sha256": dict(corpus.checksums),
        }
        self._skipped += [(s.id, s.line, s.reason, str(s.path), role) for s in corpus.skipped]
        if skipped := len(corpus.skipped):
            first = corpus.skipped[0]
            where = f" at line {first.line}" if first.line else ""
            total = skipped + len(corpus) + corpus.set_aside
            self.note(
                f"Skipped {skipped:,} of {total:,} {corpus.unit}s of {corpus.name}, the first{where} "
                f"because {first.reason}."
            )
        if role.endswith(("treebank", "test", "questions")) and len(corpus) < ENOUGH_SENTENCES:
            self.note(
                f"The intervals are not to be trusted: only {len(corpus)} {corpus.unit}(s) of {corpus.name} are scored."
            )
        if (share := unknown_words / corpus.n_words) >= _MANY_UNKNOWN:
            self.note(f"{share:.1%} of the words of {corpus.name} hold the tokenizer's unknown token.")

    def check_splits(self, splits: Mapping[str, Corpus], of_task: str = "") -> None:
        """Refuse to train or stop on the test set, and note records that the splits share."""
        refuse_overlap(splits)
        for scored, role in possible_leaks(splits):
            own, seen = splits[scored], set(splits[role].texts)
            shared = sum(text in seen for text in own.texts)
            if role == "dev" and shared == len(own):
                raise HeadwiseError(
                    f"--dev holds the test {own.unit}s, and training must not stop on those. Leave it out."
                )
            if shared:
                self.note(f"{shared:,} of the {len(own):,} {scored} {own.unit}s{of_task} also occur in the {role} set.")

    def check_parts(self, splits: Mapping[str, Corpus], name: str, parts: Callable[[Any], Iterable[str]]) -> None:
        """Note how many scored records have a part, such as a sentence or a paragraph, that was trained on."""
        scored = "test" if "test" in splits else "dev"
        own, seen = splits[scored], {part for record in splits["train"].sentences for part in parts(record)}
        if shared := sum(not seen.isdisjoint(parts(record)) for record in own.sentences):
            self.note(f"{shared:,} of the {len(own):,} {scored} {own.unit}s have a {name} that is in the train set.")

    def finish(
        self,
        model: Mapping[str, Any],
        settings: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame],
        *,
        arrays: Mapping[str, np.ndarray] | None = None,
        files: Mapping[str, str] | None = None,
        model_files: Mapping[str, Path] | None = None,
    ) -> Result:
        if self._source:
            self._source.require_unchanged()
            origin = self._source.origin
            model = {**model, "revision": origin.revision if isinstance(origin, Checkpoint) else None}
        run = {
            "study": self._study,
            "started": self._started.isoformat(timespec="seconds"),
            "seed": self._seed,
            "settings": dict(settings),
            "model": dict(model),
            "inputs": self._inputs,
            "notes": self._notes,
            "versions": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
            "seconds": self._timings,
        }
        skipped = pd.DataFrame(self._skipped, columns=["sentence", "line", "reason", "file", "input"])
        tidied = {name: tidy(table) for name, table in {**tables, "skipped": skipped}.items()}
        # As it will be loaded, with NumPy's numbers as Python's.
        run = json.loads(json.dumps(run, default=np.generic.item))
        model_files = dict(model_files or {})
        result = Result(run, tidied, arrays or {}, files or {}, model_files)
        if self._out is not None:
            result.save(self._out)
            model_files |= {name: as_path(self._out).resolve() / name for name in model_files}
        return result

"""What a study says of itself. Its command, its keys in a plan, its comparison and its metrics follow from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from headwise.options import READING, Option, options_of
from headwise.runs.presentation import PLUGINS, Presentation
from headwise.runs.result import Result

Need = Literal[
    "attention", "states", "editing_heads", "language_model", "answering", "regression_training", "answering_training"
]
"""What a study may need of a model. `models/capabilities/trials.py` has a trial for each."""
Kind = Literal["attends", "encodes", "behaves", "uses"]
"""The four kinds of evidence, in the order of an atlas."""


@dataclass(frozen=True, kw_only=True)
class Study(Presentation):
    function: Callable[..., Result]
    """As users call it."""
    body: Callable[..., Result]
    """As it is written, with the `Run` first."""
    method: str = ""
    """For the default page and the methods paragraph."""
    needs: tuple[Need, ...] = ()
    """`check` tells from these whether the study works with a model."""
    command: str = ""
    """Where it is not the function's name."""
    panel: str = "Studies"
    named_after: str = ""
    """The input that names a new result's folder, where that is not the first."""
    saves_model: bool = False
    saves_words: bool = False
    """Its result grows with the corpus."""
    cross_validates: bool = False
    """A test corpus is enough for it."""
    sharded: bool = False
    """Its `shards` module splits its pass among a sweep's workers."""
    evidence: Kind | None = None
    """The question that it answers in an atlas, through its `evidence` module."""

    @property
    def is_plugin(self) -> bool:
        return self.home == PLUGINS

    @cached_property
    def options(self) -> dict[str, Option]:
        """As a command or a plan takes them: the function's own, then those of its inputs' readers."""
        declared = options_of(self.function)
        readers = [option.reader for option in declared.values() if option.reader]
        typed = {name: option for name, option in declared.items() if option.path or not option.reader}
        return typed | {name: option for reader in readers for name, option in (options_of(reader) | READING).items()}

    def arguments(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        """From values of `options` to the function's arguments, with the corpora read."""
        arguments = {}
        for name, option in options_of(self.function).items():
            if option.reader and (not option.path or typed.get(name) is not None):
                reading = {flag: typed[flag] for flag in options_of(option.reader) | READING if flag in typed}
                arguments[name] = option.reader(*[typed[name]] if option.path else [], typed.get("limit"), **reading)
            elif name in typed:
                arguments[name] = typed[name]
        return arguments

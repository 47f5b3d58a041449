"""What a study says of itself. Its command, its keys in a plan, its comparison and its metrics follow from that."""

import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, wraps
from importlib import import_module
from typing import Any, Literal, TypeVar

from headwise.errors import HeadwiseError
from headwise.options import READING, Option, checked, options_of

F = TypeVar("F", bound=Callable[..., Any])
Need = Literal[
    "attention", "states", "editing_heads", "language_model", "answering", "regression_training", "answering_training"
]
"""What a study may need of a model. `models/capabilities/trials.py` has a trial for each."""
Kind = Literal["attends", "encodes", "behaves", "uses"]
"""The four kinds of evidence, in the order of an atlas."""
UNTIL_THE_END: ContextVar[ExitStack | None] = ContextVar("until_the_end", default=None)
"""What is entered here is left when the running study returns or fails."""


@dataclass(frozen=True)
class Metric:
    """A headline number. A name that ends in `_{}` stands for a family, such as `over_random_16`."""

    name: str
    label: str
    _: KW_ONLY
    unit: str = "points"
    higher_is_better: bool | None = True
    """None where neither way is better."""
    digits: int = 1
    contrast: bool = False
    """It is a difference, and is read against 0."""
    minor: bool = False
    """Charts show it, and findings pass over it."""


DEPTH = Metric("depth", "relative depth (%)", unit="%", higher_is_better=None)


@dataclass(frozen=True)
class Study:
    function: Callable[..., Any]
    _: KW_ONLY
    metrics: tuple[Metric, ...] = ()
    """A study with metrics has a `comparison` module, and can be swept and compared."""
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
    def name(self) -> str:
        return self.function.__name__

    def module(self, name: str) -> Any:
        """One of its folder's `page`, `comparison`, `evidence`, `shards` and `tracking`, which are slow to import."""
        return import_module(f"{self.function.__module__}.{name}")

    def metric(self, name: str) -> Metric:
        family, declared = re.sub(r"_\d+$", "_{}", name), {metric.name: metric for metric in self.metrics}
        return declared.get(name) or replace(declared[family], label=declared[family].label.format(name.split("_")[-1]))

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


def study(*metrics: Metric, **traits: Any) -> Callable[[F], F]:
    """Declares a public function to be a study, with the fields of `Study`. Its arguments are then checked."""

    def declare(function: F) -> F:
        public: Any = checked(_with_exit_stack(function))
        public.study = Study(public, metrics=metrics, **traits)
        return public

    return declare


def _with_exit_stack(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*positional: Any, **named: Any) -> Any:
        with ExitStack() as stack:
            stack.callback(UNTIL_THE_END.reset, UNTIL_THE_END.set(stack))
            return function(*positional, **named)

    return call


def study_named(name: str) -> Study:
    """A result is named after the public function that made it."""
    if declared := getattr(getattr(import_module("headwise"), str(name), None), "study", None):
        return declared
    raise HeadwiseError(f"This headwise does not know the study {name!r}, which made the result. Upgrade headwise.")

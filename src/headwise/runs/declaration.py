"""What a study says of itself. Its command, its keys in a plan, its comparison and its metrics follow from that."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, wraps
from importlib import import_module
from typing import Any, Concatenate, Literal, ParamSpec

from headwise.options import READING, Option, checked_arguments, options_of
from headwise.runs.result import AfterSaving, Result, draw_into
from headwise.runs.run import InputsPassed, Run

P = ParamSpec("P")
Need = Literal[
    "attention", "states", "editing_heads", "language_model", "answering", "regression_training", "answering_training"
]
"""What a study may need of a model. `models/capabilities/trials.py` has a trial for each."""
Kind = Literal["attends", "encodes", "behaves", "uses"]
"""The four kinds of evidence, in the order of an atlas."""


@dataclass(frozen=True)
class Metric:
    """A headline number."""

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
    numbered: bool = False
    """It stands for a family, such as `over_random_16` for `over_random`. The number takes the label's `{}`."""


DEPTH = Metric("depth", "relative depth (%)", unit="%", higher_is_better=None)


@dataclass(frozen=True)
class Study:
    function: Callable[..., Result]
    """As users call it."""
    body: Callable[..., Result]
    """As it is written, with the `Run` first."""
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

    def call(
        self, given: Mapping[str, Any], counts: Sequence[Any] | None = None, after_saving: AfterSaving = draw_into
    ) -> Result:
        """`counts`: its pass, if a sweep's workers have made that in shards."""
        arguments = checked_arguments(self.function, given)
        with Run(self, arguments, counts=counts, after_saving=after_saving) as run:
            return self.body(run, **arguments)

    def check_inputs(self, given: Mapping[str, Any]) -> None:
        """Run it up to where it asks for its model, which is after every check of its inputs."""
        arguments = checked_arguments(self.function, {**given, "model": None})
        with Run(self, arguments, only_checks=True) as run, suppress(InputsPassed):
            self.body(run, **arguments)

    def module(self, name: str) -> Any:
        """One of its folder's `page`, `comparison`, `evidence`, `shards` and `tracking`, which are slow to import."""
        return import_module(f"{self.function.__module__}.{name}")

    def metric(self, name: str) -> Metric:
        for metric in self.metrics:
            if metric.numbered and (found := re.fullmatch(rf"{metric.name}_(\d+)", name)):
                return replace(metric, label=metric.label.format(found[1]))
        return {metric.name: metric for metric in self.metrics}[name]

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


def study(*metrics: Metric, **traits: Any) -> Callable[[Callable[Concatenate[Run, P], Result]], Callable[P, Result]]:
    """Declares a study, with the fields of `Study`. Its first parameter is the `Run`, which its callers do not see."""

    def declare(body: Callable[Concatenate[Run, P], Result]) -> Callable[P, Result]:
        @wraps(body)
        def function(*positional: Any, **named: Any) -> Result:
            return declared.call(signature.bind(*positional, **named).arguments)

        whole = inspect.signature(body)
        signature = whole.replace(parameters=list(whole.parameters.values())[1:])
        declared = Study(function, body, metrics=metrics, **traits)
        vars(function).update(__signature__=signature, study=declared)
        return function

    return declare

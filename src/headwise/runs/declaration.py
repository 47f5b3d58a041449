"""What a study says of itself. Its command, its keys in a plan, its comparison and its metrics follow from that."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, get_args

from headwise.errors import HeadwiseError, require_choice
from headwise.options import READING, Option, checked_arguments, options_of
from headwise.runs.plugins.signature import public_signature
from headwise.runs.presentation import PLUGINS, Presentation
from headwise.runs.presentation import Metric as Metric
from headwise.runs.result import AfterSaving, Result, draw_into
from headwise.runs.run import InputsPassed, Run

P = ParamSpec("P")
Need = Literal[
    "attention", "states", "editing_heads", "language_model", "answering", "regression_training", "answering_training"
]
"""What a study may need of a model. `models/capabilities/trials.py` has a trial for each."""
Kind = Literal["attends", "encodes", "behaves", "uses"]
"""The four kinds of evidence, in the order of an atlas."""


DEPTH = Metric("depth", "relative depth (%)", unit="%")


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

    def call(
        self, given: Mapping[str, Any], counts: Sequence[Any] | None = None, after_saving: AfterSaving = draw_into
    ) -> Result:
        """`counts`: its pass, if a sweep's workers have made that in shards."""
        arguments = checked_arguments(self.function, given)
        with Run(self, arguments, counts=counts, after_saving=after_saving) as run:
            result = self.body(run, **run.arguments_for_the_body())
        if not isinstance(result, Result):
            raise HeadwiseError(f"The study {self.name} must end with `return run.result(…)`.")
        return result

    def check_inputs(self, given: Mapping[str, Any]) -> None:
        """Run it up to where it asks for its model, which is after every check of its inputs."""
        arguments = checked_arguments(self.function, {**given, "model": None})
        with Run(self, arguments, only_checks=True) as run, suppress(InputsPassed):
            self.body(run, **run.arguments_for_the_body())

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


def study(
    *metrics: Metric, needs: Sequence[Need] = (), method: str = "", **traits: Any
) -> Callable[[Callable[Concatenate[Run, P], Result]], Callable[P, Result]]:
    """Make a function a study. Its first parameter is the `Run`, which its callers neither see nor give.

    Args:
        metrics: its headline numbers, the most important first. A study with none cannot be swept or compared.
        needs: what a model must have, for `check`: `attention`, `states`, `editing_heads` or `language_model`.
        method: a few plain sentences on what it does, for its page and for the methods paragraph of `--paper`.
        traits: for headwise's own studies.
    """

    def declare(body: Callable[Concatenate[Run, P], Result]) -> Callable[P, Result]:
        @wraps(body)
        def function(*positional: Any, **named: Any) -> Result:
            return declared.call(signature.bind(*positional, **named).arguments)

        written, home = inspect.signature(body), str(body.__module__)
        signature = written.replace(parameters=list(written.parameters.values())[1:])
        fields = {"needs": tuple(needs), "method": method, **traits}
        if home.partition(".")[0] != "headwise":
            _check_plugin(body.__name__, metrics, needs, traits)
            signature, home = public_signature(body, signature), PLUGINS
            fields["command"] = body.__name__.replace("_", "-")
        declared = Study(body.__name__, metrics, home, function=function, body=body, **fields)
        vars(function).update(__signature__=signature, study=declared)
        return function

    if not all(isinstance(metric, Metric) for metric in metrics):
        raise HeadwiseError("Write @study(…) with its brackets, and each headline number in them as a Metric.")
    return declare


def _check_plugin(name: str, metrics: Sequence[Metric], needs: Sequence[str], traits: Mapping[str, Any]) -> None:
    from headwise.runs.plugins.discovery import fault_of_name

    if fault := fault_of_name(name):
        raise HeadwiseError(f"A study cannot be called {name!r}: {fault}.")
    if traits:
        raise HeadwiseError(f"@study takes metrics, `needs` and `method`, but no `{next(iter(traits))}`.")
    for need in [repr(needs)] if isinstance(needs, str) else needs:
        require_choice("Each entry of the list `needs`", need, get_args(Need))
    taken = {"sentence", "part", "key"}
    for metric in metrics:
        if metric.name in taken or metric.numbered or not (metric.name.isidentifier() and metric.label):
            raise HeadwiseError(
                f"The metric {metric.name!r} needs a label, and a name of its own in letters, digits and underscores "
                "that is none of sentence, part and key. It cannot be numbered."
            )
        taken.add(metric.name)

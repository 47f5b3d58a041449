"""The flags that every study has, as one argument of its command."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import headwise
from headwise.cli import options as o
from headwise.cli.terminal import summarise


@dataclass(frozen=True)
class Shared:
    out: o.Out = None
    seed: o.Seed = 0
    device: o.Device = None
    dtype: o.Dtype = "float32"
    revision: o.Revision = None
    trust_remote_code: o.TrustRemoteCode = False
    limit: o.Limit = None
    encoding: o.Encoding = None
    skip_invalid: o.SkipInvalid = False

    @property
    def reading(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "skip_invalid": self.skip_invalid, "limit": self.limit}

    def read(self, load: Callable[..., Any], path: str | None, **options: Any) -> Any:
        return None if path is None else load(path, **self.reading, **options)

    def checkpoint(self, model: str) -> "headwise.Checkpoint":
        return headwise.Checkpoint(
            model,
            device=self.device,
            dtype=self.dtype,
            revision=self.revision,
            trust_remote_code=self.trust_remote_code,
        )

    def run(self, study: Callable[..., Any], model: str, corpus: str, /, *inputs: Any, **options: Any) -> Path:
        """Run the study, print its findings, and return its folder. `corpus` is for that folder's name."""
        with o.destination(self.out, study.__name__.partition("_")[0], model, corpus) as folder:
            result = study(self.checkpoint(model), *inputs, **options, limit=self.limit, seed=self.seed, out=folder)
            summarise(result, folder)
            return folder


def with_shared(*, without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Typer sees the fields of `Shared` in place of the command's first argument."""
    flags = [each for name, each in inspect.signature(Shared).parameters.items() if name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            command(Shared(**{flag.name: given.pop(flag.name) for flag in flags}), **given)

        parameters = [*list(inspect.signature(command).parameters.values())[1:], *flags]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate

"""One study over models × corpora, in one process or on Ray. Plural, so that `headwise.sweep` can be the function."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from headwise.errors import HeadwiseError, require_choice, require_extra
from headwise.options import Option, checked
from headwise.paths import StrPath
from headwise.runs import arguments as shared

if TYPE_CHECKING:
    from headwise.sweeps.running import Sweep

_RAY = "With --engine ray"


@checked
def sweep(
    plan: Annotated[StrPath | Mapping[str, Any], Option("The study, its models and its corpora.", metavar="PLAN.toml")],
    *,
    out: Annotated[StrPath, Option("Folder for the results. A rerun keeps its finished cells.", metavar="DIR")],
    engine: Annotated[Literal["process", "ray"], Option("ray runs several cells at once.")] = "process",
    address: Annotated[
        str | None, Option("The head node of a Ray cluster.", metavar="HOST:PORT", unset="a local Ray", panel=_RAY)
    ] = None,
    workers: Annotated[
        int | None, Option("Models in memory at once.", unset="one for each GPU or CPU", least=1, panel=_RAY)
    ] = None,
    device: shared.Device = None,
    limit: shared.Limit = None,
    seed: Annotated[int | None, Option("Seed for every cell.", unset="the plan's, or 0", least=0)] = None,
) -> "Sweep":
    """Run one study over models × corpora, and compare the results.

    The plan is a TOML file, or the same as a dictionary. A cell that fails does not raise. If this process is
    connected to Ray already, `engine="ray"` uses that cluster.
    """
    from headwise.sweeps.running import run_sweep

    if engine == "ray":
        require_extra("ray", "--engine ray")
        require_choice("On Ray, device", device or "cpu", ("cpu", "cuda", "mps"))
    elif address or workers:
        raise HeadwiseError("--address and --workers go with --engine ray.")
    overrides = {name: value for name, value in {"limit": limit, "seed": seed}.items() if value is not None}
    return run_sweep(plan, out, overrides, device, (address, workers) if engine == "ray" else None)

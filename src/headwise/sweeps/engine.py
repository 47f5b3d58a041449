"""The options that say where a sweep's cells run. Importing this module is cheap."""

from typing import Annotated, Literal

from headwise.errors import HeadwiseError, require_choice, require_extra
from headwise.options import Option

_RAY = "With --engine ray"

Engine = Annotated[Literal["process", "ray"], Option("ray makes several runs at once.")]
Address = Annotated[
    str | None, Option("The head node of a Ray cluster.", metavar="HOST:PORT", unset="a local Ray", panel=_RAY)
]
Workers = Annotated[
    int | None, Option("Models in memory at once.", unset="one for each GPU or CPU", least=1, panel=_RAY)
]
OnRay = tuple[str | None, int | None]
"""The cluster's address, and the number of workers."""


def ray_settings(engine: str, address: str | None, workers: int | None, device: str | None) -> OnRay | None:
    """None for this process."""
    if engine == "ray":
        require_extra("ray", "--engine ray")
        require_choice("On Ray, device", device or "cpu", ("cpu", "cuda", "mps"))
        return address, workers
    if address or workers:
        raise HeadwiseError("--address and --workers go with --engine ray.")
    return None

"""Where the `kernels` package is installed, transformers fetches code from the hub and runs it. Here it may not."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from headwise.models.runtime.shared_changes import Changes

_SWITCH = "USE_HUB_KERNELS"
_FETCHERS = (("kernels", "get_kernel"), ("transformers.integrations.hub_kernels", "get_kernel_hub"))
_BAN = Changes()


@contextmanager
def no_hub_kernels(*, unless: bool = False) -> Iterator[None]:
    """For importing a model's class, and for building it. `unless`: the user trusts remote code."""
    with _BAN.in_use():
        if not unless:
            _BAN.make("ban", _banned)
        yield


@contextmanager
def _banned() -> Iterator[None]:
    import_module("transformers.modeling_utils")  # first, or it would keep the stand-in for good
    # GPT-Neo's module, and a configuration that names a kernel for its attention, pass over the switch.
    modules = [(sys.modules.get(module), name) for module, name in _FETCHERS]
    fetchers = [(module, name, getattr(module, name)) for module, name in modules if hasattr(module, name)]
    setting, os.environ[_SWITCH] = os.environ.get(_SWITCH), "NO"
    try:
        for module, name, _ in fetchers:
            setattr(module, name, _refuse)
        yield
    finally:
        for module, name, fetch in fetchers:
            setattr(module, name, fetch)
        if setting is None:
            del os.environ[_SWITCH]
        else:
            os.environ[_SWITCH] = setting


def _refuse(name: str, *_: Any, **__: Any) -> NoReturn:
    raise PermissionError(f"The kernel {name} is remote code, which needs trust_remote_code.")

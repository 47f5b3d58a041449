"""What a transformer knows about language, and where.

`__init__.pyi` lists the public names. Each is imported when first used, so that `headwise --help` does not wait for
torch.
"""

from importlib import import_module
from typing import Any

import lazy_loader

_export, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return import_module("importlib.metadata").version("headwise") if name == "__version__" else _export(name)

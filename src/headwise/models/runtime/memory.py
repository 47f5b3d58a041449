"""Keep a long pass from holding more and more memory."""

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """glibc keeps the holes that tensors of ever-changing sizes leave behind, hundreds of megabytes of them."""
    if _TRIM:
        _TRIM(0)

"""Keep a long pass from holding more and more memory, and from fetching the same memory again and again."""

import ctypes
import os
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
"""glibc's numbers for these settings."""


def reuse_freed_memory() -> None:
    """By default a lane gives its memory back after each layer, and spends 3% of its time on fetching it again.

    This holds for the whole process, so only the command calls it.
    """
    if _TRIM and not any(name.startswith("MALLOC_") for name in os.environ):
        for setting, megabytes in (_TRIM_THRESHOLD, 64), (_TOP_PAD, 32), (_MMAP_THRESHOLD, 32):
            ctypes.CDLL(None).mallopt(setting, megabytes * 2**20)


def release_freed_memory() -> None:
    """glibc keeps the holes that tensors of ever-changing sizes leave behind, hundreds of megabytes of them."""
    if _TRIM:
        _TRIM(0)

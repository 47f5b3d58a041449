"""Temporary changes that several threads rely on."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


class Changes:
    """Each is made once. They are undone, last first, whenever no thread is at work."""

    def __init__(self) -> None:
        self._lock, self._working, self._made, self._undo = threading.RLock(), 0, set[Hashable](), ExitStack()

    def make(self, key: Hashable, change: Callable[[], AbstractContextManager]) -> None:
        with self._lock:
            if key not in self._made:
                self._undo.enter_context(change())
                self._made.add(key)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._lock:
            self._working += 1
        try:
            yield
        finally:
            with self._lock:
                self._working -= 1
                if not self._working:
                    self._made.clear()
                    self._undo.close()

"""A request to end the process, as from `kill` or a cluster's scheduler, first lets drafts be deleted."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_REQUESTS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(BaseException):
    """Like `KeyboardInterrupt`, it is no error that anything should catch."""


@contextmanager
def tidy_termination() -> Iterator[None]:
    """Such a signal unwinds the block, and then ends the process as usual. A program's own handler is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    handled = [number for number in _REQUESTS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # `timeout` sends two, and the second must not cut the tidying short
            raise Terminated

    try:
        for number in handled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in handled:
            if signal.getsignal(number) is unwind:
                signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])

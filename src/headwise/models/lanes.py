"""Several batches at once on a CPU, each in a lane: a thread that does all of its batch's arithmetic alone.

Threads that share one product wait for each other at every step, and lanes never do. A batch also rounds alike
however many lanes there are. The lanes share one network, so what changes it for a pass goes through `shared` or
`hooked`.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController
from torch import nn

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_LANES = 32
"""Each holds a batch's tensors, and NumPy's OpenBLAS has buffers for only so many callers."""

_STOP: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


def in_lane() -> bool:
    return _STOP.get() is not None


def stop_if_asked() -> None:
    """Called at every product, so that Ctrl-C or another lane's error does not wait for a whole batch."""
    if (stop := _STOP.get()) is not None and stop.is_set():
        raise CancelledError


def map_in_lanes(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Generator[Outcome, None, None]:
    """In the items' order, with a lane for each of torch's threads. The lanes run a few items ahead of the caller."""
    stop, inferring, tracking = threading.Event(), torch.is_inference_mode_enabled(), torch.is_grad_enabled()

    def run(item: Item) -> Outcome:
        _STOP.set(stop)
        with _NETWORKS.in_use(), torch.inference_mode(inferring), torch.set_grad_enabled(tracking):
            return work(item)

    with _BLAS.in_use():
        _BLAS.make("limit", _limit_blas)  # here, since a BLAS with one pool for the process obeys only one thread
        if torch.get_num_threads() == 1:
            yield from (copy_context().run(run, item) for item in items)
        else:
            yield from _map_in_threads(run, items, stop)


def _map_in_threads(run: Callable[[Item], Outcome], items: Iterable[Item], stop: threading.Event) -> Iterator[Outcome]:
    threads = torch.get_num_threads()
    lanes = min(threads, MOST_LANES)
    pool, started = ThreadPoolExecutor(lanes, "headwise-lane", _use_one_thread), deque[Future[Outcome]]()
    try:
        for item in items:
            started.append(pool.submit(copy_context().run, run, item))
            if len(started) == 2 * lanes:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # a lane's own setting is also what torch gives to every new thread


def _use_one_thread() -> None:
    torch.get_num_threads()  # or the thread's first use of torch would take the process's setting anew
    torch.set_num_threads(1)
    _limit_blas()  # some count their threads for each caller


def _limit_blas() -> AbstractContextManager:
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _Changes:
    """Changes that several threads rely on. They are undone, last first, whenever none of them is at work."""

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


_NETWORKS, _BLAS = _Changes(), _Changes()


@contextmanager
def shared(key: Hashable, change: Callable[[], AbstractContextManager]) -> Iterator[None]:
    """`with change()`, for a change that every lane wants alike. No lane undoes it under another."""
    if in_lane():
        _NETWORKS.make(key, change)
        yield
    else:
        with change():
            yield


def hooked(module: nn.Module, hook: Callable[..., Any], *, after: bool = False) -> AbstractContextManager:
    """A hook before the module runs, or after. Set in a lane, it sees that lane alone; set elsewhere, every pass."""
    owner = threading.get_ident() if in_lane() else None

    def in_own_lane(*args: Any) -> Any:
        return hook(*args) if owner in (None, threading.get_ident()) else None

    return module.register_forward_hook(in_own_lane) if after else module.register_forward_pre_hook(in_own_lane)

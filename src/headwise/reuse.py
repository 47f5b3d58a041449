"""Work that several studies would each do alike, such as reading a treebank, done once."""

import inspect
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_LATEST = 4
"""Enough for one treebank and what is made from it, so that memory does not grow with the treebanks."""
_MADE: ContextVar[deque[tuple[Any, Any]] | None] = ContextVar("made", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    token = _MADE.set(deque(maxlen=_LATEST))
    try:
        yield
    finally:
        _MADE.reset(token)


def reused(function: Callable[P, T], *positional: P.args, **named: P.kwargs) -> T:
    """Calls the function, unless an equal call was lately made within `reusing`. Nobody may change what it gives."""
    if (made := _MADE.get()) is None:
        return function(*positional, **named)
    bound = inspect.signature(function).bind(*positional, **named)
    bound.apply_defaults()
    call = function, bound.arguments
    for earlier, value in made:
        if earlier == call:
            return value
    made.append((call, value := function(*positional, **named)))
    return value

"""Lets the server stop long work on another thread.

Nodes are edited in place, so an edit waits for running work to stop. Any loop that grows
with the module calls `checkpoint` every millisecond or so. Readers run side by side and may
be stopped at any checkpoint, so a cache may only ever receive finished results.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

from mypy_extensions import mypyc_attr

T = TypeVar("T")
_STRIDE = 512


class Cancelled(BaseException):
    """Not an `Exception`, so that handlers for bugs let it through."""


@mypyc_attr(native_class=False)
class _State(threading.local):
    stop: threading.Event | None = None


_state = _State()


def checkpoint() -> None:
    stop = _state.stop
    if stop is not None and stop.is_set():
        raise Cancelled


def paced(items: Sequence[T]) -> Iterator[T]:
    """Iterate at a list's speed, with checkpoints."""
    checkpoint()
    if len(items) <= _STRIDE:
        return iter(items)
    return chain.from_iterable(_strides(items))


def _strides(items: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), _STRIDE):
        checkpoint()
        yield items[start : start + _STRIDE]


@contextmanager
def stopped_by(stop: threading.Event) -> Iterator[None]:
    """Make this thread's checkpoints raise once `stop` is set."""
    previous, _state.stop = _state.stop, stop
    try:
        yield
    finally:
        _state.stop = previous

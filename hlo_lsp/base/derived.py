"""Remembers analyses, for readers that run side by side."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

S = TypeVar("S")
T = TypeVar("T")


class Derived:
    """Each analysis runs once. A thread waits only for one that it would otherwise run itself.

    If an analysis fails or is cancelled, nothing is kept, and the next thread to ask runs it.
    """

    def __init__(self) -> None:
        self._results: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def ready(self, analysis: Callable[[S], T]) -> T | None:
        """The result if it is there already."""
        return self._results.get(analysis)

    def put(self, analysis: Callable[[S], T], result: T) -> None:
        self._results[analysis] = result

    def get(self, analysis: Callable[[S], T], subject: S) -> T:
        if analysis not in self._results:
            with self._locks.setdefault(analysis, threading.Lock()):
                if analysis not in self._results:
                    self._results[analysis] = analysis(subject)
        return cast(T, self._results[analysis])

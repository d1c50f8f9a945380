"""Runs functions on another core, in a forked copy of this process.

    with Fork(figures) as fork:
        other_work()
        print(fork.result(figures))

The copy sees all that has been read so far, and only its results are pickled. Where there can be no copy,
or if the copy fails, `result` simply calls the function. So a fork changes nothing but the time.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, NoReturn, Self, TypeVar

T = TypeVar("T")
_is_allowed = False


def allow_forks() -> None:
    """Only the command line owns its process. The server's and a user's Python have threads of their own."""
    global _is_allowed
    _is_allowed = True


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """A worker or a copy has a thread that watches its parent, so it never forks again."""
    return _is_allowed and sys.platform == "linux" and threading.active_count() == 1 and core_count() > 1


class Fork:
    """The copy calls the functions in turn. Leaving the context kills it, so they must only read.

    A fork takes some milliseconds, which `is_long` says that the work is worth. With more processes than
    cores, a copy that `can_wait` gives way to those that have more left to do.
    """

    def __init__(self, *works: Callable[[], object], is_long: bool = True, can_wait: bool = False) -> None:
        self._can_wait = can_wait
        self._works = works if is_long else ()
        self._results: dict[Callable[[], object], Any] = {}
        self._coming: list[Callable[[], object]] = []
        self._ending = ExitStack()

    def __enter__(self) -> Self:
        if self._works and can_fork():
            with suppress(OSError):  # The system allows no more files or processes.
                self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._coming = []
        self._ending.close()

    def result(self, work: Callable[[], T]) -> T:
        while work in self._coming:
            self._receive()
        if work not in self._results:
            self._results[work] = work()  # If it raised in the copy, it now raises here.
        found: T = self._results[work]
        return found

    def _start(self) -> None:
        with ExitStack() as theirs:
            self._pipe, sink = _pipe(self._ending, theirs)
            lifeline, held = _pipe(theirs, self._ending)
            if not (child := os.fork()):
                held.close()
                _serve(self._works, sink, lifeline, self._can_wait)
            self._ending.callback(_end, child)
        self._coming = list(self._works)

    def _receive(self) -> None:
        import pickle

        try:
            self._results[self._coming.pop(0)] = pickle.load(self._pipe)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._coming = []


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    """Its two ends, which those stacks close."""
    source, sink = os.pipe()
    return reader.enter_context(open(source, "rb")), writer.enter_context(open(sink, "wb"))


def _end(child: int) -> None:
    import signal

    with suppress(ChildProcessError, ProcessLookupError):  # Where SIGCHLD is ignored, it leaves no trace.
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(
    works: Iterable[Callable[[], object]], sink: BinaryIO, lifeline: BinaryIO, can_wait: bool
) -> NoReturn:
    def exit_with_parent() -> None:
        """A parent that is killed outright cannot end its copy, but its end of the pipe closes."""
        lifeline.read()
        os._exit(1)

    try:
        import pickle

        if can_wait:
            os.nice(5)
        threading.Thread(target=exit_with_parent, daemon=True).start()
        for work in works:
            pickle.dump(work(), sink, pickle.HIGHEST_PROTOCOL)
            sink.flush()
    finally:
        os._exit(0)

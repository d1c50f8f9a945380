"""Worker processes that can be stopped at any moment, and that never outlive their parent.

The standard pools share one pipe for results, and can hang if a worker is killed while it writes there.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, TypeVar

from hlo_lsp.base.refusal import Refused

T = TypeVar("T")


@contextmanager
def in_workers(work: Callable[[str], T], paths: list[str], count: int) -> Iterator[Iterator[T]]:
    """Results in the order of `paths`. Leaving the context kills the workers, so `work` must only read."""
    # A fork server would be one more process, with a temporary folder.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    workers = {}  # By our end of the pipe to each.
    try:
        for _ in range(count):
            try:
                ours, theirs = context.Pipe()
                with theirs:
                    worker = context.Process(target=_serve, args=(work, theirs), daemon=True)
                    worker.start()
            except OSError:  # The system allows no more.
                break
            workers[ours] = worker
        yield _share_out(paths, list(workers)) if workers else map(work, paths)
    finally:
        for each in workers.values():
            each.kill()
        for each in workers.values():
            each.join()


def _share_out(paths: list[str], pipes: list[Any]) -> Iterator[Any]:
    waiting = iter(range(len(paths)))
    busy: dict[Any, int] = {}
    results: dict[int, Any] = {}

    def employ(pipe: Any) -> None:
        if (number := next(waiting, None)) is not None:
            busy[pipe] = number
            with suppress(OSError):  # If the worker is gone, reading from it says so.
                pipe.send(paths[number])

    for pipe in pipes:
        employ(pipe)
    for wanted in range(len(paths)):
        while wanted not in results:
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                number = busy.pop(pipe)
                try:
                    results[number] = pipe.recv()
                except (EOFError, OSError):
                    raise Refused(
                        f"the process that read {paths[number]} was killed, perhaps for lack of memory"
                    ) from None
                employ(pipe)
        result = results.pop(wanted)
        if isinstance(result, Exception):
            raise result
        yield result


def _serve(work: Callable[[str], object], pipe: Any) -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent gets it too, and ends the workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            path = pipe.recv()
            try:
                result = work(path)
            except Exception as error:
                error.add_note(traceback.format_exc())
                result = error
            pipe.send(result)


def _exit_with_parent() -> None:
    """A parent that is killed outright cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

"""Runs one function on many files, on every core, with a progress bar on a terminal."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

from hlo_lsp.cli.files import STDIN

T = TypeVar("T")
_WORTH_PROCESSES = 500_000  # Bytes in all. Below this, starting workers takes longer than the work.


def for_each(work: Callable[[str], T], paths: list[str], title: str) -> Iterator[T]:
    """Results in the order of `paths`. `work` and its results must pickle."""
    size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    if len(paths) < 2 or size < _WORTH_PROCESSES:
        yield from map(work, paths)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if cores < 2 or STDIN in paths:
        yield from _with_progress(map(work, paths), len(paths), title)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(cores, len(paths)), initializer=_prepare_worker)
    try:
        yield from _with_progress(pool.map(work, paths), len(paths), title)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Die without a traceback; the parent reports.


def _with_progress(results: Iterator[T], total: int, title: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    # All results first, so that the bar is gone before anything is printed.
    return iter(list(track(results, title, total, console=Console(stderr=True), transient=True)))

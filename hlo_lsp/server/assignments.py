"""Finds the buffer-assignment report that XLA writes beside a dump."""

import os
from functools import lru_cache

from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.syntax.lexis import MAX_CHARACTERS

_SUFFIX = "-buffer-assignment.txt"


def assignment_beside(dump_path: str | None) -> Assignment | None:
    """None if there is none to read. It may be that of another module: see `Assignment.mismatch`."""
    if not dump_path:
        return None
    path = os.path.splitext(dump_path)[0] + _SUFFIX
    try:
        if not os.path.isfile(path) or (status := os.stat(path)).st_size > MAX_CHARACTERS:
            return None
        return _read(path, (status.st_mtime_ns, status.st_size))
    except OSError:
        return None


@lru_cache(maxsize=4)
def _read(path: str, version: tuple[int, int]) -> Assignment:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return Assignment(os.path.basename(path), file.read())

"""The figures in XLA's out-of-memory messages, from a log that is given or lies beside a dump."""

import os
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from hlo_lsp.base.byte_counts import SIZE, parse_size
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.logs import from_logs_beside

Request = Literal["program", "temporaries", "rematerialized", "allocation"]

_NEEDED, _AVAILABLE = f"(?P<needed>{SIZE})", f"(?P<available>{SIZE})"
_MESSAGES: list[tuple[Request, str]] = [
    ("temporaries", rf"for HLO temporaries \({_NEEDED}\) exceeds available HBM \({_AVAILABLE}\)"),
    ("program", rf"Used {_NEEDED} of {_AVAILABLE} hbm"),
    ("program", rf"TensorCore Hbm usage: {_NEEDED}, .{{0,80}} exceeding available bytes: {_AVAILABLE}"),
    ("rematerialized", rf"by rematerialization; only reduced to (?:[^ ]{{1,20}} \()?{_NEEDED}"),
    ("allocation", rf"\(size={_NEEDED}\) would exceed memory \(size={_AVAILABLE}\).{{0,400}}space=hbm"),
    ("allocation", rf"of memory (?:while )?(?:trying to allocate|allocating) {_NEEDED}"),
    ("allocation", rf"Attempting to (?:allocate|reserve) {_NEEDED}"),
    ("allocation", rf"Failed to allocate request for {_NEEDED}"),
]


class Failure(NamedTuple):
    log: str  # The file's name.
    line: int  # From 1.
    request: Request
    needed: int
    available: int | None


def failures_in(path: str) -> tuple[Failure, ...]:
    """Raises `Refused` if the log cannot be read."""
    return _failures(path, disk.version(path))


def failures_beside(path: str | None) -> tuple[Failure, ...]:
    return from_logs_beside(path, failures_in)


@lru_cache(maxsize=64)
def _failures(path: str, version: tuple[int, int] | None) -> tuple[Failure, ...]:
    text = disk.read_text(path)
    matches = [(match, request) for request, pattern in _MESSAGES for match in re.finditer(pattern, text)]
    found: dict[tuple[Request, int], Failure] = {}  # Each device or retry repeats the message.
    line, counted = 1, 0
    for match, request in sorted(matches, key=lambda each: each[0].start()):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if needed := parse_size(match["needed"]):
            available = parse_size(match.groupdict().get("available", ""))
            found.setdefault(
                (request, needed), Failure(os.path.basename(path), line, request, needed, available)
            )
    return tuple(found.values())

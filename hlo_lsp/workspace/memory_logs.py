"""XLA's out-of-memory messages, from a log that is given or lies beside a dump.

A message may be followed by a breakdown and by the largest buffers. A GPU's and a TPU's begin like this:

    Buffer 1:                                  1. Size: 32.00M
        Size: 4.00GiB                             Operator: op_name="…" source_file="…" source_line=3
        Operator: op_name="…"                     Shape: u32[65536,1]{1,0:T(8,128)}
        XLA Label: fusion                         Unpadded size: 256.0K
        Shape: f32[16,4,4096,4096]                XLA label: %copy.3 = u32[65536,1]{1,0:T(8,128)} copy(…)

No pattern is tied to the start of a line, so a logger's prefixes and a quoted exception read alike.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from hlo_lsp.base.byte_counts import SIZE, parse_size
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.logs import from_logs_beside

Request = Literal["program", "temporaries", "rematerialized", "allocation", "scoped"]
DEVICE_MEMORY = "hbm"  # A GPU's messages name no space.

_NEEDED, _AVAILABLE, _SPACE = f"(?P<needed>{SIZE})", f"(?P<available>{SIZE})", "(?P<space>[a-z]{3,5})"
_MESSAGES: list[tuple[Request, str]] = [
    ("temporaries", rf"for HLO temporaries \({_NEEDED}\) exceeds available HBM \({_AVAILABLE}\)"),
    ("program", rf"Used {_NEEDED} of {_AVAILABLE} (?P<space>hbm|[csv]mem|sflag)"),
    ("program", rf"TensorCore Hbm usage: {_NEEDED}, .{{0,80}} exceeding available bytes: {_AVAILABLE}"),
    ("rematerialized", rf"by rematerialization; only reduced to (?:[^ ]{{1,20}} \()?{_NEEDED}"),
    ("allocation", rf"\(size={_NEEDED}\) would exceed memory \(size={_AVAILABLE}\).{{0,400}}?space={_SPACE}"),
    ("allocation", rf"of memory (?:while )?(?:trying to allocate|allocating) {_NEEDED}"),
    ("allocation", rf"Attempting to (?:allocate|reserve) {_NEEDED}"),
    ("allocation", rf"Failed to allocate request for {_NEEDED}"),
    ("scoped", rf"allocation with size {_NEEDED} and limit {_AVAILABLE} exceeded scoped {_SPACE}"),
]
_ON_STACK = regex(r"allocating on stack for %?([\w.-]{1,400})")
_PART = regex(
    rf"\b(parameter|constant|maybe_live_out|preallocated temp) allocation: +({SIZE})"
    rf"|(?:  |\t)(reserved|arguments|global|scoped|overlays|HLO temp) {{2,}}({SIZE})"
)
_PART_NAMES = {
    "parameter": "parameters",
    "arguments": "parameters",
    "constant": "constants",
    "maybe_live_out": "outputs",
    "preallocated temp": "temporaries",
    "HLO temp": "temporaries",
}
_LARGEST_IN = regex(r"Largest program allocations in ([a-z]+)")
_ENTRY = regex(r"Buffer [0-9]+:|[0-9]\. (?=Size: )")
_SHAPE = r"(?:Shape|Subshape): (\(.{0,400}?\)(?=\s|\\n|$)|\w+\[[^\]\n]{0,400}\](?:\{[^}\n]{0,200}\})?)"
_MOST_BUFFERS = 100
_LONGEST_REPORT = 2**20  # Characters after a message in which its buffers are looked for.


class LoggedBuffer(NamedTuple):
    bytes: int  # With padding.
    unpadded: int | None
    shape: str
    name: str  # A TPU's log has the instruction's name, and a GPU's only its opcode.
    op_name: str
    file: str
    line: int
    is_parameter: bool


class Failure(NamedTuple):
    log: str  # The file's name.
    line: int  # From 1.
    request: Request
    needed: int
    available: int | None
    space: str
    instruction: str  # The one that asked, if the message names it.
    parts: tuple[tuple[str, int], ...]  # What the program's memory consists of.
    buffers: tuple[LoggedBuffer, ...]


def failures_in(path: str) -> tuple[Failure, ...]:
    """Raises `Refused` if the log cannot be read."""
    return _failures(path, disk.version(path))


def failures_beside(path: str | None) -> tuple[Failure, ...]:
    return from_logs_beside(path, failures_in)


def failures_alone(path: str) -> tuple[Failure, ...]:
    """Those of a log, or of a folder's logs, unless there is also a module to read."""
    if os.path.isdir(path):
        failures = failures_beside(os.path.join(path, ""))
        return failures if failures and not any(disk.hlo_files(path)) else ()
    if os.path.isfile(path) and not disk.holds_hlo(path):
        with suppress(Refused):  # Reading it as a module will say what is wrong.
            return (
                failures
                if (failures := failures_in(path)) and "HloModule " not in disk.read_text(path)
                else ()
            )
    return ()


@lru_cache(maxsize=64)
def _failures(path: str, version: tuple[int, int] | None) -> tuple[Failure, ...]:
    text = disk.read_text(path)
    matches = [(match, request) for request, pattern in _MESSAGES for match in re.finditer(pattern, text)]
    matches.sort(key=lambda each: each[0].start())
    ends = [*(match.start() for match, _ in matches[1:]), len(text)]
    found: dict[tuple[Request, int, str], Failure] = {}  # Each device or retry repeats the message.
    line, counted = 1, 0
    for (match, request), end in zip(matches, ends, strict=False):
        before = text[max(counted, match.start() - _LONGEST_REPORT) : match.start()]
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        groups, needed = match.groupdict(), parse_size(match["needed"])
        key = request, needed or 0, groups.get("space", DEVICE_MEMORY)
        if not needed or (key in found and found[key].buffers):
            continue
        after = _about(key[2], text[match.end() : min(end, match.end() + _LONGEST_REPORT)])
        failure = Failure(
            log=os.path.basename(path),
            line=line,
            request=request,
            needed=needed,
            available=parse_size(groups.get("available", "")),
            space=key[2],
            instruction=["", *_ON_STACK.findall(before)][-1] if request == "scoped" else "",
            parts=tuple(dict(_parts(after)).items()),
            buffers=tuple(filter(None, map(_buffer, _ENTRY.split(after)[1 : _MOST_BUFFERS + 1]))),
        )
        if key not in found or failure.buffers:
            found[key] = failure
    return tuple(found.values())


def _about(space: str, report: str) -> str:
    """A TPU's report may go on to its other memories."""
    others = (heading.start() for heading in _LARGEST_IN.finditer(report) if heading[1] != space)
    return re.split(rf"Program (?!{space})[a-z]+ requirement", report[: next(others, None)], maxsplit=1)[0]


def _parts(report: str) -> Iterator[tuple[str, int]]:
    """A TPU's report has `reserved` twice, and the first is the device's."""
    for match in reversed(list(_PART.finditer(_ENTRY.split(report, maxsplit=1)[0]))):
        name = match[1] or match[3]
        if size := parse_size(match[2] or match[4]):
            yield _PART_NAMES.get(name, name), size


def _buffer(entry: str) -> LoggedBuffer | None:
    def field(pattern: str) -> str:
        match = re.search(pattern, entry)
        return match[1] if match else ""

    entry = entry.partition("=====")[0]
    size = parse_size(field(rf"Size: ({SIZE})"))
    if not size:
        return None
    return LoggedBuffer(
        bytes=size,
        unpadded=parse_size(field(rf"Unpadded size: ({SIZE})")),
        shape=field(_SHAPE),
        name=field(r"XLA [Ll]abel: %?([\w.-]+)"),
        op_name=field(r'op_name=\\?"([^"\\\[\n]*)'),
        file=field(r'source_file=\\?"([^"\n]*?)\\?"'),
        line=int(field(r"source_line=([0-9]{1,9})") or 0),
        is_parameter="Entry Parameter" in entry,
    )

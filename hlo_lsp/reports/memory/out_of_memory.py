"""What an out-of-memory message speaks of: a figure or a kernel of a module, or the buffers that it lists."""

from collections.abc import Iterator, Sequence
from types import MappingProxyType

from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.memory.reasons import padding_reason
from hlo_lsp.reports.memory.records import (
    BufferInLog,
    LogReport,
    MemoryOptions,
    OutOfMemory,
    PaddedPeak,
    Writer,
    XlaSpace,
)
from hlo_lsp.reports.report import Surveyed
from hlo_lsp.reports.source import PythonLine
from hlo_lsp.reports.words import written_name
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.workspace.memory_logs import DEVICE_MEMORY, Failure, LoggedBuffer, failures_alone

# A message rounds its figure, and one about a whole program also counts its code and reserved memory.
_TOLERANCE = {"allocation": 0.01, "temporaries": 0.02, "program": 0.05, "rematerialized": 0.05}


def logs_alone(path: str, module: str | None, options: MemoryOptions) -> list[Surveyed[LogReport]] | None:
    """For a log, or a folder with one, that has an out-of-memory message and no module. None for all else."""
    failures = failures_alone(path)
    if not failures:
        return None
    if options.limit:
        raise Refused(
            f"{path} has no module to hold against a limit; leave that out to have its log explained"
        )
    # An allocator warns in rounded figures before the message that lists the buffers.
    messages = sorted(map(_explained, failures), key=lambda message: (not message.buffers, -message.line))
    return [Surveyed(path, "out of memory", "", LogReport(messages[0], tuple(messages[1:])))]


def out_of_memory(
    failures: Sequence[Failure], module: Module, peak: PaddedPeak, allocated: XlaSpace | None, whose: str
) -> OutOfMemory | None:
    """The message that names one of the module's kernels, or is nearest to a figure, or else the last."""
    on_chip = [failure for failure in failures if failure.space != DEVICE_MEMORY]
    for failure in on_chip:
        if kernel := _kernel(failure, module):
            return _explained(failure, "instruction", kernel=kernel)
    figures = {}
    if allocated:
        figures = {whose: allocated.total_bytes, f"{whose}_temporaries": allocated.split.get("temporary", 0)}
    figures |= {"device_bytes": peak.bytes, "temporaries": peak.split["temporary"]}
    # A runtime allocates each parameter and output on its own, and all temporaries as one block.
    single = {buffer.padded_bytes for buffer in peak.buffers}
    near = [
        (abs(size - failure.needed) / failure.needed, failure, figure, size)
        for failure in failures
        if failure.space == DEVICE_MEMORY and failure.request in _TOLERANCE
        for figure, size in _candidates(failure, figures, single)
        if abs(size - failure.needed) <= _TOLERANCE[failure.request] * failure.needed
    ]
    if not near:
        return _explained(failures[-1]) if failures else None
    # Rounding must not decide between figures, so the first of those that are as good as equal wins.
    _, failure, figure, size = min(near, key=lambda each: round(each[0], 3))
    return _explained(failure, figure, size)


def _candidates(failure: Failure, figures: dict[str, int], single: set[int]) -> list[tuple[str, int]]:
    is_whole = failure.request in ("program", "rematerialized")
    found = [(name, size) for name, size in figures.items() if is_whole != name.endswith("temporaries")]
    return found + [("buffer", size) for size in single if failure.request == "allocation"]


def _kernel(failure: Failure, module: Module) -> Writer | None:
    """The instruction that the message names, or that of its largest buffer."""
    name = failure.instruction or (failure.buffers[0].name if failure.buffers else "")
    found = next((home.names[name] for home in module.computations if name in home.names), None)
    return Writer(written_name(found), found.line + 1) if found else None


def _explained(
    failure: Failure, figure: str | None = None, size: int | None = None, kernel: Writer | None = None
) -> OutOfMemory:
    return OutOfMemory(
        log=failure.log,
        line=failure.line,
        request=failure.request,
        needed_bytes=failure.needed,
        available_bytes=failure.available,
        matches=figure,
        matched_bytes=size,
        space=failure.space,
        named=failure.instruction or None,
        instruction=kernel,
        split=MappingProxyType(dict(sorted(failure.parts, key=lambda part: -part[1]))),
        buffers=tuple(sorted(_buffers(failure.buffers), key=lambda buffer: -buffer.padded_bytes)),
    )


def _buffers(logged: Sequence[LoggedBuffer]) -> Iterator[BufferInLog]:
    for each in logged:
        size = min(each.unpadded or each.bytes, each.bytes)
        yield BufferInLog(
            name=each.name,
            shape=each.shape,
            bytes=size,
            padded_bytes=each.bytes,
            padding=padding_reason(parse_shape(each.shape)) if size < each.bytes else "",
            op_name=each.op_name,
            python=PythonLine(each.file, each.line, "", borrowed=False) if each.file else None,
            is_parameter=each.is_parameter,
        )

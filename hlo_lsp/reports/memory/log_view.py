"""An out-of-memory message as blocks, with or without its module."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.wording import counted, listed, size_text
from hlo_lsp.reports.blocks import (
    Block,
    Column,
    Detail,
    Link,
    Note,
    Sentence,
    Strong,
    count_column,
    paragraph,
    size_column,
    sparse_column,
    table,
)
from hlo_lsp.reports.memory.records import BufferInLog, LiveBuffer, LogReport, MemoryReport, OutOfMemory
from hlo_lsp.reports.memory.tables import without_layout
from hlo_lsp.reports.source import python_column, python_text
from hlo_lsp.reports.words import path_end, short_name
from hlo_lsp.workspace.memory_logs import DEVICE_MEMORY

_MOST_BLAMED = 3
_WORTH_SAYING = 0.01
_REQUESTS = {
    "program": "the program needed {}",
    "temporaries": "the temporaries needed {}",
    "rematerialized": "rematerialization got no lower than {}",
    "allocation": "an allocation of {} failed",
    "scoped": "one instruction needed {}",
}
_MATCHES = {
    "xla": "XLA's allocation for this program",
    "xla_temporaries": "the block that XLA allocates for this program's temporaries",
    "assignment": "our estimate of this program's allocation",
    "assignment_temporaries": "our estimate of the block for this program's temporaries",
    "device_bytes": "this program's peak",
    "temporaries": "the temporaries at this program's peak",
    "buffer": "the size of one buffer at this program's peak",
}
_SCOPED_ADVICE = (
    "Smaller blocks need less. A Pallas kernel's vmem_limit_bytes, or --xla_tpu_scoped_vmem_limit_kib, "
    "raises the limit."
)


def log_alone(report: LogReport, most: int) -> Iterator[Block]:
    message = report.out_of_memory
    yield paragraph(_message(message))
    yield from _listed(message, most)
    others = [Sentence(f"Also on line {each.line}: {_request(each)}.") for each in report.other_messages]
    how = "XLA_FLAGS=--xla_dump_to=FOLDER, and give `hlo-lsp memory` that folder"
    lack = "lists only the largest buffers" if message.buffers else "lists no buffers"
    yield paragraph(
        [*others[:_MOST_BLAMED], Note(f"These are XLA's figures. The log {lack}; for all, run with {how}.")]
    )


def with_module(report: MemoryReport, most: int) -> Iterator[Block]:
    """Leads from the figure in a log to the buffers that make it up."""
    message = report.out_of_memory
    if message is None:
        return
    yield paragraph([*_message(message), *_in_module(message, report.device.buffers)])
    if message.instruction:  # The module does not show what a kernel takes on the chip.
        yield from _listed(message, most)


def _message(message: OutOfMemory) -> Iterator[Sentence]:
    memory = "memory" if message.space == DEVICE_MEMORY else message.space.upper()
    yield Sentence(
        Strong(f"Out of {memory}"), f" in {message.log}, line {message.line}: {_request(message)}."
    )
    if message.split:
        yield Detail(", ".join(f"{name} {size_text(size)}" for name, size in message.split.items()))
    if message.named and not message.instruction:
        yield Detail(f"The instruction is '{short_name(message.named)}'.")
    if message.request == "scoped" and message.space == "vmem":
        yield Detail(_SCOPED_ADVICE)


def _request(message: OutOfMemory) -> str:
    request = _REQUESTS[message.request].format(size_text(message.needed_bytes))
    return (
        f"{request}, with {size_text(message.available_bytes)} available"
        if message.available_bytes
        else request
    )


def _in_module(message: OutOfMemory, buffers: Sequence[LiveBuffer]) -> Iterator[Sentence]:
    if kernel := message.instruction:
        yield Detail("It names ", Link(short_name(kernel.name), kernel.line), f", on line {kernel.line}.")
    elif message.matches is None or message.matched_bytes is None:
        yield Detail("Nothing here matches that, so the message may be about a program that is not shown.")
    else:
        yield Detail(f"That matches {_MATCHES[message.matches]}, {size_text(message.matched_bytes)}.")
        if message.matches == "buffer":
            alike = [short_name(each.name) for each in buffers if each.padded_bytes == message.matched_bytes]
            yield Detail(f"Buffers of that size: {listed(alike, _MOST_BLAMED)}.")
        elif message.matches.endswith("temporaries"):
            yield from _largest([each for each in buffers if each.kind == "temporary"], message.matched_bytes)
        else:
            yield from _largest(buffers, message.matched_bytes)


def _largest(buffers: Sequence[LiveBuffer], whole: int) -> Iterator[Sentence]:
    """Many buffers of one line and size are usually one array in each layer."""
    sizes, counts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for buffer in buffers:
        key = without_layout(buffer.shape), python_text(buffer.python)
        sizes[key] += buffer.padded_bytes
        counts[key] += 1
    for (shape, python), size in sizes.most_common(_MOST_BLAMED):
        if size >= whole * _WORTH_SAYING:
            what = f"{counted(counts[shape, python], 'buffer')} of {shape}{python and ' from '}{python}"
            yield Detail(f"{size_text(size)} ({min(size / whole, 1):.0%}) of it is {what}.")


def _listed(message: OutOfMemory, most: int) -> Iterator[Block]:
    """Buffers that are alike share a row."""

    def size(group: list[BufferInLog]) -> int:
        return sum(each.padded_bytes for each in group)

    def padding(group: list[BufferInLog]) -> int:
        return size(group) - sum(each.bytes for each in group)

    alike = grouped(message.buffers, lambda each: (each.shape, each.python, each.is_parameter))
    columns: list[Column[list[BufferInLog]]] = [
        size_column("size", size),
        sparse_column("padding", padding, size_text),
        count_column("buffers", len),
        Column("shape", lambda row: without_layout(row[0].shape)),
        python_column(lambda row: row[0].python),
        Column("made by", lambda row: "a parameter" if row[0].is_parameter else short_name(row[0].name)),
        Column("operation", lambda row: path_end(row[0].op_name, 48)),
    ]
    groups = sorted(alike.values(), key=size, reverse=True)
    yield table("The largest buffers in the log", groups, columns, most, size)
    padded = sorted((group for group in groups if group[0].padding), key=padding, reverse=True)
    reasons: list[Column[list[BufferInLog]]] = [
        size_column("wasted", padding),
        Column("shape", lambda row: row[0].shape),
        python_column(lambda row: row[0].python),
        Column("why", lambda row: f"{row[0].padding[0].upper()}{row[0].padding[1:]}.", is_prose=True),
    ]
    yield table("Worst padding", padded, reasons, most, padding)

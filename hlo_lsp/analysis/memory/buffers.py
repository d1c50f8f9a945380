"""The buffers of a scheduled program, with all that assigning them depends on."""

from enum import StrEnum
from functools import cache

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue, indices, make
from hlo_lsp.analysis.memory.concatenations import spans_counted_once
from hlo_lsp.analysis.memory.spaces import spaces_in_header
from hlo_lsp.analysis.ordering.post_order import instruction_post_order
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import capped, memory_space, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Shape


class BufferKind(StrEnum):
    PARAMETER = "parameter"  # A donated one too, though an output ends up in it.
    OUTPUT = "output"
    CONSTANT = "constant"
    TEMPORARY = "temporary"


class Stay(NamedTuple):
    """A value is in its buffer from `start` to `end`, both included."""

    start: int
    end: int
    value: HloValue


class Buffer(NamedTuple):
    first: HloValue  # Names the buffer.
    size: int  # With padding.
    space: int
    kind: BufferKind
    stays: list[Stay]  # In order. One may start at the step where the one before it ends.
    rank: int  # Decides between buffers of one size, as XLA's post order does.
    lives_out: bool
    is_reusable: bool  # An output's or a donated parameter's memory can hold other values meanwhile.


def buffers_of(program: Program) -> list[Buffer]:
    """Use through `Program.derived`."""
    kinds, outputs = program.derived(kinds_of_ends), {b.values[0] for b in program.derived(output_buffers)}
    in_header, ranks, layout = program.derived(spaces_in_header), _ranks(program), cache(space_and_size)
    stays: dict[HloValue, list[Stay]] = {}
    for first, _, start, end in program.derived(spans_counted_once):
        stays.setdefault(first, []).append(make(Stay, (start, end, first)))
    shared = {buffer.values[0]: buffer for buffer in program.aliasing.shared}
    donated = {program.aliasing.first_of(value) for value in program.aliasing.donated}
    constant, temporary, buffers = BufferKind.CONSTANT, BufferKind.TEMPORARY, []
    for first, own in paced(list(stays.items())):
        frame, instruction, path, _ = first
        space, size = layout(first.shape if path else instruction.shape)
        rank = ranks[frame][instruction]
        if buffer := shared.get(first):
            own = _by_value(program, buffer, own)
            size = max([layout(value.shape)[1] for value in buffer.values])
            rank = min([ranks[value.frame][value.instruction] for value in buffer.values])
        if in_header and not space:
            space = in_header.get(first, 0)
        kind, lives_out, is_reusable = constant if instruction.kind == "constant" else temporary, False, False
        if first in kinds:
            kind, lives_out = kinds[first], first in outputs
            is_reusable = kind is BufferKind.OUTPUT or first in donated
        buffers.append(make(Buffer, (first, size, space, kind, own, rank, lives_out, is_reusable)))
    return _with_ties_decided(buffers, ranks)


def _with_ties_decided(buffers: list[Buffer], ranks: dict[CallFrame, dict[Instruction, int]]) -> list[Buffer]:
    """The stacks of a scan often start at one fusion. XLA then goes by their writers in the loop's body."""

    def earliest_made(buffer: Buffer) -> tuple[int, int]:
        made = [value for _, _, value in buffer.stays if value == buffer.first or not value.is_phi]
        return min((each.frame.computation.position, ranks[each.frame][each.instruction]) for each in made)

    places = [place for place, buffer in enumerate(buffers) if buffer.first.path and len(buffer.stays) > 1]
    for tied in grouped(places, lambda place: buffers[place].rank).values():
        for place, buffer in zip(tied, sorted((buffers[n] for n in tied), key=earliest_made), strict=True):
            buffers[place] = buffer
    return buffers


def output_buffers(program: Program) -> set[HloBuffer]:
    """Use through `Program.derived`."""
    frame = program.calls.root
    root = frame.computation.root
    assert root  # An empty computation has no program.
    values = [v for index in paced(indices(root)) for v in program.dataflow.values_at(frame, root, index)]
    return set(map(program.aliasing.buffer_of, values))


def kinds_of_ends(program: Program) -> dict[HloValue, BufferKind]:
    """Marks the buffers of outputs and parameters, each under its first value. Use through `derived`."""
    kinds = {buffer.values[0]: BufferKind.OUTPUT for buffer in program.derived(output_buffers)}
    for parameter in paced(program.calls.root.computation.parameters):
        for value in program.dataflow.defined_by(program.calls.root, parameter):
            kinds[program.aliasing.first_of(value)] = BufferKind.PARAMETER
    return kinds


def space_and_size(shape: Shape | None) -> tuple[int, int]:
    """The size is with padding."""
    return (memory_space(shape), capped(max(shape.byte_size, padded_bytes(shape)))) if shape else (0, 0)


def _by_value(program: Program, buffer: HloBuffer, spans: list[Stay]) -> list[Stay]:
    """Divides the times at which a shared buffer is in use among its values."""
    ranges, stays = program.live_ranges.of_values(buffer), []
    waiting = sorted(buffer.values, key=ranges.__getitem__, reverse=True)
    for span in paced(spans):
        while waiting and ranges[waiting[-1]].start <= span.end:
            value = waiting.pop()
            start, end = ranges[value]
            is_last = not waiting or ranges[waiting[-1]].start > span.end
            stays.append(make(Stay, (start, span.end if is_last else end, value)))
    return stays


def _ranks(program: Program) -> dict[CallFrame, dict[Instruction, int]]:
    """Callers come before their callees, and operands before their users."""
    order, ranks, count = cache(instruction_post_order), {}, 0
    for frame in paced(sorted(program.calls.frames, key=lambda frame: (-frame.end, frame.depth))):
        instructions = order(frame.computation)
        ranks[frame] = dict(zip(instructions, range(count, count + len(instructions)), strict=True))
        count += len(instructions)
    return ranks

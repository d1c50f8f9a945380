"""Why a copy is there.

Without a copy, its source and its result would be one value, and their two buffers one buffer.
The reason is whatever would then go wrong.

    saved = f32[8] copy(table)
    updated = f32[8] dynamic-update-slice(table, patch, at)    // written into table's buffer
    both = f32[8] add(updated, saved)                          // while saved is still wanted
"""

from bisect import bisect_left
from enum import StrEnum

from hlo_lsp.analysis.buffer_liveness import BufferLiveness, Verdict
from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.memory.buffers import output_buffers
from hlo_lsp.analysis.memory.trip_counts import Nest, Nests
from hlo_lsp.analysis.ordering.hlo_ordering import HloOrdering
from hlo_lsp.analysis.program import Program, program_around
from hlo_lsp.analysis.sharing import same_memory
from hlo_lsp.analysis.sizes import memory_space
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.syntax.shape import Index, Shape

_REARRANGING = opcodes_with(Trait.REARRANGES)
_COPIES = opcodes_with(Trait.COPIES)
_NEAREST = 6  # So many values of each buffer are tried, on either side of the copy.


class Why(StrEnum):
    SPACE = "memory-space"
    LAYOUT = "layout"
    READ_ONLY = "read-only"  # Of a parameter that is not donated, or a constant.
    OUTPUTS = "separate-outputs"
    COLLISION = "collision"
    UNORDERED = "unordered"  # They collide in an order that the schedule happens not to take.
    CONDITIONAL = "conditional"  # It keeps a conditional's result apart from its operand.
    SHARDING = "sharding"
    FUSED = "fused"  # Inside a fusion, where it moves nothing.
    UNKNOWN = "unknown"


class Copy(NamedTuple):
    """One array that a `copy`, a `copy-start` or a fusion copies."""

    source: HloPosition
    result: HloPosition
    before: Shape
    after: Shape
    why: Why
    original: HloValue | None = None  # The value that it protects.
    verdict: Verdict | None = None  # On the two values that would collide.
    writer: HloValue | None = None  # What would overwrite a read-only source, or a conditional's operand.


class _Lane(NamedTuple):
    operand: Instruction
    path: Index  # In the result.
    before: Shape
    after: Shape
    reorders: bool


def copies_by(instruction: Instruction) -> list[Copy]:
    """Empty unless copying is all that it does. In a shared callee, as at the first call site."""
    return list(map(explained, paced(_plain_copies(instruction))))


def _plain_copies(instruction: Instruction) -> list[Copy]:
    """They have a reason only if their shapes show it."""
    lanes, copies = _lanes(instruction), []
    for operand, path, before, after, reorders in paced(lanes) if lanes else ():
        frame = program_around(instruction.computation).frames(instruction.computation)[0]
        is_transfer = memory_space(before) != memory_space(after)
        why = Why.SPACE if is_transfer else Why.LAYOUT if reorders else Why.UNKNOWN
        source, result = HloPosition(frame, operand, ()), HloPosition(frame, instruction, path)
        copies.append(Copy(source, result, before, after, why))
    return copies


def is_copy(instruction: Instruction) -> bool:
    return bool(_lanes(instruction))


def needs_order(instruction: Instruction) -> bool:
    """Whether `copies_by` may have to compare lifetimes, as it does unless the space or layout changes."""
    return any(
        not lane.reorders and memory_space(lane.before) == memory_space(lane.after)
        for lane in _lanes(instruction)
    )


def copies_prepared(program: Program) -> bool:
    """Once this is derived, `copies_by` visits only what is near."""
    program.derived(output_buffers)
    ordering = program.derived(_unscheduled).ordering if program.module.scheduled else program.ordering
    ordering.prepare(program.calls.frames_of)
    return True


def all_copies(program: Program) -> list[Copy]:
    """Those that run as instructions of their own, in text order. Each has yet to be `explained`."""
    computations = sorted(program.calls.frames_of, key=lambda computation: computation.position)
    return [
        copy
        for computation in paced(computations)
        for instruction in paced(computation.instructions)
        if instruction.kind in _COPIES or instruction.kind == "fusion"
        for copy in _plain_copies(instruction)
    ]


def loops_around(copy: Copy) -> Nest | None:
    return program_around(copy.result.instruction.computation).derived(Nests).around(copy.result.frame)


def _lanes(instruction: Instruction) -> list[_Lane]:
    if instruction.kind == "fusion":
        return _fused_lanes(instruction)
    if instruction.kind not in _COPIES:
        return []
    operand, path = instruction.operands[0], (0,) if instruction.kind == "copy-start" else ()
    before, after = operand.shape, instruction.shape and instruction.shape.at(path)
    if not (before and after and after.is_array):  # A tuple's copy is of its pointers alone.
        return []
    return [_Lane(operand, path, before, after, not same_memory(before, after))]


def _fused_lanes(fusion: Instruction) -> list[_Lane]:
    """Each output must come from a parameter by a copy, and otherwise only be rearranged."""
    root = fusion.callees[0].root
    if root is None:
        return []
    ends = [((n,), end) for n, end in enumerate(root.operands)] if root.kind == "tuple" else [((), root)]
    lanes = []
    for path, end in ends:
        inner, copies, reorders = end, False, False
        while inner.kind in _REARRANGING:
            checkpoint()
            copies |= inner.kind == "copy"
            reorders |= inner.kind == "transpose"
            reorders |= inner.kind == "copy" and not same_memory(inner.operands[0].shape, inner.shape)
            inner = inner.operands[0]
        if not (copies and inner.kind == "parameter" and inner.shape and end.shape and end.shape.is_array):
            return []
        after = (fusion.shape and fusion.shape.at(path)) or end.shape
        reorders |= inner.shape.bare is after.bare and not same_memory(inner.shape, after)
        for operand in fusion.operands[inner.number : inner.number + 1]:
            lanes.append(_Lane(operand, path, inner.shape, after, reorders))
    return lanes


def explained(copy: Copy) -> Copy:
    if copy.why is not Why.UNKNOWN:
        return copy
    source, result = copy.source, copy.result
    program = program_around(result.instruction.computation)
    if any(caller.kind == "fusion" for caller in result.instruction.computation.callers[:1]):
        return copy._replace(why=Why.FUSED)
    for original in program.dataflow.values_at(*source):
        if found := _by_buffers(program, copy._replace(original=original), original, HloValue(*result)):
            return found
    # XLA turns a sharding constraint into a copy, which keeps the constraint's name.
    names = result.instruction.name + op_name(result.instruction)
    marks_sharding = "sharding" in result.instruction.attributes or "sharding_constraint" in names
    return copy._replace(why=Why.SHARDING) if marks_sharding else copy


def _by_buffers(program: Program, copy: Copy, original: HloValue, duplicate: HloValue) -> Copy | None:
    old, new = program.aliasing.buffer_of(original), program.aliasing.buffer_of(duplicate)
    outputs = program.derived(output_buffers) if program.is_entry else set()
    if old is new:
        return None
    if original.instruction.kind == "constant" or program.live_ranges.is_read_only(original):
        others = sorted(_near(new, duplicate, but=duplicate), key=lambda value: _rank(value, duplicate))
        if others or new in outputs:
            return copy._replace(why=Why.READ_ONLY, writer=next(iter(others), None))
    pairs = _pairs(old, new, original, duplicate)
    if verdict := _first_collision(program.interference, pairs):
        return copy._replace(why=Why.COLLISION, verdict=verdict)
    if old in outputs and new in outputs:
        return copy._replace(why=Why.OUTPUTS)
    # XLA places its copies before it picks the schedule, and may not take out all that it could after.
    if program.module.scheduled and (verdict := _first_collision(program.derived(_unscheduled), pairs)):
        return copy._replace(why=Why.UNORDERED, verdict=verdict)
    for result, operand in (ordered for pair in pairs for ordered in (pair, pair[::-1])):
        uses = program.dataflow.uses(operand) if result.instruction.kind == "conditional" else []
        if any(use.point == result.point for use in uses):
            return copy._replace(why=Why.CONDITIONAL, original=operand, writer=result)
    return None


def _near(buffer: HloBuffer, duplicate: HloValue, but: HloValue) -> list[HloValue]:
    middle = bisect_left(buffer.values, duplicate.order, key=lambda value: value.order)
    return [value for value in buffer.values[max(0, middle - _NEAREST) : middle + _NEAREST] if value != but]


def _rank(value: HloValue, duplicate: HloValue) -> tuple[bool, bool, int]:
    """A real write explains more than a phi or another copy does."""
    return value.is_phi, value.instruction.kind == "copy", abs(value.order[0] - duplicate.order[0])


def _pairs(
    old: HloBuffer, new: HloBuffer, original: HloValue, duplicate: HloValue
) -> list[tuple[HloValue, HloValue]]:
    """One value from each buffer, the most telling pairs first."""
    olds, news = _near(old, duplicate, but=original), _near(new, duplicate, but=duplicate)
    direct = [(duplicate, other) for other in olds] + [(original, other) for other in news]
    indirect = [(one, other) for one in olds for other in news]
    direct.sort(key=lambda pair: _rank(pair[1], duplicate))
    indirect.sort(key=lambda pair: (pair[0].is_phi + pair[1].is_phi, _rank(pair[1], duplicate)))
    return direct + indirect


def _first_collision(interference: BufferLiveness, pairs: list[tuple[HloValue, HloValue]]) -> Verdict | None:
    verdicts = (interference.may_interfere(*pair) for pair in pairs)
    return next((verdict for verdict in verdicts if verdict.interfere), None)


def _unscheduled(program: Program) -> BufferLiveness:
    return BufferLiveness(program.dataflow, HloOrdering(scheduled=False), program.sharing)

"""Recomputing or offloading what a scan saves for the backward pass.

The forward loop writes a slice of each residual into a *stack*, and the backward loop reads it. Under
`jax.checkpoint`, only the scan's carry is stacked. Each backward iteration begins by running the forward body
again, and holds what the slices were computed from until it has no more use for them.
"""

from collections.abc import Iterator

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloUse, HloValue
from hlo_lsp.analysis.memory.blame import stack_writers
from hlo_lsp.analysis.memory.buffer_assignment import BufferAssignment, buffer_assignment
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay, buffers_of
from hlo_lsp.analysis.memory.savings.changed_buffers import ChangedBuffers, buffer_of
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL, pool_of_space
from hlo_lsp.analysis.memory.trip_counts import trip_count
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.scopes import Phase, Scopes
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import BODY
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name

_REARRANGING = opcodes_with(Trait.REARRANGES)
_NEGLIGIBLE = 0.01
_MOST_LEVELS = 8  # Of calls and loops around a read.


class Stack(NamedTuple):
    buffer: Buffer  # The one that the backward loop reads.
    filled: Buffer  # The same, unless XLA changes its layout between the loops.
    forward: CallFrame
    write: Instruction  # In the forward body: the writer, or the async-start around it.
    reads: list[HloUse]
    backward: CallFrame  # The body of the loop that has all the reads.


class Scan(NamedTuple):
    loop: Instruction
    forward: CallFrame
    backward: CallFrame
    stacks: list[Stack]
    largest: Stack  # Of those in device memory.
    carry: dict[HloValue, Buffer]
    iterations: int
    unroll: int  # The steps in one iteration of the loop.

    @property
    def length(self) -> int:
        return self.iterations * self.unroll

    @property
    def stacked_bytes(self) -> int:
        return sum(stack.buffer.size for stack in self.stacks)

    @property
    def carried_bytes(self) -> int:
        """In all iterations."""
        return sum(buffer.size for buffer in self.carry.values()) * self.length

    @property
    def stacks_only_its_carry(self) -> bool:
        """As it does if it is under a checkpoint already. The rest may be a few scalars."""
        return abs(self.stacked_bytes - self.carried_bytes) < self.carried_bytes * _NEGLIGIBLE


def differentiated_scans(program: Program) -> Iterator[Scan]:
    writers = list(program.derived(stack_writers).values())
    stacks = filter(None, (_stack(program, writer) for writer in paced(writers)))
    for (forward, backward), own in grouped(stacks, lambda s: (s.forward, s.backward)).items():
        assert forward.site and backward.site
        loop = forward.site.caller
        on_device = [each for each in own if pool_of_space(each.buffer.space, program.module) == DEVICE_POOL]
        is_differentiated = _phase(loop) != "backward" and _phase(backward.site.caller) == "backward"
        iterations = trip_count(program.dataflow, forward.site.frame, loop)
        if on_device and is_differentiated and iterations:
            largest, carry = max(on_device, key=lambda s: s.buffer.size), _carry(program, forward, own)
            yield Scan(loop, forward, backward, own, largest, carry, iterations, _unroll(loop))


def checkpoint_scan(changed: ChangedBuffers, scan: Scan, offloads: bool) -> None:
    """With `offloads`, the carry is stacked in host memory."""
    for stack in paced(scan.stacks):
        changed.remove(stack.buffer)
        changed.remove(stack.filled)
    if not scan.stacks_only_its_carry:
        _recompute_slices(changed, scan)
    changed.error_bytes += changed.program.derived(_luck_of_ties)
    like, length = scan.largest.buffer, scan.length
    for value, carried in () if offloads else scan.carry.items():
        stay = Stay(scan.largest.filled.stays[0].start, like.stays[-1].end, value)
        changed.put_temporary(like._replace(first=value, size=carried.size * length), [stay])


def _recompute_slices(changed: ChangedBuffers, scan: Scan) -> None:
    needed_until: dict[HloValue, int] = {}
    for stack in paced(scan.stacks):
        slices, sources = _slices(changed.program, stack, scan.iterations), _sources(changed.program, stack)
        reads = [read.frame.step(read.instruction) for read in stack.reads]
        last_read = max(reads + [each.stays[-1].end for each in slices])
        for source in sources:
            needed_until[source] = max(last_read, needed_until.get(source, 0))
        for each in slices if sources else ():
            changed.remove(each)
    for first, last_read in needed_until.items():
        if buffer := changed.holding(first):
            changed.put(buffer._replace(stays=[*buffer.stays, Stay(scan.backward.start, last_read, first)]))
    changed.allow_for_layer(changed.most_bytes_within(scan.backward))
    # With less memory in use, XLA may put off the last reader of the scan's results until after both loops.
    for first, writer in changed.program.derived(stack_writers).items():
        result = changed.holding(first) if scan.forward.contains(writer.frame) else None
        if result and scan.forward.end < result.stays[-1].end < scan.backward.start:
            changed.error_bytes += result.size


def _luck_of_ties(program: Program) -> int:
    """Which stacks borrow an output's memory depends on an order that XLA may turn round next time."""
    turned = BufferAssignment(program, program.derived(buffers_of)[::-1])
    return abs(turned.device_bytes() - program.derived(buffer_assignment).device_bytes())


def _phase(loop: Instruction) -> Phase:
    module = loop.computation.module
    return module.derived(Scopes).of(loop, module.derived(Attribution).of(loop).op_name).phase


def _unroll(loop: Instruction) -> int:
    """An unrolled scan joins the slices of its steps, by a concatenation that has the scan's own line."""
    attribution, body = loop.computation.module.derived(Attribution), loop.callees[BODY].instructions
    fused = [inner for each in paced(body) if each.kind == "fusion" for inner in each.callees[0].instructions]
    joins = (each for each in paced(body + fused) if each.kind == "concatenate")
    joins = (each for each in joins if op_name(each).endswith("/concatenate"))  # XLA adds some of its own.
    frame = attribution.of(loop).frame
    return next((len(each.operands) for each in joins if frame and attribution.of(each).frame == frame), 1)


def _stack(program: Program, writer: HloValue) -> Stack | None:
    """None unless one later loop is all that reads the array."""
    forward, write = writer.point
    if forward.site and forward.site.caller.kind == "async-start":
        forward, write, _ = forward.site
    buffer, site = buffer_of(program, writer), forward.site
    if not (buffer and site and site.caller.kind == "while" and buffer.kind is BufferKind.TEMPORARY):
        return None
    filled, reads = buffer, program.real_uses.reads(buffer.stays[-1].value)
    if len(reads) == 1 and reads[0].frame is site.frame and _only_rearranges(reads[0].instruction):
        rearranged = HloValue(site.frame, reads[0].instruction, ())
        buffer, reads = buffer_of(program, rearranged) or filled, program.real_uses.reads(rearranged)
    bodies = {_loop_around(read.frame, forward) for read in reads}
    backward = bodies.pop() if len(bodies) == 1 else None
    return Stack(buffer, filled, forward, write, reads, backward) if backward else None


def _only_rearranges(instruction: Instruction) -> bool:
    inside = instruction.callees[0].instructions if instruction.kind == "fusion" else [instruction]
    return all(each.kind in _REARRANGING or each.kind == "parameter" for each in inside)


def _loop_around(frame: CallFrame, forward: CallFrame) -> CallFrame | None:
    """The body of the outermost loop around a frame that is not around the forward loop too."""
    body = None
    for _ in range(_MOST_LEVELS):
        if not frame.site or frame.contains(forward):
            return body
        body = frame if frame.site.caller.kind == "while" else body
        frame = frame.site.frame
    return None


def _slices(program: Program, stack: Stack, iterations: int) -> list[Buffer]:
    """The buffers that only hold a slice that was taken out of the stack."""
    found = []
    for frame, reader, number, _ in stack.reads:
        others = [each.shape for place, each in enumerate(reader.operands) if place != number]
        buffer = buffer_of(program, HloValue(frame, reader, ()))
        is_indexing = all(shape and shape.element_count == 1 for shape in others)
        if (
            buffer
            and is_indexing
            and len(buffer.stays) == 1
            and buffer.size * iterations == stack.buffer.size
        ):
            found.append(buffer)
    return found


def _sources(program: Program, stack: Stack) -> list[HloValue]:
    """The forward body's temporaries from which the slice is computed."""
    body = stack.forward
    values = (
        value for operand in stack.write.operands for value in program.dataflow.values_at(body, operand)
    )
    buffers = filter(None, (buffer_of(program, value) for value in values))
    return [
        each.first for each in buffers if body.start <= each.stays[0].start <= each.stays[-1].end < body.end
    ]


def _carry(program: Program, body: CallFrame, stacks: list[Stack]) -> dict[HloValue, Buffer]:
    """The arrays that each iteration hands to the next, and on which the residuals depend."""
    reached = [stack.write for stack in stacks]
    seen, carry = set(reached), {}
    for instruction in reached:
        checkpoint()
        for value in program.dataflow.values_at(body, instruction):
            is_state = value.is_phi and value.frame is body and value.instruction.kind == "parameter"
            buffer = buffer_of(program, value) if is_state and value.path else None
            if buffer and buffer.first not in program.derived(stack_writers):
                carry[value] = buffer
        unseen = [each for each in dict.fromkeys(instruction.operands) if each not in seen]
        seen.update(unseen)
        reached += unseen
    return carry

"""Moving a few lines of a scheduled module across its peak.

Lines whose results wait over the peak can move down to their first user. The last readers of a value that
waits over the peak can move up to their last operand.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloValue, indices
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay
from hlo_lsp.analysis.memory.savings.changed_buffers import ChangedBuffers, buffer_of
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL, pool_of_space
from hlo_lsp.analysis.memory.timeline import Memory
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import has_side_effect, opcodes_with

_MOST_LINES = 4  # In one move.
_MOST_WAITING = 200  # Only the largest buffers at the peak are looked at.
# Moving these changes what runs beside a transfer, or the order in which devices must meet.
_FIXED = opcodes_with(Family.COLLECTIVE) | opcodes_with(Trait.START) | opcodes_with(Trait.DONE)


class Move(NamedTuple):
    frame: CallFrame
    lines: tuple[Instruction, ...]  # In text order, which they keep.
    beside: Instruction  # They go just before it if they move down, and just after it if they move up.
    goes_down: bool

    @property
    def written(self) -> list[Instruction]:
        """Without those that stand inside another's line, such as `pair#1`."""
        return [each for each in self.lines if not each.anonymous]


def promising_moves(program: Program, least: float) -> list[Move]:
    """Those that take `least` bytes or more off the peak's step, best first. Another may then be the peak."""
    timeline = program.derived(Memory).device
    _, peak = timeline.padded_peak
    moves = set[Move]()
    for holding in paced(timeline.live_at(peak)[:_MOST_WAITING]):
        if holding.kind is BufferKind.TEMPORARY and holding.start < peak < holding.end:
            moves.update(_moves_for(program, holding.value, peak))
    gains = {move: _gain(program, move, peak) for move in paced(list(moves)) if move.written}
    return sorted(
        (move for move in gains if gains[move] >= max(least, 1)),
        key=lambda move: (-gains[move], *_places(move)),
    )


def make_move(changed: ChangedBuffers, move: Move) -> None:
    """This numbers the steps anew, so no other change may follow it."""
    steps = _NewSteps(move)
    for buffer in paced(list(changed.by_first.values())):
        if buffer.stays[-1].end >= steps.first and buffer.stays[0].start <= steps.last:
            changed.put(buffer._replace(stays=list(map(steps.shifted, buffer.stays))))
    for buffer in _touched(changed.program, move, steps):
        changed.put(buffer)


def _places(move: Move) -> list[int]:
    return [move.frame.step(each) for each in (*move.lines, move.beside)]


def _moves_for(program: Program, value: HloValue, peak: int) -> Iterator[Move]:
    frame = value.frame
    if not frame.start <= peak < frame.end or len(program.frames(frame.computation)) > 1:
        return

    def after(each: Instruction) -> Sequence[Instruction]:
        return [*each.users, *each.control_successors]

    def before(each: Instruction) -> Sequence[Instruction]:
        return [*each.operands, *each.control_predecessors]

    lines = _closure(frame, [value.instruction], after, lambda each: frame.step(each) < peak)
    if users := [user for each in lines for user in after(each) if user not in lines]:
        yield Move(frame, lines, min(users, key=frame.step), goes_down=True)
    uses = program.dataflow.uses(value)
    readers = [use.instruction for use in uses if use.frame is frame and frame.step(use.instruction) > peak]
    lines = _closure(frame, readers, before, lambda each: frame.first_step(each) > peak)
    operands = [operand for each in lines for operand in before(each) if operand not in lines]
    last = max(operands, key=frame.step, default=None)
    if last and not last.anonymous:
        yield Move(frame, lines, last, goes_down=False)


def _closure(
    frame: CallFrame,
    start: list[Instruction],
    neighbours: Callable[[Instruction], Sequence[Instruction]],
    must_follow: Callable[[Instruction], bool],
) -> tuple[Instruction, ...]:
    """The lines that have to move together. It is empty if they are too many, or one must stay."""
    lines = list(dict.fromkeys(start))
    for line in lines:
        is_fixed = line.kind in _FIXED or line.kind in (UNKNOWN, "parameter") or line in frame.children
        if len(lines) > _MOST_LINES or is_fixed or line is frame.computation.root or has_side_effect(line):
            return ()
        lines += [each for each in dict.fromkeys(neighbours(line)) if must_follow(each) and each not in lines]
    return tuple(sorted(lines, key=frame.step))


class _NewSteps:
    """From the number of a step before a move to its number after it."""

    def __init__(self, move: Move) -> None:
        frame = move.frame
        self.moved = [frame.step(each) for each in move.lines]
        self._gap = frame.first_step(move.beside) if move.goes_down else frame.step(move.beside) + 1
        self.first, self.last = min(self._gap, *self.moved), max(self._gap, *self.moved)

    def of(self, step: int) -> int:
        if step in self.moved:
            return self._gap - bisect_left(self.moved, self._gap) + self.moved.index(step)
        return self._in_place(step)

    def shifted(self, stay: Stay) -> Stay:
        """For a value that the moved lines neither make nor read."""
        return Stay(self._in_place(stay.start), self._in_place(stay.end), stay.value)

    def _in_place(self, step: int) -> int:
        return step - bisect_left(self.moved, step) + (len(self.moved) if step >= self._gap else 0)


def _touched(program: Program, move: Move, steps: _NewSteps) -> list[Buffer]:
    """The new buffers of all that the lines make or read."""
    frame, dataflow = move.frame, program.dataflow
    touching: dict[HloValue, list[int]] = {}
    for line in move.lines:
        for each in (line, *line.operands):
            for index in paced(indices(each)):
                for value in dataflow.values_at(frame, each, index):
                    touching.setdefault(value, []).append(frame.step(line))

    def after(stay: Stay) -> Stay:
        (start, end, value), ends = steps.shifted(stay), [stay.end]
        if value not in touching:
            return Stay(start, end, value)
        if stay.end in steps.moved:
            positions, uses = dataflow.follow(value)
            ends = [where.step(holder) for where, holder, _ in positions]
            ends += [where.step(user) for where, user, _, _ in uses]
        start = steps.of(stay.start) if value.instruction in move.lines else start
        return Stay(start, max(map(steps.of, ends + touching[value])), value)

    old = {buffer.first: buffer for value in touching if (buffer := buffer_of(program, value))}
    return [buffer._replace(stays=list(map(after, buffer.stays))) for buffer in old.values()]


def _gain(program: Program, move: Move, peak: int) -> int:
    """0 if a line would overwrite a value that is still to be read, or might overfill a TPU's VMEM."""
    steps, gain = _NewSteps(move), 0
    for new in _touched(program, move, steps):
        collides = any(one.end > following.start for one, following in pairwise(new.stays))
        if collides or pool_of_space(new.space, program.module) != DEVICE_POOL:
            return 0
        old = buffer_of(program, new.first)
        if old and old.kind is BufferKind.TEMPORARY:
            gain += new.size * (_is_live(old, peak) - _is_live(new, steps.of(peak)))
    return gain


def _is_live(buffer: Buffer, step: int) -> bool:
    return any(stay.start <= step <= stay.end for stay in buffer.stays)

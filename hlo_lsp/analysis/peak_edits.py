"""Brings the live bytes up to date after an edit of arithmetic, without finding every range again.

Such an edit changes the ranges of the values that its instructions make or read. Other ranges only move,
if a line came or went:

1. List the instructions whose spans are outdated. A shared buffer's spans go under its first value's.
2. Give each old step its new number, and move the other spans by that.
3. Find the outdated spans again, and add up.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import count, filterfalse, islice

from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis
from hlo_lsp.analysis.hlo_value import HloValue, indices
from hlo_lsp.analysis.peak import Sweep
from hlo_lsp.analysis.program import Program, changes_in
from hlo_lsp.analysis.spans import Span, Spans
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.revisions import Meaning, Revision


class _Totalled(NamedTuple):
    aliasing: HloAliasAnalysis
    spans: Spans  # In no particular order.
    sweep: Sweep


def live_bytes(program: Program) -> Sweep:
    """The totals of `program.usage`, for the module's entry."""
    return program.module.revisions.follow(_update, program).sweep


def _update(program: Program, earlier: _Totalled | None, revision: Revision) -> _Totalled:
    changed = changes_in(program.calls, revision)
    added = [each for each, before in changed.items() if not before]
    # A range may end one past its frame, which a new first line of the next frame would move.
    if not earlier or earlier.aliasing is not program.aliasing or any(not each.position for each in added):
        return _Totalled(program.aliasing, program.spans, program.usage)
    if not changed:
        return earlier
    old, new_steps = earlier.spans, {frame.step(i) for i in added for frame in program.frames(i.computation)}
    removed = revision.removed.intersection(changed)
    lost_steps = {old.starts[n] for n in old.numbers_of(removed)}
    moved = _renumbered(len(earlier.sweep.by_step), lost_steps, new_steps)

    outdated = {program.aliasing.first_of(each).instruction for each in _touched(program, changed, removed)}
    outdated |= changed.keys()
    # Two ranges of a shared buffer are one span if they touch, and a new step may come between them.
    leaders = {each.values[0].instruction for each in program.aliasing.shared} if added else set()
    in_order = sorted(new_steps)
    for n in old.numbers_of(leaders):
        if bisect(in_order, moved[old.starts[n]]) != bisect(in_order, moved[old.ends[n]]):
            outdated.add(old.value(n).instruction)
    spans = old.replacing(outdated, moved, _spans_of(program, outdated - removed))
    sweep = Sweep(spans.sizes, spans.starts, spans.ends, program.calls.length)
    return _Totalled(program.aliasing, spans, sweep)


def _renumbered(length: int, lost_steps: set[int], new_steps: set[int]) -> list[int]:
    """The new number of each old step, and of one more. A lost step gets that of the next."""
    moved = list(islice(filterfalse(new_steps.__contains__, count()), length + 1 - len(lost_steps)))
    for step in sorted(lost_steps):
        moved.insert(step, moved[step])
    return moved


def _touched(
    program: Program, changed: dict[Instruction, Meaning | None], removed: set[Instruction]
) -> Iterator[HloValue]:
    for instruction, before in changed.items():
        for each in {instruction, *instruction.operands, *(before.operands if before else ())} - removed:
            for frame in paced(program.frames(each.computation)):
                for index in paced(indices(each)):
                    yield from program.dataflow.values_at(frame, each, index)


def _spans_of(program: Program, instructions: set[Instruction]) -> Iterator[Span]:
    for instruction in paced(list(instructions)):
        for frame in paced(program.frames(instruction.computation)):
            for value in program.dataflow.defined_by(frame, instruction):
                if program.aliasing.first_of(value) == value:
                    buffer = program.aliasing.buffer_of(value)
                    for start, end in program.live_ranges.of_buffer(buffer):
                        yield value, buffer.bytes, start, end

"""Dropping a kernel's aliased output that nothing reads.

XLA must take it that the kernel overwrites its operand, so it copies that first. The kernel may get either of
the two arrays, and later readers get the other:

    copied = f32[8] copy(cache)
    read = (f32[1], f32[8]) custom-call(copied), output_to_operand_aliasing={{1}: (0, {})}
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.buffers import BufferKind
from hlo_lsp.analysis.memory.savings.changed_buffers import ChangedBuffers, buffer_of, copied_value
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple


class UnreadAlias(NamedTuple):
    output: HloValue
    copy: HloValue
    source: HloValue  # Of the copy.


def unread_aliases(program: Program) -> Iterator[UnreadAlias]:
    dataflow = program.dataflow
    for buffer in paced(program.aliasing.shared):
        for operand, output in pairwise(buffer.values):
            if output.instruction.kind != "custom-call" or program.real_uses.last(output):
                continue
            made_by_users = (HloValue(use.frame, use.instruction, ()) for use in dataflow.uses(operand))
            for copy in (operand, *made_by_users):
                source = copied_value(program, copy)
                if source and _can_merge(program, copy, source, output):
                    yield UnreadAlias(output, copy, source)
                    break


def _can_merge(program: Program, copy: HloValue, source: HloValue, output: HloValue) -> bool:
    """If the copy's buffer is written again or given back, the source's must be free for that."""
    duplicate = buffer_of(program, copy)
    if duplicate is None or duplicate.first != copy:
        return False
    is_only_read = not duplicate.lives_out and all(stay.value in (copy, output) for stay in duplicate.stays)
    return is_only_read or not (
        program.live_ranges.is_read_only(source) or source.instruction.kind == "constant"
    )


def drop_outputs(changed: ChangedBuffers, aliases: Sequence[UnreadAlias]) -> None:
    """Without the output there is no copy, so the copy's buffer and its source's become one."""
    merged_into: dict[HloValue, HloValue] = {}
    for output, copy, source in paced(aliases):
        source = merged_into[copy] = merged_into.get(source, source)
        original, duplicate = changed.holding(source), changed.holding(copy)
        if not (original and duplicate):
            continue
        changed.remove(duplicate)
        stays = [stay for stay in (*original.stays, *duplicate.stays[1:]) if stay.value != output]
        if duplicate.kind is BufferKind.OUTPUT and original.kind is BufferKind.TEMPORARY:
            original = duplicate._replace(first=original.first)
        changed.put(original._replace(stays=sorted(stays, key=lambda stay: stay.start)))
        changed.keep_until(source, duplicate.stays[0].end)

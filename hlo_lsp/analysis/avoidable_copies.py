"""The conflicts of an uncompiled program that XLA's passes can settle without a copy.

XLA inserts copies last. By then it has inlined calls and fused cheap operations into their users, and a GPU's
compiler goes on to fuse a copy into whatever makes its operand. So this gives two buffers, and no copy:

    zeros = f32[64] broadcast(zero), dimensions={}
    start = (f32[64], f32[64]) tuple(zeros, zeros)
"""

from hlo_lsp.analysis.conflicts import BEFORE_LOOP, Conflict, WriteOrigin, conflicts
from hlo_lsp.analysis.hlo_value import HloValue, indices
from hlo_lsp.analysis.overwrites import Overwrite
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.real_uses import Purpose
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import ELEMENTWISE, opcodes_with

_CHEAP = (ELEMENTWISE | opcodes_with(Trait.REARRANGES) | opcodes_with(Trait.FILLS)) - {"copy"}
_MOST_VALUES = 500


def unavoidable_conflicts(program: Program) -> list[Conflict]:
    found = program.derived(conflicts)
    # Elements that start from one value share a buffer for as long as they live, in later loops too.
    starts = (each.value for each in found if each.origin is WriteOrigin.SHARED_START and _is_routine(each))
    settled = set(map(program.aliasing.buffer_of, starts))
    return [
        each
        for each in paced(found)
        if not (each.origin in BEFORE_LOOP and program.aliasing.buffer_of(each.value) in settled)
        and not (
            _is_routine(each) or _is_fused_away(program, each) or _comes_of_a_call(program, each.overwrite)
        )
    ]


def _is_routine(conflict: Conflict) -> bool:
    """XLA makes a cheap value again. It copies a constant even for a single loop, as for JAX's counters."""
    kind = conflict.value.instruction.kind
    if conflict.origin in BEFORE_LOOP:
        return kind in _CHEAP or kind == "constant"
    return conflict.origin is WriteOrigin.IN_PLACE and kind in _CHEAP


def _is_fused_away(program: Program, conflict: Conflict) -> bool:
    """An update that is fused into all its readers is never written."""
    writer = conflict.overwrite.writer
    if conflict.origin is not WriteOrigin.IN_PLACE or writer.instruction.kind != "dynamic-update-slice":
        return False
    uses = program.real_uses.of(writer)
    return all(use.purpose is Purpose.READ and use.instruction.kind in ELEMENTWISE for use in uses)


def _comes_of_a_call(program: Program, overwrite: Overwrite) -> bool:
    """Whether the read follows the write only because a call returns all its results at once.

    JAX wraps a scan's body in a call, and stacks the old carry after it. Once inlined, that can come first.
    """
    writer, use = overwrite.writer, overwrite.real_use
    site = writer.frame.site
    if use.purpose is not Purpose.READ or use.frame is writer.frame or not site or site.caller.kind != "call":
        return False
    pending, seen = [(use.frame, use.instruction)], set[HloValue]()
    while pending and len(seen) < _MOST_VALUES:
        frame, reader = pending.pop()
        for operand in reader.operands:
            for value in (
                v for at in indices(operand) for v in program.dataflow.values_at(frame, operand, at)
            ):
                if value == writer:
                    return False
                if value not in seen and value.order > writer.order:
                    seen.add(value)
                    pending.append(value.point)
    return not pending

"""A quick proof that the result depends on an instruction, which spares a second run of the solver."""

from itertools import filterfalse

from hlo_lsp.analysis.liveness.solver import NOT_PLAIN
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

_MOST_SEARCHED = 5000
_PACKING = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER)


def plainly_feeds_result(instruction: Instruction) -> bool:
    """Looks for a way to the entry's root through arithmetic, tuples and barriers, latest users first."""
    entry = instruction.computation.module.entry
    if not entry or instruction.computation is not entry or instruction.kind == "while":
        return False
    pending: list[tuple[Instruction, Index]] = [(instruction, ())]
    seen = set(pending)
    while pending and len(seen) < _MOST_SEARCHED:
        holder, index = pending.pop()
        if holder is entry.root:
            return True
        for user in holder.users:
            if user.kind == "get-tuple-element" and not index:
                onward = [(user, index)]
            elif user.kind in _PACKING.opcodes:
                onward = [each[:2] for each in _PACKING.targets(user, user.operands.index(holder), index)]
            else:
                onward = [] if user.kind in NOT_PLAIN else [(user, ())]
            pending += filterfalse(seen.__contains__, onward)
            seen.update(onward)
    return False

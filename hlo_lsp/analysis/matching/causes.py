"""Tells the changes that someone made from those that follow from them."""

from collections.abc import Iterator, Mapping

from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Instruction

_OF_SHAPE = frozenset({"shape", "layout"})
# These attributes spell out sizes, so they change along with a shape.
_WITH_SHAPE = _OF_SHAPE | {"slice", "slice_sizes", "dynamic_slice_sizes", "operand_layout_constraints"}


def consequences(partners: Partners, changed: Mapping[Instruction, tuple[str, ...]]) -> set[Instruction]:
    """The changed instructions of the first module that another difference explains."""
    entry = partners.before.module.entry
    reshaped = {old: what for old, what in changed.items() if not _OF_SHAPE.isdisjoint(what)}

    def is_argument(old: Instruction) -> bool:
        return old.opcode == "parameter" and old.computation is entry

    def is_rewired(old: Instruction) -> bool:
        """Whether all the operands that it lost are gone, or all that it gained are new."""
        new = partners.forward[old]
        olds, news = set(map(partners.forward.get, old.operands)), set(new.operands)
        gained = [each for each in new.operands if each not in olds]
        lost = [each for each in old.operands if partners.forward.get(each) not in news]
        return any(some and all(map(partners.is_free, some)) for some in (gained, lost))

    found = {old for old, what in changed.items() if what == ("operands",) and is_rewired(old)}
    passive = {old for old, what in reshaped.items() if _WITH_SHAPE.issuperset(what) and not is_argument(old)}
    # A new shape spreads from its cause. Where none is in sight, the first instruction stands for one.
    causes = [old for old in reshaped if old not in passive]
    entered: set[Instruction] = set()
    for start in (causes, *([old] for old in sorted(passive, key=_execution_order))):
        pending = start if start is causes or start[0] in passive else []
        passive.difference_update(pending)
        while pending:
            checkpoint()
            reached = passive.intersection(_neighbours(pending.pop(), entered))
            passive -= reached
            found |= reached
            pending += reached
    return found


def _execution_order(instruction: Instruction) -> tuple[int, int]:
    return -instruction.computation.position, instruction.position


def _neighbours(instruction: Instruction, entered: set[Instruction]) -> Iterator[Instruction]:
    """Each caller is entered once, although a thousand operands may lead to it."""
    yield from instruction.operands
    yield from instruction.users
    if instruction is instruction.computation.root:
        yield from instruction.computation.callers
    for caller in (instruction, *instruction.users):
        if caller.callees and caller not in entered:
            entered.add(caller)
            for callee in called(caller):
                yield from filter(None, (callee.root, *callee.parameters))

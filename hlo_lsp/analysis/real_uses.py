"""The moments at which a value's bytes must still be intact.

XLA's uses include instructions that only hand a value on, and leave out the end of a loop body,
where it waits for the next iteration. Hover and hazards go by these instead.
"""

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloUse, HloValue, make
from hlo_lsp.analysis.sharing import Sharing
from hlo_lsp.ir.handoffs import FORWARDING, Edge, Handoff, Handoffs
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import ELEMENTWISE

_LOCAL = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER, Edge.MARKER)
_NOT_READING = Handoffs(Edge.TUPLE, Edge.BITCAST, Edge.BARRIER, Edge.MARKER, Edge.CALL, Edge.LOOP).opcodes
_MOST_HOLDERS = 32


class Purpose(Enum):
    READ = auto()  # The instruction reads it.
    INITIAL = auto()  # The while starts from it.
    RESULT = auto()  # It is the result of a loop body, a condition, a branch or the whole program.


class RealUse(NamedTuple):
    time: int  # Twice the step; an odd time lies between two steps.
    purpose: Purpose
    frame: CallFrame
    instruction: Instruction  # The reader, the while or the root.
    use: HloUse | None = None  # Of a READ.

    @property
    def step(self) -> int:
        """The last step that it must outlast."""
        return self.time // 2


class RealUses:
    def __init__(self, dataflow: HloDataflowAnalysis, sharing: Sharing) -> None:
        self._dataflow = dataflow
        self._sharing = sharing
        self.of = cache(self._find)

    def reads(self, value: HloValue) -> list[HloUse]:
        """The uses that look at the value's bytes, in schedule order. They stop at a phi."""
        return [each.use for each in self.of(value) if each.use]

    def last(self, value: HloValue) -> RealUse | None:
        """The real last use; None if nothing needs the value."""
        uses = self.of(value)
        return uses[-1] if uses else None

    def is_over_at(self, value: HloValue, instruction: Instruction) -> bool:
        """Whether `instruction`, in the value's frame, can surely take over the value's buffer.

        It can if all other users come earlier, and it reads the value elementwise or not at all.
        """
        root, users = value.frame.computation.root, self._dataflow.users
        holders = [make(Handoff, (value.instruction, value.path, None))]
        for holder, index, _ in holders:
            if holder is root or len(holders) > _MOST_HOLDERS:
                return False
            for user in users.of(holder, index):
                kind = user.kind
                if user is instruction and kind in ELEMENTWISE and holder.shape is user.shape and not index:
                    continue
                if user.position >= instruction.position:
                    return False
                if kind in _LOCAL.opcodes:
                    for number in users.operand_numbers(user, holder):
                        holders += _LOCAL.targets(user, number, index)
                elif kind in FORWARDING:
                    return False
        return True

    def _find(self, value: HloValue) -> list[RealUse]:
        """Earliest first."""
        positions, uses = self._dataflow.trace(value)
        found = []
        for use in uses:
            frame, user = use.frame, use.instruction
            if user.kind == "while":
                found.append(RealUse(2 * frame.first_step(user) - 1, Purpose.INITIAL, frame, user))
            elif _reads(use) and not self._sharing.is_ignored(use):
                # A conditional reads its predicate before any branch runs.
                early = user.kind == "conditional"
                time = 2 * frame.first_step(user) - 1 if early else 2 * frame.step(user)
                found.append(RealUse(time, Purpose.READ, frame, user, use))
        results = [frame for frame, holder, _ in positions if holder is frame.computation.root]
        results = [frame for frame in results if _keeps_result(frame)]
        site = value.frame.site
        if value.is_phi and value.instruction.kind == "parameter" and site and site.is_condition:
            results.append(value.frame)  # The body goes on with the same state.
        for frame in dict.fromkeys(results):
            assert frame.computation.root
            found.append(RealUse(2 * frame.end - 1, Purpose.RESULT, frame, frame.computation.root))
        return sorted(found, key=lambda each: each.time)


def _reads(use: HloUse) -> bool:
    kind = use.instruction.kind
    if kind in ("get-tuple-element", "copy"):
        return not use.path
    if kind == "conditional":
        return use.operand_number == 0
    return kind not in _NOT_READING and (kind != "tuple-select" or not use.path)


def _keeps_result(frame: CallFrame) -> bool:
    """The result of a call just goes on to the call's users."""
    return frame.site is None or frame.site.caller.kind in ("while", "conditional")

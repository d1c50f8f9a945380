"""The moments at which a value's bytes must still be intact.

XLA's uses include instructions that only hand a value on, and leave out the end of a loop body,
where it waits for the next iteration. Hover and hazards go by these instead.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from operator import itemgetter

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloUse, HloValue, make
from hlo_lsp.analysis.sharing import Sharing
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import FORWARDING, Edge, Handoffs
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import ELEMENTWISE, opcodes_with
from hlo_lsp.syntax.shape import Index

_BRANCHING = opcodes_with(Trait.BRANCHES)
_READING_TOP_LEVEL = opcodes_with(Trait.READS_TOP_LEVEL)
_NOT_READING = Handoffs(Edge.TUPLE, Edge.BITCAST, Edge.BARRIER, Edge.MARKER, Edge.CALL, Edge.LOOP).opcodes
_MOST_HOLDERS = 32
_NEVER = -2  # Before the earliest time.


class Purpose(Enum):
    READ = auto()  # The instruction reads it.
    INITIAL = auto()  # The while starts from it.
    RESULT = auto()  # It is the result of a loop body, a condition, a branch or the whole program.


_READ = Purpose.READ  # Looking up a member of an enum is slow.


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


time_of_use: Callable[[RealUse], int] = itemgetter(0)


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

    def last_time(self, value: HloValue, sharing: bool = False) -> int:
        """The time of `last`, which in the usual cases is found without listing the uses.

        With `sharing`, an elementwise user counts as just before its step, as it may write over its operand.
        """
        time = None if self._dataflow.calls.merged else self._walk_to_last(value, sharing)
        if time is None:
            last = self.last(value)
            return last.time if last else _NEVER
        return time

    def _walk_to_last(self, value: HloValue, sharing: bool) -> int | None:
        """It gives up on anything but tuples, barriers, calls, and loops that plainly keep or replace it."""
        users, until = self._dataflow.users, _NEVER
        holders = [(value.frame, value.instruction, value.path)]
        for frame, holder, index in holders:
            if len(holders) > _MOST_HOLDERS:
                return None
            if holder is frame.computation.root:
                site = frame.site
                if not site or site.caller.kind == "while":
                    until = max(until, 2 * frame.end - 1)
                elif site.caller.kind == "call":
                    holders.append((site.frame, site.caller, index))
                else:
                    return None
            for user in users.of(holder, index) if index else holder.users:
                kind = user.kind
                if kind not in FORWARDING or (kind == "copy" and not index):
                    if kind == "fusion" and self._is_ignored_by(frame, user, holder, index):
                        continue
                    time = 2 * frame.step(user)
                    if sharing and kind in ELEMENTWISE and not index:
                        time -= holder.shape is user.shape and holder.kind != "constant"
                    until = time if time > until else until
                elif kind == "get-tuple-element" and index:
                    if index[0] == user.number:
                        holders.append((frame, user, index[1:]))
                elif kind == "tuple":
                    for number in users.operand_numbers(user, holder):
                        holders.append((frame, user, (number, *index)))
                elif kind == "call" and user in frame.children:
                    for number in users.operand_numbers(user, holder):
                        holders.append((frame.children[user][0], user.callees[0].parameters[number], index))
                elif kind == "opt-barrier":
                    holders.append((frame, user, index))
                elif kind != "while" or user not in frame.children:
                    return None
                elif self._dataflow.unchanged.has(user, index):  # The end of the body is its last use inside.
                    until = max(until, 2 * frame.step(user) - 1)
                    holders.append((frame, user, index))
                elif self._dataflow.is_replaced(frame, user, index):
                    until = max(until, 2 * frame.first_step(user) - 1)
                else:
                    return None
        site = value.frame.site
        if value.is_phi and value.instruction.kind == "parameter" and site and site.is_condition:
            return max(until, 2 * value.frame.end - 1)
        return until

    def _is_ignored_by(
        self, frame: CallFrame, fusion: Instruction, holder: Instruction, index: Index
    ) -> bool:
        numbers = self._dataflow.users.operand_numbers(fusion, holder)
        return all(self._sharing.is_ignored(HloUse(frame, fusion, number, index)) for number in numbers)

    def _find(self, value: HloValue) -> list[RealUse]:
        """Earliest first."""
        positions, uses = self._dataflow.trace(value)
        found = []
        for use in uses:
            frame, user, _, _ = use
            if user.kind not in FORWARDING and user.kind != "fusion":  # This case only makes it quicker.
                found.append(make(RealUse, (2 * frame.step(user), _READ, frame, user, use)))
            elif user.kind == "while":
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
        return sorted(found, key=time_of_use)


def _reads(use: HloUse) -> bool:
    kind = use.instruction.kind
    if kind in _READING_TOP_LEVEL:
        return not use.path
    if kind == "conditional":
        return use.operand_number == 0
    return kind not in _NOT_READING and (kind != "tuple-select" or not use.path)


def _keeps_result(frame: CallFrame) -> bool:
    """The result of a call just goes on to the call's users."""
    return frame.site is None or frame.site.caller.kind in _BRANCHING

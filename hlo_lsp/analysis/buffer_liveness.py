"""Whether two values may be live at once, and why: XLA's HloOrdering::MayInterfere.

Two values do not interfere if one is defined first, and its last use is over before the other is defined.
"""

from enum import Enum, auto
from functools import cache

from hlo_lsp.analysis.calls import ASYNC, CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, HloValue
from hlo_lsp.analysis.ordering.hlo_ordering import HloOrdering, Order, is_inside
from hlo_lsp.analysis.sharing import Sharing
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import BODY, CONDITION


class InterferenceReason(Enum):
    SAME_VALUE = auto()
    UNORDERED = auto()  # Neither is defined before the other.
    RESULT = auto()  # `first` is a result of `frame`, in which `second` is defined.
    LATER_USE = auto()  # `use` of `first` does not come before `second` is defined.
    COMES_ROUND = auto()  # `use` is a conditional, and `second` leaves one of its branches.
    CANNOT_SHARE = auto()  # The instruction that defines `second` reads `first`, and not in place.
    APART = auto()


class Verdict(NamedTuple):
    """`first` is the value that is defined first, if either is."""

    reason: InterferenceReason
    first: HloValue
    second: HloValue
    use: HloUse | None = None
    frame: CallFrame | None = None

    @property
    def interfere(self) -> bool:
        return self.reason is not InterferenceReason.APART


class BufferLiveness:
    def __init__(self, dataflow: HloDataflowAnalysis, ordering: HloOrdering, sharing: Sharing) -> None:
        self._dataflow = dataflow
        self.ordering = ordering
        self._sharing = sharing
        self._extent = cache(self._find_extent)

    def may_interfere(self, one: HloValue, other: HloValue) -> Verdict:
        if one == other:
            return Verdict(InterferenceReason.SAME_VALUE, one, other)
        verdict = Verdict(InterferenceReason.UNORDERED, one, other)
        for first, second in ((one, other), (other, one)):
            if verdict.interfere and self.ordering.is_defined_before(first, second):
                verdict = self._judge(first, second)
        return verdict

    def pairs(self, values: list[HloValue]) -> list[tuple[HloValue, HloValue]]:
        """All that interfere. This is quadratic, as its result may be."""
        return [
            (one, other)
            for count, one in enumerate(values, 1)
            for other in paced(values[count:])
            if self.may_interfere(one, other).interfere
        ]

    def _find_extent(self, value: HloValue) -> tuple[list[CallFrame], list[HloUse]]:
        """The frames whose root holds the value, and its uses. The latest, likeliest to matter, is first."""
        positions, uses = self._dataflow.trace(value)
        results = dict.fromkeys(f for f, holder, _ in positions if holder is f.computation.root)
        ordered = sorted(uses, key=lambda use: (use.operand.position, use.path, use.operand_number))
        # XLA ignores all of a fusion's uses of the value if it ignores the first.
        firsts = {use.point: use for use in reversed(ordered)}
        counted = [use for use in ordered if not self._sharing.is_ignored(firsts[use.point])]
        return list(results), sorted(counted, key=lambda use: -use.frame.step(use.instruction))

    def _judge(self, first: HloValue, second: HloValue) -> Verdict:
        results, uses = self._extent(first)
        for frame in results:
            if frame.contains(second.frame):
                return Verdict(InterferenceReason.RESULT, first, second, frame=frame)
        use = next((use for use in paced(uses) if not self._precedes(use, second)), None)
        if use is None:
            return Verdict(InterferenceReason.APART, first, second)
        if use.instruction.kind == "conditional" and is_inside(second.frame, use.point):
            return Verdict(InterferenceReason.COMES_ROUND, first, second, use)
        same = self.ordering.order(use.point, second.point) is Order.SAME
        return Verdict(
            InterferenceReason.CANNOT_SHARE if same else InterferenceReason.LATER_USE, first, second, use
        )

    def _precedes(self, use: HloUse, value: HloValue) -> bool:
        """Whether the use is over by the time that the value is defined."""
        order = self.ordering.order(use.point, value.point)
        if order is Order.BEFORE or order is Order.EARLIER_BRANCH or order is Order.LATER_BRANCH:
            return True
        if order is Order.SAME and self._sharing.can_share(_operand_of(use, value), value):
            return True
        if use.instruction.kind == "conditional" and is_inside(value.frame, use.point):
            return not self._may_come_round(use, value)
        return _hands_over(use, value)

    def _may_come_round(self, use: HloUse, value: HloValue) -> bool:
        """XLA assumes that a loop may bring a branch's result back as the conditional's operand."""
        given = self._dataflow.values_at(use.frame, use.operand)
        if len(given) == 1 and given[0].instruction is use.operand:
            return False
        return any(other.instruction is other.frame.computation.root for other in self._dataflow.uses(value))


def _operand_of(use: HloUse, value: HloValue) -> HloPosition:
    """An async instruction counts as the one that it wraps, whose operand is a parameter."""
    if use.instruction.kind in ASYNC and value.frame is not use.frame:
        path = (0, use.operand_number, *use.path) if use.instruction.kind == "async-start" else use.path
        for parameter in value.frame.computation.parameters[path[1] :] if path[1:] else ():
            return HloPosition(value.frame, parameter, path[2:])
    return HloPosition(use.frame, use.operand, use.path)


def _hands_over(use: HloUse, value: HloValue) -> bool:
    """Whether control flow puts the use before the definition, though their instructions overlap."""
    user, definer = use.instruction, value.instruction
    if children := use.frame.children.get(user):
        if user.kind == "conditional":
            if value.point == use.point:
                return True
        elif children[BODY if user.kind == "while" else 0].contains(value.frame):
            return True
        elif user.kind == "while" and children[CONDITION].contains(value.frame):
            # The initial value must last until the body starts.
            return value.frame is children[CONDITION] and definer.kind == "parameter"
    return definer.kind == "while" and is_inside(use.frame, value.point)

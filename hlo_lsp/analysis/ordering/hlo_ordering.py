"""Whether one instruction runs before another, across calls: XLA's HloOrdering.

A scheduled module runs in text order. In any other, only dependencies order instructions.
"""

from collections.abc import Iterable
from enum import Enum, auto

from hlo_lsp.analysis.calls import ASYNC, CallFrame
from hlo_lsp.analysis.hlo_value import HloValue, Point
from hlo_lsp.analysis.ordering.hlo_reachability_map import HloReachabilityMap
from hlo_lsp.ir.handoffs import CONDITION
from hlo_lsp.ir.nodes import Computation, Instruction


class Order(Enum):
    SAME = auto()
    BEFORE = auto()
    EARLIER_BRANCH = auto()  # They never both run; XLA counts this as before.
    LATER_BRANCH = auto()
    NOT_BEFORE = auto()  # After, or in no fixed order.


class Meeting:
    """The innermost frame that contains two points, and what each of them is part of there."""

    __slots__ = ("first", "first_slot", "frame", "second", "second_slot")

    def __init__(self, first: Point, second: Point) -> None:
        (one, self.first), (other, self.second) = first, second
        self.first_slot = self.second_slot = -1  # Which callee the point is in; -1 for the point itself.
        self.frame = one
        if one is other:
            return
        if site := one.toward(other):
            self.frame, self.first, self.first_slot = site
        if site := other.toward(one):
            self.frame, self.second, self.second_slot = site

    @property
    def is_exclusive(self) -> bool:
        """Whether the points are in different branches of one conditional."""
        same = self.first is self.second and self.first.kind == "conditional"
        return same and self.first_slot >= 0 and self.second_slot >= 0


class HloOrdering:
    def __init__(self, scheduled: bool) -> None:
        self.scheduled = scheduled
        self.reachability: dict[Computation, HloReachabilityMap] = {}

    def reaches(self, first: Instruction, second: Instruction) -> bool:
        """Whether `second` depends on `first`, or is it. Both are in one computation."""
        computation = first.computation
        if computation not in self.reachability:
            self.reachability[computation] = HloReachabilityMap(computation)
        return self.reachability[computation].reaches(first, second)

    def prepare(self, computations: Iterable[Computation]) -> None:
        """Does now what a later question about far instructions would have to wait for."""
        for computation in () if self.scheduled else computations:
            self.reachability.setdefault(computation, HloReachabilityMap(computation)).label()

    def order(self, first: Point, second: Point) -> Order:
        if first[0] is second[0]:
            return Order.SAME if first[1] is second[1] else self._within(first[1], second[1])
        if _wraps(first, second) or _wraps(second, first):
            return Order.SAME
        meeting = Meeting(first, second)
        if meeting.first is not meeting.second:
            return self._within(meeting.first, meeting.second)
        if meeting.is_exclusive:
            return Order.EARLIER_BRANCH if meeting.first_slot < meeting.second_slot else Order.LATER_BRANCH
        if meeting.first.kind == "conditional" and meeting.second_slot < 0:
            return Order.BEFORE
        if meeting.first.kind == "while" and meeting.first_slot == CONDITION and meeting.second_slot >= 0:
            return Order.BEFORE
        return Order.NOT_BEFORE

    def runs_before(self, first: Point, second: Point) -> bool:
        return self.order(first, second) in (Order.BEFORE, Order.EARLIER_BRANCH)

    def is_defined_before(self, first: HloValue, second: HloValue) -> bool:
        """A phi at a parameter comes before all else in its computation, and one at a caller after."""
        if second.is_input or first.is_input:
            return not second.is_input
        if _is_parameter_phi(second):
            if second.frame.contains(first.frame):
                return False
        elif _is_parameter_phi(first) and first.frame.contains(second.frame):
            return True
        if second.is_phi and is_inside(first.frame, second.point):
            return True
        return self.runs_before(first.point, second.point)

    def _within(self, first: Instruction, second: Instruction) -> Order:
        if self.scheduled:  # The root lives out, wherever it is written.
            before = first.position < second.position and first is not first.computation.root
        else:
            before = self.reaches(first, second)
        return Order.BEFORE if before else Order.NOT_BEFORE


def is_inside(frame: CallFrame, caller: Point) -> bool:
    """Whether the frame is one that the caller runs, at any depth."""
    return any(child.contains(frame) for child in caller[0].children.get(caller[1], ()))


def _wraps(link: Point, inner: Point) -> bool:
    frame, instruction = inner
    is_root = instruction is frame.computation.root
    return link[1].kind in ASYNC and is_root and frame in link[0].children.get(link[1], ())


def _is_parameter_phi(value: HloValue) -> bool:
    return value.is_phi and value.instruction.kind == "parameter"

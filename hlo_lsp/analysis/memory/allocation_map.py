"""Where in an assignment each buffer lies, and when. The assignment may be XLA's or ours."""

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.memory.buffer_assignment import OurAssignment
from hlo_lsp.analysis.memory.timeline import Holding, Memory
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple


class _Placed(NamedTuple):
    offset: int
    end: int
    holding: Holding


class AllocationMap:
    def __init__(self, program: Program, assignment: Assignment) -> None:
        self.assignment, self._program = assignment, program
        self._inside: dict[int, list[_Placed]] = {}  # By the allocation's number.
        for holding in paced(program.derived(Memory).whole.holdings):
            if slot := assignment.slot_of(holding.value):
                placed = _Placed(slot.offset, slot.offset + holding.padded, holding)
                self._inside.setdefault(slot.allocation.number, []).append(placed)

    def sharers(self, value: HloValue, size: int) -> list[HloValue]:
        """The other buffers that use some of its bytes at another time, nearest in time first."""
        slot, first_of = self.assignment.slot_of(value), self._program.aliasing.first_of
        if slot is None:
            return []
        step = value.frame.step(value.instruction)
        holdings = [
            holding
            for offset, end, holding in self._inside.get(slot.allocation.number, ())
            if offset < slot.offset + size and slot.offset < end
        ]
        holdings.sort(key=lambda holding: max(holding.start - step, step - holding.end))
        nearest: dict[HloValue, HloValue] = {}
        for holding in paced(holdings):
            nearest.setdefault(first_of(holding.value), holding.value)
        nearest.pop(first_of(value), None)
        return list(nearest.values())


def our_map(program: Program) -> AllocationMap:
    """Use through `Program.derived`."""
    return AllocationMap(program, program.derived(OurAssignment))

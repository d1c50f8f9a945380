"""XLA's buffer assignment, and whether it describes a given module. Its `-buffer-assignment.txt` reads:

allocation 5: size 129, preallocated-temp:
 value: <6 sum{1} (phi) @0> (size=4,offset=64): s32[]
"""

from collections.abc import Mapping

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.routes import shape_at
from hlo_lsp.syntax.shape import Index, index_text
from hlo_lsp.syntax.shape_parser import parse_shape

_NUMBER = "([0-9]{1,19})"
_ALLOCATION = regex(rf"allocation {_NUMBER}: (?:0x[0-9a-f]++, )?size {_NUMBER}(?:, color {_NUMBER})?(.*+)")
_VALUE = regex(
    r" value: <[0-9]++ ([^\s{>]++)(?:\{((?>[0-9]{1,9},?)*+)\})?[^>]*+> "
    rf"\(size=[0-9]{{1,19}},offset={_NUMBER}\): (.*+)"
)
_STARTS = opcodes_with(Trait.START)
ROLES = ("parameter", "output", "constant", "temporary", "thread-local", "code")
# The first that fits names the allocation: a donated parameter is live out as well.
_MARKS = {
    ", parameter ": "parameter",
    ", constant": "constant",
    ", thread-local": "thread-local",
    ", maybe-live-out": "output",
}


class Allocation(NamedTuple):
    number: int
    bytes: int
    space: int  # XLA calls it the colour.
    role: str  # One of `ROLES`.


class Slot(NamedTuple):
    allocation: Allocation
    offset: int
    shape: str


Slots = Mapping[tuple[str, Index], Slot]  # By instruction, since XLA's names are unique in the whole module.


class Assignment:
    def __init__(
        self, name: str, allocations: list[Allocation], slots: Slots | None = None, fault: str = ""
    ) -> None:
        """One without `slots` has only totals, and is trusted to be of the module that it came with."""
        self.name = name  # Of its source, such as a file.
        self.allocations, self.slots = allocations, slots
        self._fault = fault  # Why it could not be read.

    def slot_of(self, value: HloValue) -> Slot | None:
        return self.slots.get((value.instruction.name, value.path)) if self.slots else None

    def mismatch(self, program: Program) -> str:
        """Why this is the report of another module, or of another version of it; "" if it fits."""
        return program.module.derived(self._first_difference)

    def _first_difference(self, module: Module) -> str:
        program = program_of(module)
        if self._fault or self.slots is None:
            return self._fault
        if not self.allocations:
            return "it lists no allocation"
        if not program or not module.scheduled:
            return "the module has no schedule, which XLA needs to assign buffers"
        named = {i.name: i for c in paced(module.computations) for i in paced(c.instructions)}
        # Async shorthand hides instructions to which XLA gives names and buffers.
        starts = set(filter(_is_shorthand_start, named.values()))
        for (name, index), slot in paced(list(self.slots.items())):
            if name not in named and not starts:
                return f"the module has no '{name}'"
            if name in named and (theirs := parse_shape(slot.shape)):
                ours = shape_at(named[name], index)
                if ours is None or ours.bare is not theirs.bare or ours.byte_size != theirs.byte_size:
                    return f"'{name}{index_text(index) if index else ''}' has another shape there"
        for value in program.dataflow.values():
            if not self.slot_of(value) and _needs_slot(value) and value.instruction not in starts:
                return f"it lacks '{value.instruction.name}'"
        return ""


def read_assignment(name: str, report: str) -> Assignment:
    allocations: list[Allocation] = []
    slots: dict[tuple[str, Index], Slot] = {}
    for line in paced(report.splitlines()):
        if (match := _VALUE.match(line)) and allocations:
            instruction, path, offset, shape = match.groups("")
            index = tuple(int(step) for step in path.split(",") if step)
            slots[instruction, index] = Slot(allocations[-1], int(offset), shape)
        elif match := _ALLOCATION.match(line):
            role = next((role for mark, role in _MARKS.items() if mark in match[4]), "temporary")
            allocations.append(Allocation(int(match[1]), int(match[2]), int(match[3] or 0), role))
    return Assignment(name, allocations, slots)


def _is_shorthand_start(instruction: Instruction) -> bool:
    """It may be spelt like an older opcode, such as `all-gather-start`, but has its operands in a tuple."""
    if instruction.opcode not in _STARTS or instruction.opcode.startswith("async-"):
        return bool(instruction.wrapped)
    operands = shape_at(instruction, (0,))
    return bool(operands and operands.is_tuple)


def _needs_slot(value: HloValue) -> bool:
    """Some backends keep constants with the code."""
    shape, instruction = value.shape, value.instruction
    is_unnamed = instruction.anonymous or instruction.computation.implicit
    return bool(shape and shape.is_array) and instruction.kind != "constant" and not is_unnamed

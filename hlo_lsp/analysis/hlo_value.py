"""XLA's vocabulary for dataflow: places (its "positions"), values and uses. All compare by content."""

from collections.abc import Sequence
from functools import lru_cache

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.sizes import capped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index, Shape, index_text

# Hot loops use `make(HloValue, (frame, instruction, (), False))`, which is twice as quick as the class.
make = tuple.__new__
Point = tuple[CallFrame, Instruction]  # An instruction at one call site.


def indices(instruction: Instruction) -> Sequence[Index]:
    """Of the whole output and everything nested in it."""
    shape = instruction.shape
    return _indices_in(shape) if shape and shape.is_tuple else ((),)


@lru_cache(maxsize=64)  # A loop's state has the same shape in many places.
def _indices_in(shape: Shape) -> tuple[Index, ...]:
    return tuple([index for index, _ in shape.subshapes()])


def place_name(frame: CallFrame, instruction: Instruction, path: Index) -> str:
    """`computation/instruction{index}`"""
    index = "{}" if not path else f"{{{path[0]}}}" if len(path) == 1 else index_text(path)
    return f"{frame.name}/{instruction.name}{index}"


class HloPosition(NamedTuple):
    """A part of an instruction's output."""

    frame: CallFrame
    instruction: Instruction
    path: Index

    @property
    def point(self) -> Point:
        return self.frame, self.instruction

    @property
    def name(self) -> str:
        return place_name(*self)


class HloValue(NamedTuple):
    """An array, token or tuple table, named by the place that defines it.

    A phi stands for whichever of several values arrives: at a while, the parameters of its body
    and condition, or a conditional.
    """

    frame: CallFrame
    instruction: Instruction
    path: Index
    is_phi: bool = False

    @property
    def point(self) -> Point:
        return self.frame, self.instruction

    @property
    def place(self) -> HloPosition:
        return HloPosition(self.frame, self.instruction, self.path)

    @property
    def name(self) -> str:
        return place_name(self.frame, self.instruction, self.path)

    @property
    def shape(self) -> Shape | None:
        """None only in broken text."""
        return shape_of_value(self)

    @property
    def bytes(self) -> int:
        return bytes_of(self)

    @property
    def is_input(self) -> bool:
        """Whether it is (part of) a parameter of the entry computation."""
        computation = self.frame.computation
        outermost = self.instruction.kind == "parameter" and self.frame.site is None
        return outermost and computation is computation.module.entry

    @property
    def order(self) -> tuple[int, Index]:
        """Sorts values by the step of their instruction."""
        return self.frame.step(self.instruction), self.path


def shape_of_value(value: HloValue) -> Shape | None:
    """Compiled loops call this and the next much more quickly than they read a property."""
    whole, path = value.instruction.shape, value.path
    return whole.at(path) if path and whole else whole


def bytes_of(value: HloValue) -> int:
    shape = shape_of_value(value)
    return capped(shape.byte_size) if shape else 0


class HloUse(NamedTuple):
    """The value is at `path` in that operand of the instruction."""

    frame: CallFrame
    instruction: Instruction
    operand_number: int
    path: Index

    @property
    def point(self) -> Point:
        return self.frame, self.instruction

    @property
    def operand(self) -> Instruction:
        return self.instruction.operands[self.operand_number]

"""The three figures of a cost, and the sizes that they are made from."""

from collections.abc import Iterable

from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import TOKEN, Shape

MOST = 10**40  # Nested loops and calls multiply without bound, and a figure must stay printable.


class Cost(NamedTuple):
    flops: int = 0
    transcendentals: int = 0
    bytes: int = 0  # Read and written.

    def times(self, count: int) -> "Cost":
        return Cost(*[min(figure * count, MOST) for figure in self])


FREE = Cost()


def summed(costs: Iterable[Cost]) -> Cost:
    flops = transcendentals = moved = 0
    for cost in costs:
        flops += cost[0]
        transcendentals += cost[1]
        moved += cost[2]
    return Cost(min(flops, MOST), min(transcendentals, MOST), min(moved, MOST))


def largest(costs: Iterable[Cost]) -> Cost:
    """Each figure on its own, as XLA does for the branches of a conditional."""
    return Cost(*map(max, zip(*costs, strict=True)))


def shape_of(instruction: Instruction) -> Shape:
    return instruction.shape or TOKEN


def first_result(instruction: Instruction) -> Shape:
    shape = shape_of(instruction)
    return shape.elements[0] if shape.is_tuple and shape.elements else shape


def size(instruction: Instruction) -> int:
    """Of a tuple, XLA counts only the pointers."""
    return shape_of(instruction).byte_size


def elements(instruction: Instruction) -> int:
    return shape_of(instruction).element_count


def accessed(instruction: Instruction) -> int:
    """The usual case: every operand is read once, and every array of the result is written once."""
    return data_bytes(shape_of(instruction)) + sum(map(size, instruction.operands))

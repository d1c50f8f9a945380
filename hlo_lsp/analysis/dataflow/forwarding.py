"""Which parts of an instruction's output are just parts of its operands.

Tuples, get-tuple-element and control flow are in `hops`. Every other opcode that forwards
values has routes here, which are read backward to find a value and forward to follow one.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.analysis.hlo_value import shape_at
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index


class Extent(Enum):
    WHOLE = auto()
    NESTED = auto()  # All but the outermost tuple table, which is made anew.
    LEAVES = auto()  # Every tuple table is made anew.


class Route(NamedTuple):
    """What is under `source` in the operand appears under `target` in the output."""

    operand_number: int
    source: Index
    target: Index
    extent: Extent = Extent.WHOLE

    def backward(self, instruction: Instruction, index: Index) -> Index | None:
        rest = index[len(self.target) :]
        if index[: len(self.target)] != self.target or not self._carries(instruction, rest):
            return None
        return self.source + rest

    def forward(self, instruction: Instruction, index: Index) -> Index | None:
        rest = index[len(self.source) :]
        if index[: len(self.source)] != self.source or not self._carries(instruction, rest):
            return None
        return self.target + rest

    def _carries(self, instruction: Instruction, rest: Index) -> bool:
        source = shape_at(instruction.operands[self.operand_number], self.source + rest)
        target = shape_at(instruction, self.target + rest)
        if source is None or target is None:
            return False
        if self.extent is Extent.LEAVES:
            return not source.is_tuple and not target.is_tuple
        return self.extent is Extent.WHOLE or bool(rest)


def _keeps_operands(instruction: Instruction) -> list[Route]:
    """The state of an async operation holds its operands at {0}."""
    if len(instruction.operands) == 1:
        return [Route(0, (), (0,), Extent.LEAVES)]
    return _lists_operands(instruction)


def permutes_in_place(instruction: Instruction) -> bool:
    """Such a collective-permute takes (input, output, input offsets, output offsets)."""
    return len(instruction.operands) == 4 and instruction.attributes.get("slice_sizes", "{}") != "{}"


def _permute_start(instruction: Instruction) -> list[Route]:
    if permutes_in_place(instruction):
        return [Route(0, (), (0,), Extent.LEAVES)]
    return _keeps_operands(instruction)


def _lists_operands(instruction: Instruction) -> list[Route]:
    return [Route(n, (), (0, n), Extent.LEAVES) for n in range(len(instruction.operands))]


def _async_update(instruction: Instruction) -> list[Route]:
    """It carries the operands and the result on, and may bind further operands. Its contexts are new."""
    held = shape_at(instruction.operands[0], (0,))
    first = len(held.elements) - 1 if held else 0
    late = [Route(n, (), (0, first + n), Extent.LEAVES) for n in range(1, len(instruction.operands))]
    return [Route(0, (0,), (0,), Extent.LEAVES), Route(0, (1,), (1,), Extent.LEAVES), *late]


def _always(*routes: Route) -> Callable[[Instruction], list[Route]]:
    fixed = list(routes)
    return lambda _: fixed


TRANSPARENT = frozenset({"add-dependency", "domain", "opt-barrier"})  # They are their first operand.
_SAME = _always(Route(0, (), ()))
_RESULT = _always(Route(0, (1,), (), Extent.LEAVES))

ROUTES: dict[str, Callable[[Instruction], list[Route]]] = {
    "all-gather-done": _RESULT,
    "all-gather-start": _keeps_operands,
    "all-reduce-done": _SAME,
    "async-done": _RESULT,
    "async-start": _lists_operands,
    "async-update": _async_update,
    "bitcast": _SAME,
    "collective-permute-done": _RESULT,
    "collective-permute-start": _permute_start,
    "copy": _always(Route(0, (), (), Extent.NESTED)),
    "copy-done": _always(Route(0, (0,), ())),
    "copy-start": _always(Route(0, (), (1,))),
    "recv-done": _always(Route(0, (0,), (0,))),
    "send": _always(Route(0, (), (0,))),
    "tuple-select": _always(Route(1, (), (), Extent.NESTED), Route(2, (), (), Extent.NESTED)),
}


def holds_nothing(instruction: Instruction, index: Index) -> bool:
    """XLA gives no value to the table of a collective-permute-start's operands."""
    if index != (0,) or instruction.kind != "collective-permute-start":
        return False
    shape = shape_at(instruction, index)
    return shape is not None and shape.is_tuple

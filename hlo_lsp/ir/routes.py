"""The parts of an operand that a bitcast, a copy or an async operation has in its output.

`handoffs.py` reads these routes backward to find a value, and forward to follow one.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index, Shape


def shape_at(instruction: Instruction, index: Index) -> Shape | None:
    shape = instruction.shape
    return shape.at(index) if index and shape else shape


class Extent(Enum):
    WHOLE = auto()
    NESTED = auto()  # The outermost tuple table is made anew.
    LEAVES = auto()  # Every tuple table is made anew.


class Route(NamedTuple):
    """What is under `source` in the operand appears under `target` in the output."""

    source: Index
    target: Index
    extent: Extent = Extent.WHOLE

    def carries(self, operand: Instruction, user: Instruction, rest: Index) -> bool:
        source, target = shape_at(operand, self.source + rest), shape_at(user, self.target + rest)
        if source and target and self.extent is Extent.LEAVES:
            return not source.is_tuple and not target.is_tuple
        return bool(source and target and (self.extent is Extent.WHOLE or rest))


_RESULT = [Route((1,), (), Extent.LEAVES)]
_ELEMENTS = [Route((), (), Extent.NESTED)]
_OF_FIRST_OPERAND = {
    "all-gather-done": _RESULT,
    "all-reduce-done": [Route((), ())],
    "async-done": _RESULT,
    # An update carries the operands and the result on. Its contexts are new.
    "async-update": [Route((0,), (0,), Extent.LEAVES), Route((1,), (1,), Extent.LEAVES)],
    "bitcast": [Route((), ())],
    "collective-permute-done": _RESULT,
    "copy": _ELEMENTS,
    "copy-done": [Route((0,), ())],
    "copy-start": [Route((), (1,))],
    "recv-done": [Route((0,), (0,))],
    "send": [Route((), (0,))],
}


def _routes(user: Instruction, number: int) -> Sequence[Route]:
    """The routes of one operand. The state of an async operation holds its operands at {0}."""
    kind = user.kind
    if kind in ("all-gather-start", "collective-permute-start"):
        if len(user.operands) == 1 or permutes_in_place(user):
            return () if number else [Route((), (0,), Extent.LEAVES)]
        return [Route((), (0, number), Extent.LEAVES)]
    if kind == "async-start" or (kind == "async-update" and number):
        return [Route((), (0, number + state_offset(user)), Extent.LEAVES)]
    if kind == "tuple-select":
        return _ELEMENTS if number else ()
    return () if number else _OF_FIRST_OPERAND.get(kind, ())


def forward(user: Instruction, number: int, index: Index) -> list[Index]:
    """Where a part of an operand is in the output."""
    return [
        route.target + rest
        for route in _routes(user, number)
        if index[: len(route.source)] == route.source
        and route.carries(user.operands[number], user, rest := index[len(route.source) :])
    ]


def backward(user: Instruction, index: Index) -> list[tuple[Instruction, Index]]:
    """Which parts of which operands a part of the output may be."""
    numbers = [1, 2] if user.kind == "tuple-select" else [0]
    if len(index) > 1 and 0 < (listed := index[1] - state_offset(user)) < len(user.operands):
        numbers += [] if listed in numbers else [listed]
    return [
        (user.operands[number], route.source + rest)
        for number in (numbers if user.operands else ())
        for route in _routes(user, number)
        if index[: len(route.target)] == route.target
        and route.carries(user.operands[number], user, rest := index[len(route.target) :])
    ]


def state_offset(link: Instruction) -> int:
    """What to add to an operand's number to get its place at {0}. An update appends to the earlier ones."""
    held = shape_at(link.operands[0], (0,)) if link.kind == "async-update" else None
    return len(held.elements) - 1 if held else 0


def permutes_in_place(instruction: Instruction) -> bool:
    """Such a collective-permute takes (input, output, input offsets, output offsets)."""
    return len(instruction.operands) == 4 and instruction.attributes.get("slice_sizes", "{}") != "{}"

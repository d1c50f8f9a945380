"""The parts of an operand that a bitcast, a copy or an async operation has in its output.

`handoffs.py` reads these routes backward to find a value, and forward to follow one.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import lru_cache

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index, Shape


def shape_at(instruction: Instruction, index: Index) -> Shape | None:
    shape = instruction.shape
    return shape.at(index) if index and shape else shape


class Extent(IntEnum):
    WHOLE = auto()
    NESTED = auto()  # The outermost tuple table is made anew.
    LEAVES = auto()  # Every tuple table is made anew.


class Route(NamedTuple):
    """What is under `source` in the operand appears under `target` in the output."""

    source: Index
    target: Index
    extent: Extent = Extent.WHOLE


_RESULT = (Route((1,), (), Extent.LEAVES),)
_ELEMENTS = (Route((), (), Extent.NESTED),)
_OF_FIRST_OPERAND = {
    "all-gather-done": _RESULT,
    "all-reduce-done": (Route((), ()),),
    "async-done": _RESULT,
    # An update carries the operands and the result on. Its contexts are new.
    "async-update": (Route((0,), (0,), Extent.LEAVES), Route((1,), (1,), Extent.LEAVES)),
    "bitcast": (Route((), ()),),
    "collective-permute-done": _RESULT,
    "copy": _ELEMENTS,
    "copy-done": (Route((0,), ()),),
    "copy-start": (Route((), (1,)),),
    "recv-done": (Route((0,), (0,)),),
    "send": (Route((), (0,)),),
}


def _routes(user: Instruction, number: int) -> tuple[Route, ...]:
    """The routes of one operand. The state of an async operation holds its operands at {0}."""
    kind = user.kind
    if not number and kind in _OF_FIRST_OPERAND:
        return _OF_FIRST_OPERAND[kind]
    if kind in ("async-start", "async-update"):
        return _into((0, number + state_offset(user)))
    if kind in ("all-gather-start", "collective-permute-start"):
        if len(user.operands) == 1 or permutes_in_place(user):
            return () if number else _into((0,))
        return _into((0, number))
    return _ELEMENTS if number and kind == "tuple-select" else ()


@lru_cache(maxsize=64)
def _into(target: Index) -> tuple[Route, ...]:
    return (Route((), target, Extent.LEAVES),)


def forward(user: Instruction, number: int, index: Index) -> Sequence[Index]:
    """Where a part of an operand is in the output."""
    return _across(_routes(user, number), user.operands[number].shape, user.shape, index, False)


def backward(user: Instruction, index: Index) -> list[tuple[Instruction, Index]]:
    """Which parts of which operands a part of the output may be."""
    numbers = [1, 2] if user.kind == "tuple-select" else [0]
    if len(index) > 1 and 0 < (listed := index[1] - state_offset(user)) < len(user.operands):
        numbers += [] if listed in numbers else [listed]
    found = []
    for number in numbers if user.operands else ():
        operand = user.operands[number]
        for source in _across(_routes(user, number), user.shape, operand.shape, index, True):
            found.append((operand, source))
    return found


@lru_cache(maxsize=2048)  # A model has few different shapes.
def _across(
    routes: tuple[Route, ...], here: Shape | None, there: Shape | None, index: Index, is_backward: bool
) -> Sequence[Index]:
    """Where the routes take a part of one shape in the other."""
    found = []
    for source, target, extent in routes:
        start, end = (target, source) if is_backward else (source, target)
        rest = index[len(start) :]
        one, other = here and here.at(index), there and there.at(end + rest)
        if not (one and other and index[: len(start)] == start):
            continue
        is_table = one.is_tuple or other.is_tuple
        is_made_anew = is_table if extent is Extent.LEAVES else extent is Extent.NESTED and not rest
        if not is_made_anew:
            found.append(end + rest)
    return found


def state_offset(link: Instruction) -> int:
    """What to add to an operand's number to get its place at {0}. An update appends to the earlier ones."""
    held = shape_at(link.operands[0], (0,)) if link.kind == "async-update" else None
    return len(held.elements) - 1 if held else 0


def permutes_in_place(instruction: Instruction) -> bool:
    """Such a collective-permute takes (input, output, input offsets, output offsets)."""
    return len(instruction.operands) == 4 and instruction.attributes.get("slice_sizes", "{}") != "{}"

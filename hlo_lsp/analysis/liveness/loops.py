"""Finds the elements that a loop only passes through.

    state = (s32[], f32[4]) parameter(0)
    same = f32[4] get-tuple-element(state), index=1
    ROOT next = (s32[], f32[4]) tuple(count, same)

Reading such an element after the loop is reading its initial value.
"""

from bisect import bisect_right
from collections.abc import Iterable

from hlo_lsp.analysis.liveness.masks import full, parts, starts
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Shape


def passed_through(loops: Iterable[Instruction]) -> dict[Instruction, int]:
    """For each loop that has any, the mask of those elements, without bit 0. Inner loops come first."""
    masks: dict[Instruction, int] = {}
    of_body: dict[Computation, int] = {}
    for loop in loops:
        checkpoint()
        body, initial = loop.callees[0], loop.operands[0]
        if body not in of_body:
            of_body[body] = _passed_by(body, masks)
        mask = of_body[body]
        if initial.kind == "tuple" and loop.shape:
            for number, bits in parts(loop.shape, mask):
                if initial.operands[number].anonymous:  # A reader would have no name to read it by.
                    mask ^= bits << starts(loop.shape)[number]
        if mask:
            masks[loop] = mask
    return masks


def _passed_by(body: Computation, inner_loops: dict[Instruction, int]) -> int:
    assert body.root and body.root.shape
    shape, mask = body.root.shape, 0
    for element, bit in zip(shape.elements, starts(shape), strict=False):
        if _is_unchanged(body.root, bit, inner_loops) and _is_data(element):
            mask |= full(element) << bit
    return mask


def _is_data(shape: Shape) -> bool:
    """A token or a buffer stands for an order of events, of which the loop is one."""
    return shape.is_array or all(leaf.is_array for _, leaf in shape.leaves())


def _is_unchanged(root: Instruction, bit: int, inner_loops: dict[Instruction, int]) -> bool:
    """Follow the element back from the root, to see whether it starts at the same place in the parameter."""
    pending = [(root, bit, bit)]
    while pending:
        at, bit, goal = pending.pop()
        if at.kind == "parameter":
            if bit != goal:
                return False
        elif at.kind == "get-tuple-element" and (outer := at.operands[0].shape):
            pending.append((at.operands[0], bit + starts(outer)[at.number], goal))
        elif at.kind == "tuple" and at.shape:
            bounds = starts(at.shape)
            if bit:
                number = bisect_right(bounds, bit) - 1
                pending.append((at.operands[number], bit - bounds[number], goal))
            else:
                pending += [
                    (operand, 0, goal + start) for operand, start in zip(at.operands, bounds, strict=False)
                ]
        elif inner_loops.get(at, 0) >> bit & 1:
            pending.append((at.operands[0], bit, goal))
        else:
            return False
    return True

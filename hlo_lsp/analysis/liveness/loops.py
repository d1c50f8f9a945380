"""Finds the elements that a loop only passes through.

    state = (s32[], f32[4]) parameter(0)
    same = f32[4] get-tuple-element(state), index=1
    ROOT next = (s32[], f32[4]) tuple(count, same)

Reading such an element after the loop is reading its initial value. On its way through the body it
may pass tuples, and inner loops and calls that only pass it through as well. It may not pass a
barrier, which is there to order it, or a conditional.
"""

from collections.abc import Callable, Iterable

from hlo_lsp.analysis.liveness.masks import bit_at, full, parts, starts
from hlo_lsp.analysis.liveness.reach import DeadCodeReach
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.handoffs import BODY, TUPLES, arguments
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Index


def passed_through(
    loops: Iterable[Instruction], is_flexible: Callable[[Instruction], bool], reach: DeadCodeReach
) -> dict[Instruction, int]:
    """For each loop that has any, the mask of those elements, without bit 0. Inner loops must come first."""
    masks: dict[Instruction, int] = {}
    of_body: dict[Computation, int] = {}
    tracer = _PassThroughTracer(masks, is_flexible)
    for loop in filter(is_flexible, loops):
        if loop.shape and loop.shape.depth > 1:
            reach.tuples = True  # A nested tuple is passed only as a whole, and what is left of one may be.
        body, initial = loop.callees[BODY], loop.operands[0]
        if body not in of_body:
            of_body[body] = tracer.passed_by(body)
        mask = of_body[body]
        if initial.kind == "tuple" and loop.shape:
            for number, bits in parts(loop.shape, mask):
                if initial.operands[number].anonymous:  # A reader would have no name to read it by.
                    mask ^= bits << starts(loop.shape)[number]
        if mask:
            masks[loop] = mask
    return masks


class _PassThroughTracer:
    def __init__(self, passed: dict[Instruction, int], is_flexible: Callable[[Instruction], bool]) -> None:
        self._inner_loops = passed
        self._is_flexible = is_flexible
        self._results: dict[tuple[Computation, Index], tuple[Instruction, Index]] = {}

    def passed_by(self, body: Computation) -> int:
        assert body.root and body.root.shape
        shape, mask = body.root.shape, 0
        for number, element in enumerate(shape.elements if shape.is_tuple else ()):
            # A token or a buffer stands for an order of events, of which the loop is one.
            if self._is_unchanged(body.root, number) and all(leaf.is_array for _, leaf in element.leaves()):
                mask |= full(element) << starts(shape)[number]
        return mask

    def _is_unchanged(self, root: Instruction, number: int) -> bool:
        """Whether an element of the root comes from the same place in the parameter."""
        pending: list[tuple[Instruction, Index, Index]] = [(root, (number,), (number,))]
        while pending:
            holder, index, goal = pending.pop()
            source, index = self._behind(holder, index)
            shape = source.shape and source.shape.at(index)
            if source.kind in ("tuple", "call") and shape and shape.is_tuple:  # It may have been built again.
                pending += [(source, (*index, n), (*goal, n)) for n in range(len(shape.elements))]
            elif source.kind != "parameter" or index != goal:
                return False
        return True

    def _behind(self, holder: Instruction, index: Index) -> tuple[Instruction, Index]:
        """The earliest place in the same computation that has the value."""
        entered: list[tuple[Instruction, Index]] = []  # The calls whose callees are being searched.
        while True:
            checkpoint()
            holder, index = TUPLES.behind(holder, index)
            passed = self._inner_loops.get(holder)
            if passed and holder.shape and passed >> bit_at(holder.shape, index) & 1:
                holder = holder.operands[0]
                continue
            # A backend may replace a call that is not flexible, such as a composite, whatever its body says.
            if holder.kind == "call" and self._is_flexible(holder) and (root := holder.callees[0].root):
                if (root.computation, index) not in self._results:
                    entered.append((holder, index))
                    holder = root
                    continue
                source, inner = self._results[root.computation, index]
                if source.kind == "parameter":
                    holder, index = arguments(holder, 0)[source.number], inner
                    continue
            if not entered:
                return holder, index
            call, outer = entered.pop()
            self._results[call.callees[0], outer] = holder, index
            holder, index = call, outer

"""Finds the elements that a loop hands back unchanged, through tuples and inner loops. They need no phi."""

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.handoffs import BODY, TUPLES
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Index


class UnchangedState:
    def __init__(self) -> None:
        self._known: dict[tuple[Computation, Index], bool] = {}  # By body.

    def has(self, loop: Instruction, index: Index) -> bool:
        known = self._known.get((loop.callees[BODY], index))
        return self._search(loop, index) if known is None else known

    def _search(self, holder: Instruction, index: Index) -> bool:
        entered: list[tuple[Instruction, Index]] = []  # The loops whose bodies are being searched.
        while True:
            holder, index = TUPLES.behind(holder, index)
            if holder.kind == "while" and (root := holder.callees[BODY].root):
                checkpoint()
                known = self._known.get((root.computation, index))
                if known is None:
                    entered.append((holder, index))
                    holder = root
                    continue
                if not entered:  # Another thread was quicker.
                    return known
                if known:
                    holder = holder.operands[0]
                    continue
            loop, element = entered.pop()
            known = self._known[loop.callees[BODY], element] = holder.kind == "parameter" and index == element
            if not entered:
                return known
            holder, index = loop, element

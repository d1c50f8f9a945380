"""Spreads liveness backwards from what is demanded, until nothing more follows."""

from collections.abc import Iterable
from typing import Final

from hlo_lsp.analysis.liveness.flow import (
    ROUTING,
    STARTS,
    AfterLoop,
    Demand,
    Flow,
    Node,
    shape_of,
    whole_inputs,
    whole_signature,
)
from hlo_lsp.analysis.liveness.keep_rules import NAMES_ONE_VALUE, KeepReason
from hlo_lsp.analysis.liveness.masks import WHOLE, full, nested
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module

NOT_PLAIN: Final = ROUTING | STARTS | {UNKNOWN}
_EFFECT: Final = KeepReason.EFFECT  # Looking up a member of an enum is slow.
_STRIDE: Final = 512  # Steps between checkpoints.


class Solver:
    """With `keeps`, what the keep-rules name is live. Without, only what the result depends on is."""

    def __init__(self, module: Module, flow: Flow, keeps: bool) -> None:
        self.module = module
        self.flow = flow
        self.alive = flow.alive
        self.grown: list[Instruction] = []  # The tuples that have gained a mask, for the owner to take.
        self.called: list[Computation] = []  # Likewise, the computations.
        self.applied: set[Computation] = set()  # Their whole signatures have been demanded.
        self._keeps = keeps
        # Demands of one node are joined while they wait, so a loop takes on many elements in one step.
        self._pending: dict[Node, int] = {}
        self._plain: list[Instruction] = []  # Live, and their operands not yet visited.

    def seeds_of(self, node: Node) -> list[Demand]:
        """What is demanded of the node although nothing may read it."""
        entry = self.module.entry
        if not isinstance(node, Instruction):
            return [(node, WHOLE)] if node is entry else []
        computation = node.computation
        if computation is entry and (node is entry.root or (self._keeps and node.opcode == "parameter")):
            return [(node, WHOLE)]
        reason = self._keeps and computation in self.flow.masks and self.flow.kept.reason(node)
        return [_kept(node, reason)] if reason else []

    def run(self, demands: Iterable[Demand]) -> None:
        self._demand(demands)
        while self._pending or self._plain:
            checkpoint()
            if self._plain:
                self._flood()
            else:
                self._route()

    def _demand(self, demands: Iterable[Demand]) -> None:
        masks, pending = self.flow.masks, self._pending
        for node, bits in demands:
            if bits & ~masks.get(node, 0):
                pending[node] = pending.get(node, 0) | bits

    def _route(self) -> None:
        """Meets the demands that are waiting now."""
        flow, masks, alive = self.flow, self.flow.masks, self.alive
        waiting, self._pending = self._pending, {}
        for node, bits in paced(list(waiting.items())) if len(waiting) > _STRIDE else waiting.items():
            old = masks.get(node, 0)
            if not isinstance(node, Instruction):
                shape = shape_of(node)
            elif old:
                shape = node.shape
            elif node in alive:
                continue
            else:
                alive.add(node)
                if _is_plain(node):
                    self._plain.append(node)
                    continue
                if node.kind in NAMES_ONE_VALUE and self._take_array(node):
                    continue
                if not flow.is_flexible(node):
                    self._add_whole(node)
                    continue
                shape = node.shape
                if shape and shape.is_tuple:
                    self.grown.append(node)
            if new := bits & ~old & (full(shape) if shape and shape.is_tuple else 1):
                masks[node] = old | new
                self._demand(flow.demands(node, new))
                if not old and isinstance(node, Computation):
                    self.called.append(node)
                    if self._keeps and node in flow.kept.reasons:
                        self._keep(flow.kept.reasons[node])

    def _keep(self, reasons: dict[Instruction, KeepReason]) -> None:
        for instruction in paced(list(reasons)):
            if instruction in self.alive or not _is_plain(instruction):
                self._demand([_kept(instruction, reasons[instruction])])
            else:  # This only makes it quicker, for a file in which every line is broken.
                self.alive.add(instruction)
                self._plain.append(instruction)

    def _take_array(self, node: Instruction) -> bool:
        """A quicker way to `Flow.demands` for the usual parameter or get-tuple-element: a flexible array."""
        flow, masks, pending = self.flow, self.flow.masks, self._pending
        if (
            not node.shape
            or node.shape.is_tuple
            or node in flow.kept.rigid
            or node.computation in flow.kept.wrapped
        ):
            return False
        if node.operands:
            holder = node.operands[0]
            if not holder.shape or full(holder.shape) == WHOLE:
                return False
            target = AfterLoop(holder) if holder in flow.passed else holder
            pending[target] = pending.get(target, 0) | nested(holder.shape, node.number, 1)
        elif node.computation.callers:
            self._demand(flow.arguments_of(node, 1))
        masks[node] = 1
        return True

    def _add_whole(self, instruction: Instruction) -> None:
        self._demand(whole_inputs(instruction))
        if instruction.opcode == "parameter":
            self._demand(self.flow.arguments_of(instruction, full(instruction.shape)))

    def _flood(self) -> None:
        """Marks the operands of plain instructions live. Nearly all of a dump takes this quick path."""
        alive, masks, pending, plain = self.alive, self.flow.masks, self._pending, self._plain
        for _ in range(_STRIDE):
            if not plain:
                return
            instruction = plain.pop()
            for operand in instruction.operands:
                if operand in alive:
                    if operand in masks:
                        pending[operand] = WHOLE
                elif operand.kind in NOT_PLAIN:
                    pending[operand] = WHOLE
                else:
                    alive.add(operand)
                    plain.append(operand)
            if instruction.callees:
                for callee in instruction.callees:
                    self._apply(callee)

    def _apply(self, callee: Computation) -> None:
        """A reducer or the like is live. Dumps have thousands, nearly all with one caller."""
        root, masks = callee.root, self.flow.masks
        if (
            len(callee.callers) > 1
            or not root
            or root.kind in NOT_PLAIN
            or callee in self.flow.kept.reasons
            or callee in masks
        ):
            if callee not in self.applied:
                self.applied.add(callee)
                self._demand(whole_signature(callee))
        else:
            masks[callee] = full(root.shape)
            self.called.append(callee)
            if len(callee.instructions) == len(callee.parameters) + 1 and not root.callees:
                self.alive.update(callee.instructions)  # The root can read nothing but the parameters.
            else:
                self.alive.update((root, *callee.parameters))
                self._plain.append(root)


def _kept(instruction: Instruction, reason: KeepReason) -> Demand:
    return instruction, 1 if reason is _EFFECT else WHOLE


def _is_plain(instruction: Instruction) -> bool:
    if instruction.kind == UNKNOWN:
        return not instruction.callees and instruction.opcode != "parameter"
    return instruction.kind not in NOT_PLAIN

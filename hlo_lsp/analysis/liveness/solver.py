"""Spreads liveness backwards from what is demanded, until nothing more follows."""

from hlo_lsp.analysis.liveness.flow import (
    ROUTING,
    STARTS,
    Demand,
    Flow,
    Node,
    shape_of,
    whole_inputs,
    whole_signature,
)
from hlo_lsp.analysis.liveness.keep_rules import KeepReason
from hlo_lsp.analysis.liveness.masks import WHOLE, full
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module

NOT_PLAIN = ROUTING | STARTS | {UNKNOWN}
_STRIDE = 512  # Steps between checkpoints.


class Solver:
    """With `keeps`, what the keep-rules name is live. Without, only what the result depends on is."""

    def __init__(self, module: Module, flow: Flow, keeps: bool) -> None:
        self.module = module
        self.flow = flow
        self.alive: set[Instruction] = set()  # Those without a mask are live with all their elements.
        self.grown: list[Instruction] = []  # Those that have gained a mask, for the owner to take.
        self.applied: set[Computation] = set()  # Their whole signatures have been demanded.
        self._keeps = keeps
        self._pending: list[Demand] = []
        self._plain: list[Instruction] = []  # Live, and their operands not yet visited.

    def seeds_of(self, node: Node) -> list[Demand]:
        """What is demanded of the node although nothing may read it."""
        entry = self.module.entry
        if not isinstance(node, Instruction):
            return [(node, WHOLE)] if node is entry else []
        computation = node.computation
        if computation is entry and (node is entry.root or (self._keeps and node.opcode == "parameter")):
            return [(node, WHOLE)]
        is_kept = self._keeps and self.flow.kept.reason(node) and computation in self.flow.masks
        return [self._kept(node)] if is_kept else []

    def run(self, demands: list[Demand]) -> None:
        self._pending += demands
        while self._pending or self._plain:
            checkpoint()
            self._route()
            self._flood()

    def _route(self) -> None:
        flow, masks, pending = self.flow, self.flow.masks, self._pending
        for _ in range(_STRIDE):
            if not pending:
                return
            node, bits = pending.pop()
            old = masks.get(node, 0)
            if not bits & ~old:
                continue
            if not old and isinstance(node, Instruction):
                if node in self.alive:
                    continue
                self.alive.add(node)
                if not flow.is_flexible(node):
                    self._add_whole(node)
                    continue
                self.grown.append(node)
            new = bits & full(shape_of(node)) & ~old
            if new:
                masks[node] = old | new
                pending += flow.demands(node, new)
                if not old and isinstance(node, Computation) and self._keeps:
                    pending += [self._kept(each) for each in flow.kept.reasons.get(node, ())]

    def _kept(self, instruction: Instruction) -> Demand:
        return instruction, 1 if self.flow.kept.reason(instruction) is KeepReason.EFFECT else WHOLE

    def _add_whole(self, instruction: Instruction) -> None:
        if instruction.kind not in NOT_PLAIN:
            self._plain.append(instruction)
            return
        self._pending += whole_inputs(instruction)
        if instruction.opcode == "parameter":
            self.flow.rigid_parameters.add(instruction)
            self._pending += self.flow.arguments_of(instruction, full(instruction.shape))

    def _flood(self) -> None:
        """Marks the operands of plain instructions live. Nearly all of a dump takes this quick path."""
        alive, masks, pending, plain = self.alive, self.flow.masks, self._pending, self._plain
        for _ in range(_STRIDE):
            if not plain:
                return
            instruction = plain.pop()
            for operand in instruction.operands:
                if operand not in alive or operand in masks:
                    if operand.kind in NOT_PLAIN:
                        pending.append((operand, WHOLE))
                    else:
                        alive.add(operand)
                        plain.append(operand)
            if instruction.callees:
                for callee in instruction.callees:
                    self._apply(callee)

    def _apply(self, callee: Computation) -> None:
        """A reducer or the like is live. Dumps have thousands, nearly all with one caller."""
        root = callee.root
        if (
            len(callee.callers) > 1
            or not root
            or root.kind in NOT_PLAIN
            or callee in self.flow.kept.reasons
            or callee in self.flow.masks
        ):
            if callee not in self.applied:
                self.applied.add(callee)
                self._pending += whole_signature(callee)
        else:
            self.flow.masks[callee] = full(root.shape)
            self.alive.update(callee.parameters)
            self.flow.rigid_parameters.update(callee.parameters)
            self.alive.add(root)
            self._plain.append(root)

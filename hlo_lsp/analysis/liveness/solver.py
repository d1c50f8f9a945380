"""Spreads liveness backwards from what is demanded, until nothing more follows.

This is a worklist over the rules in `flow.py`, which also explains the terms. Nearly all instructions of a
dump are *plain*: they compute something, so they are live as a whole and need all their operands. They are
spared the masks and the rules, and so there are two lists:

1. `_flood` takes live plain instructions, and marks their operands. It hands any other operand to step 2.
2. `_route` takes demands. It adds their bits to the node's mask, and asks `Flow` what the new bits demand in
   turn. It hands a plain instruction to step 1.

Masks only grow, so this ends, and the order of the steps does not change the result.
"""

from collections.abc import Iterable, Set
from itertools import filterfalse
from operator import attrgetter

from hlo_lsp.analysis.liveness.flow import (
    ROUTING,
    STARTS,
    AfterLoop,
    Demand,
    Flow,
    Node,
    shape_of,
    whole_neighbours,
    whole_signature,
)
from hlo_lsp.analysis.liveness.keep_rules import NAMES_ONE_VALUE, KeepReason
from hlo_lsp.analysis.liveness.masks import WHOLE, full, nested
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.syntax.shape import Index

NOT_PLAIN = ROUTING | STARTS | {UNKNOWN}
_EFFECT = KeepReason.EFFECT  # Looking up a member of an enum is slow.
POSITION_ORDER = attrgetter("computation.position", "position")
_STRIDE = 512  # Steps between checkpoints.
_MOST_SEARCHED = 5000
_PACKING = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER)


class Solver:
    """With `keeps`, what the keep-rules name is live. Without, only what the result depends on is."""

    def __init__(self, module: Module, flow: Flow, keeps: bool) -> None:
        self.module = module
        self.flow = flow
        self.alive = flow.alive
        # The tuples and the computations that have become live since the caller last emptied these lists.
        self.grown: list[Instruction] = []
        self.called: list[Computation] = []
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
        if not self._keeps or computation not in self.flow.masks:
            return []
        reason = self.flow.kept.reason(node)
        return [_kept(node, reason)] if reason else []

    def run(self, demands: Iterable[Demand]) -> None:
        self._demand(demands)
        while self._pending or self._plain:
            checkpoint()
            if self._plain:
                self._flood()
            else:
                self._route()

    def keep_whole(self, instructions: Set[Instruction]) -> None:
        """They may be thousands, of which few are not wholly live already."""
        lacking = (instructions - self.alive) | (instructions & self.flow.masks.keys())
        self.run((each, WHOLE) for each in lacking)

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
            elif node in alive:  # It has no mask, so all of it is live already.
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
                elif node.kind == "fusion" and self._take_body(node.callees[0]):
                    masks[node] = 1
                    self._demand([(operand, 1) for operand in node.operands if operand not in alive])
                    continue
            possible = full(shape) if shape and shape.is_tuple else 1
            new = bits & possible & ~old
            if new:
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

    def _take_body(self, body: Computation) -> bool:
        """A quicker way for the usual fused or async body: it makes one array from others, and reads all."""
        masks, kept = self.flow.masks, self.flow.kept
        if len(body.callers) > 1 or body in masks or body in kept.reasons:
            return False
        callees: list[Computation] = []
        for each in paced(body.instructions):
            if each.kind == "parameter" and each.users and each.shape and each.shape.is_array:
                continue
            if each.kind in NOT_PLAIN or not (each.users or each is body.root):
                return False
            if each.callees:
                callees += each.callees
        self.alive.update(body.instructions)
        masks[body] = full(shape_of(body))
        if body not in kept.wrapped:
            masks.update(dict.fromkeys(body.parameters, 1))
        self.called.append(body)
        for callee in callees:
            self._apply(callee)
        return True

    def _add_whole(self, instruction: Instruction) -> None:
        self._demand(whole_neighbours(instruction))
        for callee in instruction.callees:
            if not self._take_body(callee):
                self._demand(whole_signature(callee))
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
        """Makes a reducer or the like live. Dumps have thousands, so the usual one skips the rules."""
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


def in_position_order(instructions: Iterable[Instruction]) -> list[Instruction]:
    return sorted(instructions, key=POSITION_ORDER)


def _kept(instruction: Instruction, reason: KeepReason) -> Demand:
    """A side effect needs the instruction to run, but none of its elements."""
    return instruction, 1 if reason is _EFFECT else WHOLE


def _is_plain(instruction: Instruction) -> bool:
    if instruction.kind == UNKNOWN:
        return not instruction.callees and instruction.opcode != "parameter"
    return instruction.kind not in NOT_PLAIN


def plainly_feeds_result(instruction: Instruction) -> bool:
    """A quick proof that the result depends on the instruction, which spares a second run of the solver.

    It looks for a way to the entry's root through arithmetic, tuples and barriers, latest users first.
    """
    entry = instruction.computation.module.entry
    if not entry or instruction.computation is not entry or instruction.kind == "while":
        return False
    pending: list[tuple[Instruction, Index]] = [(instruction, ())]
    seen = set(pending)
    while pending and len(seen) < _MOST_SEARCHED:
        holder, index = pending.pop()
        if holder is entry.root:
            return True
        for user in holder.users:
            onward: list[tuple[Instruction, Index]]
            if user.kind == "get-tuple-element" and not index:
                onward = [(user, index)]
            elif user.kind in _PACKING.opcodes:
                targets = _PACKING.targets(user, user.operands.index(holder), index)
                onward = [(each.instruction, each.path) for each in targets]
            else:
                onward = [] if user.kind in NOT_PLAIN else [(user, ())]
            pending += filterfalse(seen.__contains__, onward)
            seen.update(onward)
    return False

"""Which instructions, computations and tuple elements a module depends on.

Liveness spreads backwards from the entry's result and from side effects, one element at a time and
across calls. It starts from nothing, so loop elements that only feed each other are dead. A callee
has one shape for all of its callers, so what any of them reads is live for all.
"""

from collections.abc import Container, Sequence
from itertools import filterfalse

from hlo_lsp.analysis.liveness.broken_text import named_in_unknown_attributes, possibly_used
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
from hlo_lsp.analysis.liveness.kept_instructions import KeptInstructions
from hlo_lsp.analysis.liveness.masks import WHOLE, bit_at, full
from hlo_lsp.analysis.liveness.widening import Widening
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.syntax.shape import Index

_NOT_PLAIN = ROUTING | STARTS | {UNKNOWN}
_STRIDE = 512  # Steps between checkpoints.


def liveness_of(module: Module) -> "HloLivenessAnalysis":
    return module.derived(HloLivenessAnalysis)


class HloLivenessAnalysis:
    """Whatever has a name in `spared` counts as live."""

    def __init__(self, module: Module, spared: Container[str] | None = None) -> None:
        self.module = module
        self.kept = KeptInstructions(module)
        instructions, computations = possibly_used(module, self.kept.broken)
        for instruction in instructions:
            self.kept.add(instruction, KeepReason.BROKEN)
        named, applied = named_in_unknown_attributes(self.kept.newer)
        for instruction in named:
            self.kept.add(instruction, KeepReason.NAMED)
        if spared:
            computations += self._spare(spared)
        self.flow = Flow(self.kept)
        self.masks = self.flow.masks
        self.alive: set[Instruction] = set()
        self.unread_inputs: list[Instruction] = []  # Entry parameters, which stay regardless.
        self._for_result: set[Node] | None = None  # What the result depends on; None if nothing else is live.
        self._solve(computations, applied)
        self.partial = self._partial()  # The live instructions that have a dead element.
        if self.partial:
            Widening(self.flow, self.alive).run(self.partial)
            self.partial = self._partial()
        self.dead_computations = list(filterfalse(self.masks.__contains__, module.computations))
        self.dead = self._dead()  # In live computations; their parameters too.

    def mask(self, instruction: Instruction) -> int:
        """The elements that stay; 0 if it is dead."""
        return self.masks.get(instruction) or (full(instruction.shape) if instruction in self.alive else 0)

    def is_live(self, instruction: Instruction, index: Index = ()) -> bool:
        if instruction not in self.masks or instruction.shape is None:
            return instruction in self.alive
        return bool(self.masks[instruction] >> bit_at(instruction.shape, index) & 1)

    def is_only_kept(self, instruction: Instruction) -> bool:
        """Whether it is live only for a side effect, a control edge or the like, and not for the result."""
        return (
            self._for_result is not None and instruction in self.alive and instruction not in self._for_result
        )

    def passes_through(self, loop: Instruction, index: Index) -> bool:
        return bool(loop.shape and self.flow.passed.get(loop, 0) >> bit_at(loop.shape, index) & 1)

    def _spare(self, names: Container[str]) -> list[Computation]:
        """Keep the named instructions, and return the computations that are named or hold one."""
        computations = []
        for computation in paced(self.module.computations):
            named = [each for each in computation.instructions if each.name in names and not each.anonymous]
            for instruction in named:
                self.kept.add(instruction, KeepReason.SPARED)
            if named or computation.name in names:
                computations.append(computation)
        return computations

    def _solve(self, kept: Sequence[Computation], applied: Sequence[Computation]) -> None:
        """The computations in both lists stay. The `applied` ones also keep their signatures."""
        solver = _Solver(self.flow, self.alive)
        entry = self.module.entry
        if entry and entry.root:
            solver.spread([(entry, WHOLE), (entry.root, WHOLE)])
            if solver.kept:
                self._for_result = {*self.alive, *self.masks}
            solver.run([])
        for computation in applied:
            solver.run(whole_signature(computation))
        for computation in sorted(kept, key=lambda each: -each.position):
            if computation not in self.masks:
                solver.run(whole_signature(computation))
        if entry:
            self.unread_inputs = [p for p in entry.parameters if p not in self.alive and p not in self.masks]
            solver.run(whole_signature(entry))
        self.alive.update([node for node in self.masks if isinstance(node, Instruction)])

    def _partial(self) -> list[Instruction]:
        flexible = (node for node in self.masks if isinstance(node, Instruction))
        found = [each for each in flexible if self.masks[each] != full(each.shape)]
        return sorted(found, key=lambda each: (each.computation.position, each.position))

    def _dead(self) -> list[Instruction]:
        alive, masks = self.alive, self.masks
        return [
            instruction
            for computation in paced(self.module.computations)
            if not alive.issuperset(computation.instructions) and computation in masks
            for instruction in computation.instructions
            if instruction not in alive
        ]


class _Solver:
    def __init__(self, flow: Flow, whole: set[Instruction]) -> None:
        self._flow = flow
        self._whole = whole  # Live with all their elements.
        self.kept: list[Demand] = []  # In the computations found live so far.
        self._applied: set[Computation] = set()
        self._pending: list[Demand] = []
        self._plain: list[Instruction] = []  # Live, and their operands not yet visited.

    def run(self, demands: list[Demand]) -> None:
        self.spread(demands)
        while self.kept:
            demands, self.kept = self.kept, []
            self.spread(demands)

    def spread(self, demands: list[Demand]) -> None:
        """Like `run`, but it only collects the kept instructions that it meets, and does not follow them."""
        self._pending += demands
        while self._pending or self._plain:
            checkpoint()
            self._route()
            self._flood()

    def _route(self) -> None:
        flow, masks, pending = self._flow, self._flow.masks, self._pending
        for _ in range(_STRIDE):
            if not pending:
                return
            node, bits = pending.pop()
            old = masks.get(node, 0)
            if not bits & ~old:
                continue
            if not old and isinstance(node, Instruction) and not flow.is_flexible(node):
                self._add_whole(node)
            elif new := bits & full(shape_of(node)) & ~old:
                masks[node] = old | new
                pending += flow.demands(node, new)
                if not old and isinstance(node, Computation):
                    reasons = flow.kept.reasons.get(node, {}).items()
                    self.kept += [
                        (each, 1 if reason is KeepReason.EFFECT else WHOLE) for each, reason in reasons
                    ]

    def _add_whole(self, instruction: Instruction) -> None:
        if instruction in self._whole:
            return
        self._whole.add(instruction)
        if instruction.kind not in _NOT_PLAIN:
            self._plain.append(instruction)
            return
        self._pending += whole_inputs(instruction)
        if instruction.opcode == "parameter":
            self._flow.rigid_parameters.add(instruction)
            self._pending += self._flow.arguments_of(instruction, full(instruction.shape))

    def _flood(self) -> None:
        """Marks the operands of plain instructions live. Nearly all of a dump takes this quick path."""
        whole, pending, plain = self._whole, self._pending, self._plain
        for _ in range(_STRIDE):
            if not plain:
                return
            instruction = plain.pop()
            for operand in instruction.operands:
                if operand not in whole:
                    if operand.kind in _NOT_PLAIN:
                        pending.append((operand, WHOLE))
                    else:
                        whole.add(operand)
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
            or root.kind in _NOT_PLAIN
            or callee in self._flow.kept.reasons
        ):
            if callee not in self._applied:
                self._applied.add(callee)
                self._pending += whole_signature(callee)
        else:
            self._flow.masks[callee] = full(root.shape)
            self._whole.update(callee.parameters)
            self._whole.add(root)
            self._plain.append(root)

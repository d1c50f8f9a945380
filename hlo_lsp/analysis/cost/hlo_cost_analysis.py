"""What one run of an instruction costs: as XLA's HloCostAnalysis has it, and with its mistakes mended."""

from collections.abc import Sequence
from itertools import compress
from operator import not_

from hlo_lsp.analysis.cost.corrections import CORRECTIONS
from hlo_lsp.analysis.cost.custom_calls import custom_call_cost, is_marker
from hlo_lsp.analysis.cost.figures import FREE, MOST, Cost, accessed, summed
from hlo_lsp.analysis.cost.fusions import touched_bytes
from hlo_lsp.analysis.cost.rules import RULES
from hlo_lsp.analysis.likeness import Likeness
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

_CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)


class HloCostAnalysis:
    """XLA's figures. It works only on what is asked, and on its callees. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._likeness = module.derived(Likeness)
        # These hold only the first of each like.
        self._instructions: dict[Instruction, Cost | None] = {}
        self._computations: dict[Computation, Cost] = {}
        self._incomplete: set[Computation] = set()

    def of(self, instruction: Instruction) -> Cost | None:
        """None for an instruction with an error, and for most custom calls."""
        first = self._likeness.first(instruction)
        if first not in self._instructions:
            self._instructions[first] = self._by_rule(first)
        return self._instructions[first]

    def of_each(self, instructions: Sequence[Instruction]) -> list[Cost | None]:
        return [self.of(each) for each in paced(instructions)]

    def of_computation(self, computation: Computation) -> Cost:
        likeness = self._likeness
        pending = [computation := likeness.first_computation(computation)]
        while pending:
            last = pending.pop()
            if last in self._computations:
                continue
            callees = [
                likeness.first_computation(callee)
                for each in paced(last.instructions)
                for callee in each.callees
            ]
            if missing := [callee for callee in callees if callee not in self._computations]:
                pending += [last, *missing]
                continue
            uncosted = self._uncosted(last.instructions)
            if not (self._incomplete.isdisjoint(callees) and all(map(is_marker, uncosted))):
                self._incomplete.add(last)
            self._computations[last] = summed(filter(None, self.of_each(last.instructions)))
        return self._computations[computation]

    def is_unknown(self, instruction: Instruction) -> bool:
        """Whether XLA's cost for it is unknown, or that of something fused into it."""
        if self._uncosted([instruction]):
            return True
        callees = map(self._likeness.first_computation, instruction.callees)
        return not has_own_steps(instruction) and not self._incomplete.isdisjoint(callees)

    def unknown_among(self, instructions: Sequence[Instruction]) -> list[Instruction]:
        instructions = [each for each in instructions if not (each.callees and has_own_steps(each))]
        firsts = [self._likeness.first(each) for each in paced(instructions)]
        unknown = set(filter(self.is_unknown, paced(list(dict.fromkeys(firsts)))))
        return list(compress(instructions, map(unknown.__contains__, firsts)))

    def _uncosted(self, instructions: Sequence[Instruction]) -> list[Instruction]:
        """Those for which XLA has no cost."""
        return list(compress(instructions, map(not_, self.of_each(instructions))))

    def _by_rule(self, instruction: Instruction) -> Cost | None:
        if instruction.kind not in RULES:
            return None
        cost = self._cost(instruction, list(map(self.of_computation, instruction.callees)))
        return cost.times(1) if cost and max(cost) > MOST else cost  # `times` stops at the limit.

    def _cost(self, instruction: Instruction, callees: list[Cost]) -> Cost | None:
        if instruction.kind == "fusion":
            fused = instruction.callees[0].instructions
            if instruction.attributes.get("kind") == "kCustom":
                for each in fused:
                    if each.kind in ("gather", "scatter"):
                        return self.of(each)
            # XLA adds in the -1 by which it marks a custom call's cost as unknown.
            marks = sum(each.kind == "custom-call" and self.of(each) is None for each in fused)
            callees = [summed([callees[0], FREE._replace(flops=-marks)])]
        return RULES[instruction.kind](instruction, callees)


class TrueCosts(HloCostAnalysis):
    """The same, with the true figure wherever XLA's is plainly wrong. Use through `Module.derived`."""

    def _uncosted(self, instructions: Sequence[Instruction]) -> list[Instruction]:
        """Ours has a cost wherever XLA's does, and also for kernels that XLA knows nothing of."""
        costs = zip(instructions, self.of_each(instructions), strict=True)
        return [
            each
            for each, cost in costs
            if not cost or (each.kind == "custom-call" and not custom_call_cost(each))
        ]

    def _cost(self, instruction: Instruction, callees: list[Cost]) -> Cost | None:
        if instruction.kind == "fusion":
            # XLA also drops all the arithmetic of a custom fusion that has a gather or a scatter.
            return callees[0]._replace(bytes=touched_bytes(instruction.callees[0]))
        cost, correct = RULES[instruction.kind](instruction, callees), CORRECTIONS.get(instruction.kind)
        if cost is None and instruction.kind == "custom-call" and not is_marker(instruction):
            return Cost(bytes=accessed(instruction))  # Any kernel reads its operands and writes its result.
        return correct(instruction, callees, cost) if cost and correct else cost


def has_own_steps(instruction: Instruction) -> bool:
    """Whether its cost is only a sum of listed steps. A shorthand such as `fusion-start` is one step."""
    return instruction.kind in _CONTROL_FLOW and (
        not instruction.wrapped or instruction.wrapped in _CONTROL_FLOW
    )

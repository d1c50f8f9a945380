"""What one run of an instruction costs: as XLA's HloCostAnalysis has it, and with its mistakes mended."""

from hlo_lsp.analysis.cost.corrections import CORRECTIONS
from hlo_lsp.analysis.cost.custom_calls import is_marker
from hlo_lsp.analysis.cost.figures import FREE, Cost, accessed, summed
from hlo_lsp.analysis.cost.fusions import touched_bytes
from hlo_lsp.analysis.cost.rules import RULES
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

_CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)


class HloCostAnalysis:
    """XLA's figures. It works only on what is asked, and on its callees. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._instructions: dict[Instruction, Cost | None] = {}
        self._alike: dict[object, Cost | None] = {}
        self._computations: dict[Computation, Cost] = {}
        self._incomplete: set[Computation] = set()

    def of(self, instruction: Instruction) -> Cost | None:
        """None for an instruction with an error, and for most custom calls."""
        if instruction not in self._instructions:
            self._instructions[instruction] = self._by_rule(instruction)
        return self._instructions[instruction]

    def of_computation(self, computation: Computation) -> Cost:
        pending = [computation]
        while pending:
            last = pending.pop()
            if last in self._computations:
                continue
            callees = (callee for each in paced(last.instructions) for callee in each.callees)
            if missing := [callee for callee in callees if callee not in self._computations]:
                pending += [last, *missing]
                continue
            costs = [self.of(each) for each in paced(last.instructions)]
            pairs = zip(last.instructions, costs, strict=True)
            if any(
                self._calls_unknown(each) if cost else not is_marker(each)
                for each, cost in pairs
                if each.callees or not cost
            ):
                self._incomplete.add(last)
            self._computations[last] = summed(filter(None, costs))
        return self._computations[computation]

    def is_unknown(self, instruction: Instruction) -> bool:
        """Whether its cost is unknown, or that of something fused into it."""
        if self.of(instruction) is None:
            return True
        return not has_own_steps(instruction) and self._calls_unknown(instruction)

    def _calls_unknown(self, instruction: Instruction) -> bool:
        return not self._incomplete.isdisjoint(instruction.callees)

    def _by_rule(self, instruction: Instruction) -> Cost | None:
        if instruction.kind not in RULES:
            return None
        if instruction.callees:
            return self._cost(instruction, [self.of_computation(callee) for callee in instruction.callees])
        # A model repeats each layer, and shapes and attributes are interned.
        operands = [operand.shape for operand in instruction.operands]
        key = instruction.kind, id(instruction.attributes), instruction.shape, *operands
        if key not in self._alike:
            self._alike[key] = self._cost(instruction, [])
        return self._alike[key]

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

    def is_unknown(self, instruction: Instruction) -> bool:
        return instruction.computation.module.derived(HloCostAnalysis).is_unknown(instruction)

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

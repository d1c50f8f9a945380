"""Finds the instructions and computations that differ only in names, metadata and constants' values.

A model repeats each layer, so what depends on operations and shapes alone is worked out for the first of
its like, and is remembered for the others.
"""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Instruction, Module


class Likeness:
    """Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._firsts: dict[Instruction, Instruction] = {}
        self._instructions: dict[object, Instruction] = {}
        self._computations: dict[object, Computation] = {}
        self._first_computations: dict[Computation, Computation] = {}

    def first(self, instruction: Instruction) -> Instruction:
        """The first that was seen with its operation, its operands' shapes, and callees like its own."""
        if known := self._firsts.get(instruction):
            return known
        # Which element or which parameter it is changes no cost.
        pattern = instruction.attributes.pattern if instruction.number < 0 else ""
        key: list[object] = [instruction.kind, instruction.wrapped, instruction.shape, pattern]
        for operand in instruction.operands:
            key.append(operand.shape)
        for callee in instruction.callees:
            key.append(self.first_computation(callee))
        found = self._firsts[instruction] = self._instructions.setdefault(tuple(key), instruction)
        return found

    def first_computation(self, computation: Computation) -> Computation:
        """The first that was seen with the same graph, in the same order."""
        firsts = self._first_computations
        pending = [] if computation in firsts else [computation]
        while pending:
            last = pending.pop()
            if last in firsts:
                continue
            key: list[object] = [last.root.position if last.root else -1]
            waiting: list[Computation] = []
            for each in paced(last.instructions):
                key += (each.kind, each.wrapped, each.shape, each.number, each.attributes.pattern)
                for operand in each.operands:
                    key.append(operand.position)
                for callee in each.callees:
                    key.append(firsts.get(callee))
                    if callee not in firsts:
                        waiting.append(callee)
            if waiting:
                pending += [last, *waiting]
            else:
                firsts[last] = self._computations.setdefault(tuple(key), last)
        return firsts[computation]

"""Hashes of the graph around each instruction. They guide the matching, and no name goes into them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from hlo_lsp.analysis.matching.labels import Ignored, Label, Labels
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction, Module


class Body:
    """One computation's labels and hashes. Each list goes by an instruction's position."""

    def __init__(self, computation: Computation, labels: list[Label], bodies: Mapping[Computation, "Body"]):
        self.instructions = instructions = computation.instructions
        self.labels = labels
        self.own = own = [label.loose for label in labels]  # With what it calls.
        self.exact_own = exact = [label.exact for label in labels]
        self.callers = [each for each in instructions if each.callees]
        for each in self.callers:
            callees, at = [bodies[callee] for callee in called(each) if callee in bodies], each.position
            own[at] = hash((own[at], *[callee.loose for callee in callees]))
            exact[at] = hash((exact[at], *[callee.exact for callee in callees]))
        self.inputs = downward(instructions, own)  # With all that it is computed from.
        root = self.inputs[computation.root.position] if computation.root else 0
        self.loose: int = hash((root, sum(self.inputs)))
        self.exact: int = hash((self.loose, sum(exact)))

    @cached_property
    def outputs(self) -> list[int]:
        """With all that is computed from it."""
        return upward(self.instructions, self.own)

    @cached_property
    def nearby(self) -> list[int]:
        """The opcodes of its operands and users."""
        return [
            hash((*[operand.opcode for operand in each.operands], sum([hash(u.opcode) for u in each.users])))
            for each in paced(self.instructions)
        ]

    def skeleton(self) -> list[int]:
        """Like `inputs`, but blind to shapes and attributes."""
        own = [hash((each.opcode, each.number, len(each.users))) for each in self.instructions]
        return downward(self.instructions, own)

    def wiring(self) -> list[int]:
        return [operand.position for each in self.instructions for operand in each.operands]


class Fingerprints:
    """Of a whole module."""

    def __init__(self, module: Module, ignored: Ignored = frozenset()) -> None:
        self.module, self.ignored = module, ignored
        self.bodies: dict[Computation, Body] = {}
        labels = Labels(ignored)
        for computation in paced(module.computations):
            self.bodies[computation] = Body(computation, labels.of(computation.instructions), self.bodies)
        self.census = Counter(body.exact for body in self.bodies.values())

    def label(self, instruction: Instruction) -> Label:
        return self.bodies[instruction.computation].labels[instruction.position]


def downward(instructions: Sequence[Instruction], own: list[int]) -> list[int]:
    """Folds the hashes of each instruction's operands into its own."""
    hashes: list[int] = []
    for each, value in zip(paced(instructions), own, strict=True):
        for operand in each.operands:
            value = hash((value, hashes[operand.position]))
        if each.control_predecessors:
            value = hash((value, sum(hashes[other.position] for other in each.control_predecessors)))
        hashes.append(value)
    return hashes


def upward(instructions: Sequence[Instruction], own: list[int]) -> list[int]:
    """Folds the hashes of each instruction's users into its own, in any order."""
    hashes = [0] * len(own)
    for each in paced(instructions[::-1]):
        at = each.position
        value = edge = hashes[at] = hash((own[at], hashes[at]))
        for operand in each.operands:
            edge = hash((edge, 0))  # It differs with the operand's number.
            hashes[operand.position] += edge
        for other in each.control_predecessors:
            hashes[other.position] += value
    return hashes

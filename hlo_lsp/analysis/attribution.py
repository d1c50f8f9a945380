"""The Python line behind an instruction, even one that XLA added without metadata."""

from typing import NamedTuple

from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.source_map import StackFrame, has_frames, op_name, user_frame

_MOST_NEIGHBOURS = 24


class Origin(NamedTuple):
    op_name: str
    frame: StackFrame | None
    lender: Instruction | None = None  # The neighbour whose line this is.


class Attribution:
    """Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._entry = module.entry
        self._by_metadata = {"": Origin("", None)}
        self._by_fusion: dict[Instruction, Origin] = {}
        self._has_frames = has_frames(module)

    def of(self, instruction: Instruction) -> Origin:
        """An argument of the program has a name but no line, and borrows none."""
        own = self._own(instruction)
        is_argument = instruction.opcode == "parameter" and instruction.computation is self._entry
        if own.frame or not self._has_frames or is_argument:
            return own
        near = [instruction]
        for other in near:
            if (found := self._own(other)).frame:
                return Origin(own.op_name or found.op_name, found.frame, other)
            if len(near) < _MOST_NEIGHBOURS:
                near += [n for n in _neighbours(other) if n not in near and n.opcode != "constant"]
        return own

    def _own(self, instruction: Instruction) -> Origin:
        """A fusion without a line takes that of the last fused instruction that has one."""
        written = self._written(instruction)
        if written.frame or instruction.kind != "fusion" or not self._has_frames:
            return written
        if instruction not in self._by_fusion:
            fused = map(self._written, reversed(instruction.callees[0].instructions))
            self._by_fusion[instruction] = next((origin for origin in fused if origin.frame), written)
        return self._by_fusion[instruction]

    def _written(self, instruction: Instruction) -> Origin:
        if instruction.metadata not in self._by_metadata:
            self._by_metadata[instruction.metadata] = Origin(op_name(instruction), user_frame(instruction))
        return self._by_metadata[instruction.metadata]


def _neighbours(instruction: Instruction) -> list[Instruction]:
    """Users first: XLA adds an instruction for the sake of what reads it."""
    computation = instruction.computation
    at_edge = instruction.opcode == "parameter" or instruction is computation.root
    callers = computation.callers[:1] if at_edge else []
    return [*instruction.users[:_MOST_NEIGHBOURS], *instruction.operands[:_MOST_NEIGHBOURS], *callers]

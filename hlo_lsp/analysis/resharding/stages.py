"""The earlier stages of a compiled module.

XLA wrote them, and verifying them would cost more than all else here. So this package goes by `opcode`,
not by `kind`, and gives up where a stage turns out to be damaged.
"""

from typing import Protocol

from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.shape import TOKEN, Shape


class Stages(Protocol):
    def first_stage(self) -> Module | None: ...
    def stating_stage(self) -> Module | None: ...
    def partitioned_stage(self) -> Module | None: ...


def stage_shape(instruction: Instruction) -> Shape:
    """The shorthand `t#1` has a shape only once it is verified."""
    index = []
    while instruction.shape is None and instruction.opcode == "get-tuple-element":
        index.append(instruction.number)
        instruction = instruction.operands[0]
    shape = instruction.shape
    return (shape.at(tuple(index[::-1])) if shape and index else shape) or TOKEN

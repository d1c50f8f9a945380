"""Writes out the shapes that XLA would infer."""

from collections.abc import Iterable

from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.editor import Editor


def has_inferred_shape(instruction: Instruction) -> bool:
    return instruction.declared is None and instruction.shape is not None and not instruction.anonymous


def write_shapes(editor: Editor, instructions: Iterable[Instruction]) -> None:
    for instruction in instructions:
        opcode = instruction.parts.opcode
        editor.replace(opcode._replace(end=opcode.start), f"{instruction.shape} ")

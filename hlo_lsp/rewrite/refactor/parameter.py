"""Replaces an instruction with a new last parameter. What only it read is left for the dead-code fixes."""

from hlo_lsp.analysis.liveness.protection import protecting_attribute
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.refactor.entry import add_parameter
from hlo_lsp.rewrite.refactor.root import are_plain_values
from hlo_lsp.verify.rules.operation import own_shape

_KEPT = ("sharding", "metadata")


def can_replace_with_parameter(instruction: Instruction) -> bool:
    """A caller would have no argument to pass, and a start must keep its done."""
    nested = [instruction]
    for each in nested:
        nested += [operand for operand in each.operands if operand.anonymous]
    if instruction.computation.callers or any(each.opcode == "parameter" for each in nested):
        return False
    if any(map(protecting_attribute, nested)):
        return False
    return are_plain_values([instruction, *(operand for each in nested for operand in each.operands)])


def replace_with_parameter(editor: Editor, instruction: Instruction) -> None:
    home, parts, shape = instruction.computation, instruction.parts, own_shape(instruction)
    kept = [f", {name.text}={value.text}" for name, value in parts.attributes if name.text in _KEPT]
    text = f"{'' if parts.shape else f'{shape} '}parameter({len(home.parameters)}){''.join(kept)}"
    editor.replace(parts.opcode._replace(end=parts.whole.end), text)
    add_parameter(editor, home, instruction.name, shape)

"""Gives an operand a text that other statements can repeat."""

from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.converts import fresh_name
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.parts import with_percent


def named_operands(editor: Editor, user: Instruction) -> tuple[list[str], list[str]]:
    """Each operand's name, and the statements that give nested instructions one. `t#1` serves as it is."""
    names, statements = [], []
    for operand, place in zip(user.operands, user.parts.operands, strict=True):
        if not operand.anonymous or operand.opcode == "get-tuple-element":
            names.append(with_percent(place.name).text)
        else:
            names.append(fresh_name(editor, user, operand.opcode + ".operand"))
            statements.append(f"{names[-1]} = {place.whole.text}")
    return names, statements

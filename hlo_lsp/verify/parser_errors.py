"""Tells what XLA's parser refuses from what only its verifier does.

The few checks that its parser makes for one opcode alone, as of an async chain, count as the verifier's.
"""

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.verify.attributes import check_attributes
from hlo_lsp.verify.header import check_header_alone

_OF_THE_PARSER = ("syntax", "undefined-name", "duplicate-name", "legacy-syntax")


def stops_parser(module: Module, found: Diagnostic) -> bool:
    anchor = found.anchor
    if found.code in _OF_THE_PARSER or found in module.errors:
        return True
    if not isinstance(anchor, Instruction):
        # The parser compares a signature with its root, but only reads the header.
        header = module.header
        return not header or anchor is not header or found in check_header_alone(header, module.is_dump)
    if not anchor.declared or anchor.errors or anchor.opcode not in OPCODES:
        return True  # Without a shape, the parser must infer one.
    if found.code == "invalid-structure" and anchor in anchor.computation.roots[1:]:
        return True
    if anchor.opcode == "parameter" and found.code == "invalid-structure":
        return found.span == anchor.parts.arguments  # Its number.
    has_wrong_count = OPCODES[anchor.opcode].arity not in (None, len(anchor.operands))
    written = (each.shape for each in anchor.parts.operands if each.shape)
    is_typed_operand = bool(found.replacements) and any(
        shape.start <= found.span.start < shape.end for shape in written
    )
    is_of_attribute = any(each.span == found.span for each in check_attributes(anchor))
    return has_wrong_count or is_typed_operand or is_of_attribute

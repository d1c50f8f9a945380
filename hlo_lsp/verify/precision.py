"""`mixed-precision`: floating-point types that differ where only some backends let them."""

from typing import NamedTuple

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.ir.element_types import (
    FLOATS,
)
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.compatibility import difference, widest
from hlo_lsp.verify.findings import Proposal, callee_name, defined, finding, quoted
from hlo_lsp.verify.rules.operation import Operation

EXACT = opcodes_with(Trait.EXACT_PRECISION) | opcodes_with(Trait.IGNORES_SHAPE)
_SAME_OPERANDS = opcodes_with(Trait.SAME_PRECISION)
_APPLY_TO_OPERANDS = opcodes_with(Trait.APPLIES_TO_ELEMENTS)
_ONLY_SOME = "only some backends accept mixed precision"


class Conversions(NamedTuple):
    """The subject of a warning that converts would settle."""

    instruction: Instruction
    operand_types: dict[int, str]  # By operand number; empty if only the result differs.


def check_precision(op: Operation, inferred: Shape) -> list[Diagnostic]:
    if op.opcode in _APPLY_TO_OPERANDS:
        warning = _against_parameters(op)
    elif op.opcode in _SAME_OPERANDS or (op.opcode == "scatter" and len(op.shapes) == 3):
        warning = _among_operands(op, inferred)
    else:
        warning = None
    warning = warning or _against_result(op, inferred)
    return [warning] if warning else []


def _among_operands(op: Operation, inferred: Shape) -> Diagnostic | None:
    floats = {n: shape.element_type for n, shape in enumerate(op.shapes) if shape.element_type in FLOATS}
    if len(set(floats.values())) < 2:
        return None
    result = (inferred.at((0,)) or inferred).element_type
    target = result if result in FLOATS else widest(*floats.values())
    odd = {number: target for number, element_type in floats.items() if element_type != target}
    first, model = next(iter(odd)), next(n for n in floats if n not in odd)
    message = f"{op.describe(first)} but {op.describe(model)}; {_ONLY_SOME}"
    related = tuple(op.definitions(first, model))
    return finding("mixed-precision", op.operand_span(first), message, related, subject=_subject(op, odd))


def _against_parameters(op: Operation) -> Diagnostic | None:
    callee = op.callees[0]
    wanted = [op.shape_of(parameter).element_type for parameter in callee.parameters]
    odd = {n: wanted[n] for n, shape in enumerate(op.shapes) if shape.element_type != wanted[n]}
    if not odd:
        return None
    first = next(iter(odd))
    message = f"{op.describe(first)} but {callee_name(callee)} works in {odd[first]}; {_ONLY_SOME}"
    related = (defined(callee.parameters[first]), *op.definitions(first))
    return finding("mixed-precision", op.operand_span(first), message, related, subject=_subject(op, odd))


def _against_result(op: Operation, inferred: Shape) -> Diagnostic | None:
    if op.opcode in EXACT or not op.declared or not (found := difference(op.declared, inferred)):
        return None
    written, computed = found.texts
    message = (
        f"{quoted(op.instruction)} is declared {written}{found.where} but computes {computed}; {_ONLY_SOME}"
    )
    subject = _subject(op, {})
    fixable = Proposal(op.instruction, inferred) if subject and inferred.is_tuple else subject
    return finding("mixed-precision", op.result_span(found.at), message, subject=fixable)


def _subject(op: Operation, operand_types: dict[int, str]) -> Conversions | None:
    """None inside async shorthand, where there is no place for a convert."""
    return Conversions(op.instruction, operand_types) if op.opcode == op.instruction.opcode else None

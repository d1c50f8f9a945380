"""`mixed-precision`: floating-point types that differ where only some backends let them."""

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.element_types import FLOATS
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.compatibility import difference, widest
from hlo_lsp.verify.findings import Proposal, callee_name, defined, finding, quoted
from hlo_lsp.verify.rules.operation import Operation

EXACT = opcodes_with(Trait.EXACT_PRECISION) | opcodes_with(Trait.IGNORES_SHAPE)
_APPLY_TO_OPERANDS = opcodes_with(Trait.APPLIES_TO_ELEMENTS)
_MUST_AGREE = opcodes_with(Trait.SAME_PRECISION) | _APPLY_TO_OPERANDS
_ONLY_SOME = "only some backends accept mixed precision"


class Conversions(NamedTuple):
    """The subject of a warning that converts would settle."""

    instruction: Instruction
    operand_types: dict[int, str]  # By operand number; empty if only the result differs.


def check_precision(op: Operation, inferred: Shape) -> list[Diagnostic]:
    if op.declared and op.declared.bare is inferred.bare and not op.callees and _have_one_type(op.shapes):
        return []
    must_agree = op.opcode in _MUST_AGREE or (op.opcode == "scatter" and len(op.shapes) == 3)
    warning = (must_agree and _odd_operands(op, inferred)) or _against_result(op, inferred)
    return [warning] if warning else []


def _have_one_type(shapes: list[Shape]) -> bool:
    return len(shapes) < 2 or len({shape.element_type for shape in shapes}) < 2


def _odd_operands(op: Operation, inferred: Shape) -> Diagnostic | None:
    """Operands must agree with the callee's parameters, or else with each other."""
    types = dict(enumerate(shape.element_type for shape in op.shapes))
    if op.opcode in _APPLY_TO_OPERANDS:
        callee = op.callees[0]
        wanted = [op.shape_of(parameter).element_type for parameter in callee.parameters]
        if not (odd := {n: wanted[n] for n in types if types[n] != wanted[n]}):
            return None
        first = min(odd)
        other = f"{callee_name(callee)} works in {odd[first]}"
        related = (defined(callee.parameters[first]), *op.definitions(first))
    else:
        floats = {n: name for n, name in types.items() if name in FLOATS}
        if len(set(floats.values())) < 2:
            return None
        result = (inferred.at((0,)) or inferred).element_type
        target = result if result in FLOATS else widest(*floats.values())
        odd = {number: target for number, element_type in floats.items() if element_type != target}
        first, model = min(odd), next(n for n in floats if n not in odd)
        other, related = op.describe(model), op.definitions(first, model)
    message = f"{op.describe(first)} but {other}; {_ONLY_SOME}"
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

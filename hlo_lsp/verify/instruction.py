"""Checks one instruction's shape against its operands, attributes and callees."""

from collections.abc import Callable
from functools import cache

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Severity
from hlo_lsp.base.wording import abridged, counted
from hlo_lsp.ir.attributes import integer
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, XLA_VERSION
from hlo_lsp.ir.suggest import closest
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.shape_spans import subshape_span
from hlo_lsp.verify import legacy
from hlo_lsp.verify.attributes import check_attributes
from hlo_lsp.verify.compatibility import Difference, difference
from hlo_lsp.verify.findings import Invalid, Proposal, callee_name, defined, finding, quoted
from hlo_lsp.verify.newer import Lack, rules_apply, unknown_word
from hlo_lsp.verify.precision import EXACT, check_precision
from hlo_lsp.verify.rules.calls import changed_state
from hlo_lsp.verify.rules.operation import Operation, ShapeOf, own_shape
from hlo_lsp.verify.rules.packing import extra_operands
from hlo_lsp.verify.rules.table import RULES

_LENIENT = ("dot", "async-done")  # XLA's parser drops any further operands of these.
_ASYNC_SUFFIXES = ("-start", "-update", "-done")


def check_shapes(instruction: Instruction) -> list[Diagnostic]:
    """At most one error. Gives the instruction the shape that XLA would, if that is not the declared one."""
    try:
        instruction.shape, warnings = verdict(Operation(instruction))
    except Invalid as error:
        return [error.diagnostic]
    return warnings


def verdict(op: Operation) -> tuple[Shape, list[Diagnostic]]:
    """The shape that users see, and any warnings. Raises `Invalid`."""
    inferred, declared = _inferred(op), op.declared
    shape, warnings = declared or inferred, []
    if declared and (found := difference(declared, inferred, op.opcode not in EXACT)):
        mismatch = _mismatch(op, inferred, found)
        if Trait.IGNORES_SHAPE not in OPCODES[op.opcode].traits:
            raise Invalid(mismatch)
        message = f"{mismatch.message}; XLA ignores the declared shape"
        shape, warnings = inferred, [mismatch.changed(message=message, level=Severity.WARNING)]
    if op.instruction.operand_shapes and op.opcode == op.instruction.opcode:
        _check_typed_operands(op, op.instruction.operand_shapes)
    if op.opcode in _LENIENT:
        warnings += _spare_operands(op)
    elif op.opcode == "while" and (uneven := changed_state(op)):
        warnings.append(uneven.changed(level=Severity.WARNING))
    return shape, warnings + legacy.checked_form(op) + check_precision(op, inferred)


def infer_shape(instruction: Instruction, shape_of: ShapeOf = own_shape) -> Shape | None:
    """The shape that its operands, attributes and callees give it; None if they do not fit together."""
    try:
        return _inferred(Operation(instruction, shape_of)) if _is_checkable(instruction) else None
    except Invalid:
        return None


def _is_checkable(instruction: Instruction) -> bool:
    opcode, callees = OPCODES.get(instruction.opcode), instruction.callees
    return (
        opcode is not None
        and not (instruction.errors or instruction.missing)
        and all(operand.shape for operand in instruction.operands)
        and all(c.root and c.root.shape and all(p.shape for p in c.parameters) for c in callees)
        and rules_apply(check_attributes(instruction))
    )


def _inferred(op: Operation) -> Shape:
    arity = OPCODES[op.opcode].arity
    if arity is not None and arity != len(op.shapes) and not (op.opcode in _LENIENT and op.shapes[arity:]):
        raise op.bad_count(counted(arity, "operand"))
    if not op.declared and Trait.NEEDS_SHAPE in OPCODES[op.opcode].traits:
        raise op.shape_missing()
    return RULES[op.opcode](op)


def _mismatch(op: Operation, inferred: Shape, found: Difference) -> Diagnostic:
    written, wanted = found.texts
    origin, related = _origin(op, found)
    message = f"{quoted(op.instruction)} is declared {written}{found.where}, but {origin} {wanted}"
    proposal = Proposal(op.instruction, inferred) if op.opcode == op.instruction.opcode else None
    return finding("shape-mismatch", op.result_span(found.at), message, tuple(related), subject=proposal)


def _origin(op: Operation, found: Difference) -> tuple[str, list[Related]]:
    """What the inferred shape comes from, as the start of a sentence, and where that is."""
    operands = op.instruction.operands
    if OPCODES[op.opcode].family is Family.CALL and (root := op.callees[0].root):
        return f"{callee_name(op.callees[0])} returns", [defined(root, found.at)]
    if op.opcode == "tuple" and found.at and found.at[0] < len(operands):
        number, inner = found.at[0], found.at[1:]
        return f"{op.name(number)} {'has' if inner else 'is'}", [defined(operands[number], inner)]
    if op.opcode == "get-tuple-element" and operands:
        index = integer(op.instruction, "index")
        return f"element {index} of {op.name(0)} is", [defined(operands[0], (index, *found.at))]
    if op.opcode == "tuple":
        return "its operands make", []
    return f"this {op.opcode} gives", list(op.definitions(0, 1))


def _check_typed_operands(op: Operation, written: tuple[Shape | None, ...]) -> None:
    for number, (claimed, actual) in enumerate(zip(written, op.shapes, strict=False)):
        if claimed and (found := difference(claimed, actual)):
            operand, whole = op.instruction.operands[number], op.instruction.parts.operands[number]
            span = subshape_span(whole.shape or whole.name, found.at)
            here, there = found.texts
            message = f"{op.name(number)} is written {here}{found.where} here, but is {there}"
            fix = Replacement(f"Write {abridged(str(found.second))} here", span, str(found.second))
            related, proposal = defined(operand, found.at), Proposal(operand, actual)
            raise Invalid(finding("shape-mismatch", span, message, (related,), (fix,), proposal))


def _spare_operands(op: Operation) -> list[Diagnostic]:
    arity = OPCODES[op.opcode].arity or 0
    if len(op.shapes) == arity + len(extra_operands(op)):
        return []
    message = f"'{op.opcode}' takes {counted(arity, 'operand')}; XLA ignores the rest"
    return [finding("shape-mismatch", op.operand_span(arity), message, level=Severity.WARNING)]


def may_follow_from(instruction: Instruction, is_faulty: Callable[[Instruction], bool]) -> bool:
    """Whether its error would go if faulty operands and callee roots had the shapes inferred for them."""
    roots = [callee.root for callee in instruction.callees if callee.root]
    meant = {node: infer_shape(node) for node in {*instruction.operands, *roots} if is_faulty(node)}
    differs = any(shape and shape.bare is not own_shape(node).bare for node, shape in meant.items())
    if not differs or not _is_checkable(instruction):
        return False
    try:
        verdict(Operation(instruction, lambda node: meant.get(node) or own_shape(node)))
    except Invalid:
        return False
    return True


@cache
def _current_opcodes(async_suffix: str) -> tuple[str, ...]:
    current = [name for name, opcode in OPCODES.items() if not opcode.legacy]
    if async_suffix:
        current += [name + async_suffix for name in current if f"{name}-done" not in OPCODES]
    return tuple(current)


def unknown_opcode(instruction: Instruction) -> Diagnostic:
    span = instruction.parts.opcode
    suffix = next((suffix for suffix in _ASYNC_SUFFIXES if span.text.endswith(suffix)), "")
    meant = closest(span.text, _current_opcodes(suffix))
    word, guess = abridged(span.text), f"; did you mean '{meant}'?" if meant else ""
    fixes = (Replacement(f"Change to '{meant}'", span, meant, is_guess=True),) if meant else ()
    error: Diagnostic = finding(
        "undefined-name", span, f"'{word}' is not an opcode in {XLA_VERSION}{guess}", (), fixes
    )
    is_dump = instruction.computation.module.is_dump
    return unknown_word(error, f"The opcode '{word}'", Lack.MEANING, is_dump)

"""Definitions of instructions and computations, and every place that names them."""

from collections.abc import Iterator

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Range
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import references
from hlo_lsp.syntax.error_recovery import may_be_opcode
from hlo_lsp.syntax.offsets import Offsets, line_range

Target = Instruction | Computation


def name_range(target: Target) -> Range:
    return line_range(target.name_span)


def definitions(target: Target) -> list[Range]:
    """Its name, and for a parameter also its name in the signature."""
    in_signature = signature_name(target) if isinstance(target, Instruction) else None
    return [span.range for span in (in_signature, target.name_span) if span]


def signature_name(parameter: Instruction) -> Span | None:
    computation = parameter.computation
    parts = computation.parts if parameter.opcode == "parameter" else None
    if not parts or parameter not in computation.parameters:
        return None
    if len(parts.parameters) == len(computation.parameters):
        return parts.parameters[computation.parameters.index(parameter)].name
    return next((written.name for written in parts.parameters if written.name.text == parameter.name), None)


def uses(target: Target) -> list[Range]:
    """Where it is named, even in a broken instruction or before its definition."""
    name = target.name
    if isinstance(target, Instruction):
        if target.computation.names.get(name) is not target:
            return []
        users = [
            user
            for user in paced(target.computation.instructions)
            if name in user.operand_names or name in user.attributes.predecessors
        ]
    else:
        if target.module.names.get(name) is not target:
            return []
        users = [
            user
            for computation in paced(target.module.computations)
            for user in paced(computation.instructions)
            if name in user.attributes.callees
        ]
    return [place for user in users for place in mentions(user, target)]


def mentions(user: Instruction, target: Target) -> Iterator[Range]:
    """Where one instruction names `target`."""
    checkpoint()
    if isinstance(target, Computation) and (only := user.only_callee()):
        yield from [line_range(only)] if only.text == target.name else []
        return
    offsets, is_computation = Offsets(user), isinstance(target, Computation)
    for reference in references(user):
        span = reference.span
        if reference.names_computation != is_computation or (user.errors and may_be_opcode(span)):
            continue
        if reference.name == span.text == target.name:
            yield offsets.range(span)

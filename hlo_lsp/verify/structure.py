"""The rules about a whole computation or module. They run on every keystroke, so they must be cheap."""

from collections.abc import Iterator
from operator import attrgetter

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement
from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attribute_table import COMPUTATION_ATTRIBUTES
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.verify.attribute_list import check_list
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.header import check_entry, check_header_alone, disagreement
from hlo_lsp.verify.layouts import check_shape, is_always_refused

_FUSED_ENTRY = "The entry computation cannot be the body of a fusion"
_number_of = attrgetter("number")
_shape_of = attrgetter("shape")


def check_computation(computation: Computation) -> list[Diagnostic]:
    found = _check_signature(computation)
    if not _well_numbered(computation):
        found += _check_numbers(computation)
    if computation.closing and computation.closing.attribute_parts:
        parts = computation.closing.attribute_parts
        found += check_list(parts, COMPUTATION_ATTRIBUTES, "A computation", computation.module.is_dump)
    return found


def check_module(module: Module) -> list[Diagnostic]:
    found = (
        list(check_header_alone(module.header, module.is_dump)) if module.header and module.attributes else []
    )
    if entry := module.entry:
        fused = [caller.attribute_span("calls") for caller in entry.callers if caller.opcode == "fusion"]
        found += [Diagnostic("invalid-structure", span, _FUSED_ENTRY) for span in fused]
        if entry.root and _well_numbered(entry) and all(map(_shape_of, entry.parameters)):
            found += check_entry(module, entry, entry.root)
    return found


def _check_signature(computation: Computation) -> list[Diagnostic]:
    written, root = computation.opening and computation.opening.result, computation.root
    if not written or not root or not root.shape:
        return []
    refused = is_always_refused(written)
    parts = computation.parts if refused or not compatible(written, root.shape) else None
    if not parts or not parts.result:
        return []
    if refused:
        return check_shape(written, parts.result)
    return disagreement("The signature's result", written, parts.result, root)


def _well_numbered(computation: Computation) -> bool:
    parameters = computation.parameters
    return list(map(_number_of, parameters)) == list(range(len(parameters)))


def _check_numbers(computation: Computation) -> Iterator[Diagnostic]:
    """One error for each repeat, and one for the first gap."""
    parameters = computation.parameters
    firsts: dict[int, Instruction] = {}
    for parameter in parameters:
        firsts.setdefault(parameter.number, parameter)
    free = [number for number in reversed(range(len(parameters))) if number not in firsts]
    for parameter in parameters:
        first = firsts[parameter.number]
        if first is not parameter:
            related = Related(first.parts.arguments, "The first with this number")
            yield _renumber(parameter, free.pop(), f"'{first.name}' already has this number", related)
    if beyond := [first for number, first in firsts.items() if not 0 <= number < len(parameters)]:
        count = counted(len(parameters), "parameter")
        message = f"Parameters count from 0 without gaps, but among {count} there is no number {free[-1]}"
        yield _renumber(beyond[-1], free[-1], message)


def _renumber(parameter: Instruction, number: int, message: str, *related: Related) -> Diagnostic:
    span = parameter.parts.arguments
    fix = Replacement(f"Change to parameter({number})", span, str(number))
    return Diagnostic("invalid-structure", span, message, related, (fix,))

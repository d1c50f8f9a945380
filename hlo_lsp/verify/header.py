"""Checks the attributes of `HloModule` against the entry computation."""

from collections.abc import Sequence
from functools import lru_cache

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Span
from hlo_lsp.base.wording import abridged, counted
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import MODULE_ATTRIBUTES
from hlo_lsp.ir.attributes import entry_layout, flag, integer, partition_count, span_in, value, value_span
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.syntax.shape_spans import shape_span, subshape_span
from hlo_lsp.syntax.statements import Header
from hlo_lsp.syntax.values.basics import Alias, Donor
from hlo_lsp.syntax.values.grammar import Extent
from hlo_lsp.syntax.values.shapes import EntryLayout
from hlo_lsp.verify.attribute_list import check_list
from hlo_lsp.verify.compatibility import brief, difference
from hlo_lsp.verify.findings import Proposal
from hlo_lsp.verify.layouts import check_shape, layout_of, shape_fault

_LAYOUT = "entry_computation_layout"
_PROPAGATION = [name for name in MODULE_ATTRIBUTES if name.startswith("allow_spmd")]


def disagreement(what: str, written: Shape, whole: Span, instruction: Instruction) -> list[Diagnostic]:
    """`what`, written at `whole`, repeats the shape of a root or parameter."""
    actual = instruction.shape
    found = actual and difference(written, actual)
    if not actual or not found:
        return []
    role = "parameter" if what.startswith("Parameter") else "the root"
    said, real = found.texts
    message = f"{what} is {said}{found.where}, but {role} '{instruction.name}' is {real}"
    related = Related(shape_span(instruction, found.at), f"'{instruction.name}' is {real}{found.where}")
    text = str(actual.bare if written.bare is written else actual)
    fix = Replacement(f"Change to {brief(actual)}", whole, text)
    span, proposal = subshape_span(whole, found.at), Proposal(instruction, actual)
    return [Diagnostic("shape-mismatch", span, message, (related,), (fix,), proposal)]


@lru_cache(maxsize=8)  # A header never changes, and can be a megabyte long.
def check_header_alone(header: Header, is_dump: bool) -> tuple[Diagnostic, ...]:
    found = list(check_list(header.attribute_parts, MODULE_ATTRIBUTES, "A module", is_dump))
    if layout := value(header, _LAYOUT, kinds.ENTRY_LAYOUT, None):
        whole = value_span(header, _LAYOUT)
        extents = (*layout.parameter_extents, layout.result_extent)
        for shape, extent in zip((*layout.parameters, layout.result), extents, strict=True):
            found += check_shape(shape, span_in(whole, extent))
    return tuple(found)


def check_entry(module: Module, entry: Computation, root: Instruction) -> list[Diagnostic]:
    """For an entry whose parameters are rightly numbered, and whose root and parameters have shapes."""
    shapes = tuple([parameter.shape for parameter in entry.parameters if parameter.shape])
    header, result, layout = module.header, root.shape, entry_layout(module)
    if header and layout:
        whole = value_span(header, _LAYOUT)
        found = _check_parameters(layout, whole, entry, shapes)
        found += disagreement("The result", layout.result, span_in(whole, layout.result_extent), root)
        shapes, result = layout.parameters, layout.result
    elif _LAYOUT in module.attributes:  # Malformed.
        return []
    elif module.attributes and _is_configured(module):
        found, shapes, result = [], tuple([shape.bare for shape in shapes]), result and result.bare
    else:
        found = []
        for each in dict.fromkeys((*entry.parameters, root)):
            # A tuple's or a constant's is refused anywhere, and is reported with the instruction.
            if (own := each.declared) and own.is_array and shape_fault(own) and each.opcode != "constant":
                found += check_shape(own, shape_span(each))
    if found or not header or not header.attributes or not result:
        return found
    return list(_check_aliases(header, shapes, result))


def _is_configured(module: Module) -> bool:
    """If so, and the header gives no layouts, XLA takes the entry's to be row-major whatever is written."""
    counts = (partition_count(module), integer(module, "replica_count", 1))
    propagation = (value(module, name, kinds.FLAG_OR_FLAGS, ()) for name in _PROPAGATION)
    return counts != (1, 1) or flag(module, "alias_passthrough_params") or any(propagation)


def _check_parameters(
    layout: EntryLayout, whole: Span, entry: Computation, shapes: tuple[Shape, ...]
) -> list[Diagnostic]:
    if layout.parameters == shapes:
        return []
    if len(layout.parameters) != len(shapes):
        span = span_in(whole, layout.list_extent)
        listed = counted(len(layout.parameters), "parameter")
        message = f"The header lists {listed}, but '{entry.name}' has {len(shapes)}"
        related = Related(entry.name_span, "The entry computation")
        fix = Replacement("List the entry computation's parameters", span, ", ".join(map(str, shapes)))
        parentheses = span._replace(start=span.start - 1, end=span.end + 1)
        return [Diagnostic("shape-mismatch", parentheses, message, (related,), (fix,))]
    found = []
    for number, (written, actual) in enumerate(zip(layout.parameters, shapes, strict=True)):
        if written.bare is not actual.bare:
            span = span_in(whole, layout.parameter_extents[number])
            found += disagreement(f"Parameter {number}", written, span, entry.parameters[number])
    return found


@lru_cache(maxsize=8)
def _check_aliases(header: Header, parameters: tuple[Shape, ...], result: Shape) -> tuple[Diagnostic, ...]:
    found = []
    taken: dict[tuple[int, Index], Span] = {}
    for name, kind in (("input_output_alias", kinds.PARAMETER_ALIASES), ("buffer_donor", kinds.DONORS)):
        entries: Sequence[Alias | Donor] = value(header, name, kind, ())
        whole = value_span(header, name)
        for entry in entries:
            place = span_in(whole, (entry.number_extent[0], entry.at_extent[1]))
            if fault := _fault(entry, parameters, result):
                found.append(Diagnostic("invalid-attribute", span_in(whole, fault[1]), fault[0]))
            elif earlier := taken.get((entry.number, entry.at)):
                message = f"Parameter {entry.number}{_at(entry.at)} already gives its buffer to an output"
                found.append(
                    Diagnostic("invalid-attribute", place, message, (Related(earlier, "Given here"),))
                )
            elif isinstance(entry, Alias):
                taken[entry.number, entry.at] = place
    return tuple(found)


def _at(index: Index) -> str:
    return f" at index {abridged(index_text(index))}" if index else ""


def _index_fault(what: str, shape: Shape, index: Index) -> str:
    part = shape.at(index)
    if not part:
        return f"{what} is {brief(shape)}, which has no index {abridged(index_text(index))}"
    return "" if part.is_array else f"{what}{_at(index)} is {brief(part)}, but only arrays can share a buffer"


def _fault(entry: Alias | Donor, parameters: tuple[Shape, ...], result: Shape) -> tuple[str, Extent] | None:
    if not 0 <= entry.number < len(parameters):
        count = counted(len(parameters), "parameter")
        return f"There is no parameter {entry.number}: the entry computation has {count}", entry.number_extent
    if message := _index_fault(f"Parameter {entry.number}", parameters[entry.number], entry.at):
        return message, entry.at_extent
    if not isinstance(entry, Alias):
        return None
    if message := _index_fault("The result", result, entry.output):
        return message, entry.output_extent
    output, source = result.at(entry.output), parameters[entry.number].at(entry.at)
    assert output and source
    if entry.must and (output.bare, layout_of(output)) != (source.bare, layout_of(source)):
        shapes = f"the output is {abridged(str(output))} and the parameter {abridged(str(source))}"
        return f"'must-alias' needs the same shape and layout, but {shapes}", entry.output_extent
    return None

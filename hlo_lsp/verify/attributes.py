"""Checks all that an instruction says besides its opcode and operands: attributes, literal and layouts."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Severity, Span
from hlo_lsp.base.wording import abridged, counted, shortened
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import LEGACY_ATTRIBUTES, Attribute
from hlo_lsp.ir.attributes import layout_constraints, outfeed_shape, span_in, value
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import OPCODES, XLA_VERSION
from hlo_lsp.syntax.literals import check_literal
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.syntax.shape_spans import shape_span
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.verify.attribute_guesses import likely_value
from hlo_lsp.verify.attribute_list import check_list, is_clean, removal
from hlo_lsp.verify.layouts import check_shape, is_always_refused, shape_fault
from hlo_lsp.verify.newer import Lack, lacks, newer
from hlo_lsp.verify.shardings import check_sharding

_HOLDING_SHAPES = ("operand_layout_constraints", "outfeed_shape")


def check_attributes(instruction: Instruction) -> list[Diagnostic]:
    """For a known opcode. Besides the instruction and its operands' shapes, this reads `num_partitions`."""
    shape, attributes = instruction.declared, instruction.attributes
    has_others = instruction.operand_shapes or not attributes.keys().isdisjoint(_HOLDING_SHAPES)
    found = _check_layouts(instruction) if has_others or (shape and shape_fault(shape)) else []
    if instruction.opcode == "constant" and shape and not found:
        found += _check_constant(instruction, shape)
    if attributes or instruction.wrapped or OPCODES[instruction.opcode].required:
        found += _check_names_and_values(instruction)
    return found


@cache
def attributes_of(opcode: str, wrapped: str) -> Mapping[str, Attribute]:
    """In `fusion-start` and the like, the wrapped opcode's attributes take the place of `calls`."""
    table = OPCODES[opcode].attributes
    if not wrapped:
        return table
    own = {name: attribute for name, attribute in table.items() if name != "calls"}
    return OPCODES[wrapped].attributes | own if opcode == "async-start" else own


@cache
def _required(opcode: str, wrapped: str) -> list[Attribute]:
    return [each for each in attributes_of(opcode, wrapped).values() if each.required]


def _check_names_and_values(instruction: Instruction) -> list[Diagnostic]:
    attributes, table = instruction.attributes, attributes_of(instruction.opcode, instruction.wrapped)
    found: list[Diagnostic] = []
    if not is_clean(attributes, table):
        legacy = [n for n, of in LEGACY_ATTRIBUTES.items() if not of or instruction.opcode in of.split()]
        parts = instruction.parts
        is_dump = instruction.computation.module.is_dump
        found += check_list(parts.attributes, table, f"'{parts.opcode.text}'", is_dump, legacy)
    if missing := [
        each for each in _required(instruction.opcode, instruction.wrapped) if each.name not in attributes
    ]:
        if lacks(found, Lack.ATTRIBUTE):  # A newer XLA may have renamed it.
            return [
                newer(each, f"The attribute '{shortened(each.span.text)}'", Lack.MEANING)
                if each.subject is Lack.ATTRIBUTE
                else each
                for each in found
            ]
        # A misspelt attribute may be the missing one, and a malformed one may have swallowed it.
        meant = {fix.text for diagnostic in found for fix in diagnostic.replacements}
        values = " ".join(attributes.values()) if found else ""
        if missing := [each for each in missing if each.name not in meant and f"{each.name}=" not in values]:
            found.append(_missing(instruction, missing))
    if "order" in attributes and "type" in attributes and not found:
        part = next(part for part in instruction.parts.attributes if part.name.text == "type")
        message = "'type' and 'order' say the same thing, and XLA takes only one of them"
        found.append(Diagnostic("invalid-attribute", part.name, message, (), removal(part)))
    return found


def _missing(instruction: Instruction, missing: list[Attribute]) -> Diagnostic:
    parts = instruction.parts
    names = ", ".join(f"'{attribute.name}'" for attribute in missing)
    message = f"'{parts.opcode.text}' needs the {'attribute' if len(missing) == 1 else 'attributes'} {names}"
    if instruction.anonymous:
        message += ", which a nested instruction cannot have; give it a line of its own"
        return Diagnostic("invalid-attribute", parts.opcode, message)
    if len(missing) == 1:
        message += f": {missing[0].doc[0].lower()}{missing[0].doc[1:-1]}"
    text = "".join(f", {attribute.name}={likely_value(instruction, attribute)}" for attribute in missing)
    after = Span(parts.arguments.anchor, parts.arguments.end + 1, parts.arguments.end + 1)
    fix = Replacement(f"Add {abridged(text[2:])}", after, text)
    return Diagnostic("invalid-attribute", parts.opcode, message, (), (fix,))


def _check_layouts(instruction: Instruction) -> list[Diagnostic]:
    shape = instruction.declared
    if shape and (is_always_refused(shape) or (instruction.opcode == "constant" and shape_fault(shape))):
        return check_shape(shape, shape_span(instruction))
    for number, written in enumerate(instruction.operand_shapes or ()):
        if written and is_always_refused(written):
            operand = instruction.parts.operands[number]
            return check_shape(written, operand.shape or operand.whole)
    for name in _HOLDING_SHAPES:
        held = [outfeed_shape(instruction)] if name == "outfeed_shape" else layout_constraints(instruction)
        if fault := next((shape_fault(each) for each in held if each and is_always_refused(each)), None):
            return [Diagnostic("invalid-attribute", instruction.attribute_span(name), fault[1])]
    if not shape or not shape.layout or not shape_fault(shape):
        return []
    note = "; XLA's verifier lets it pass here, but later steps may crash"
    found = check_shape(shape, shape_span(instruction))
    return [each.changed(message=each.message + note, level=Severity.WARNING) for each in found]


def _check_constant(instruction: Instruction, shape: Shape) -> list[Diagnostic]:
    try:
        elision, lone_value, shapes = check_literal(instruction.literal, shape)
    except Malformed as problem:
        message = f"In this constant, {problem.message}"
        related = (Related(shape_span(instruction), "The constant's shape"),)
        code = "syntax" if problem.syntax else "shape-mismatch"
        return [Diagnostic(code, span_in(instruction.parts.arguments, problem.extent), message, related)]
    if shapes:
        return [_typed_literal(instruction, shapes)]
    if lone_value:
        message = (
            "XLA gives this value to the array's first element alone; to fill the array, broadcast a scalar"
        )
        span = span_in(instruction.parts.arguments, lone_value)
        return [Diagnostic("shape-mismatch", span, message, level=Severity.WARNING)]
    if not elision:
        return []
    message = (
        "The dump left out this constant's values, and XLA reads it back as arbitrary data. "
        "To keep them, dump with --xla_dump_large_constants=true"
    )
    return [Diagnostic("elided-constant", span_in(instruction.parts.arguments, elision), message)]


def _typed_literal(constant: Instruction, shapes: tuple[tuple[int, int], ...]) -> Diagnostic:
    between = "".join(constant.literal[before[1] : after[0]] for before, after in pairwise(shapes))
    fix = Replacement(
        "Remove the shape", span_in(constant.parts.arguments, (shapes[0][0], shapes[-1][1])), between
    )
    message = f"Only older XLA repeats the shape before a constant's values; {XLA_VERSION} refuses it"
    return Diagnostic("legacy-syntax", span_in(constant.parts.arguments, shapes[0]), message, (), (fix,))


def check_annotations(instruction: Instruction, shape: Shape) -> list[Diagnostic]:
    """The attributes that say something of each array of the result."""
    attributes = instruction.attributes
    if attributes.repeated:
        return []
    found = check_sharding(instruction, shape) if "sharding" in attributes else []
    if "origin" in attributes or "parameter_replication" in attributes:
        for name, message in _leaf_faults(instruction, shape):
            related = (Related(shape_span(instruction), "The shape"),)
            found.append(Diagnostic("invalid-attribute", instruction.attribute_span(name), message, related))
    return found


def _leaf_faults(instruction: Instruction, shape: Shape) -> Iterator[tuple[str, str]]:
    leaves = {index for index, _ in shape.leaves()}
    flags = value(instruction, "parameter_replication", kinds.FLAGS, None)
    if flags is not None and len(flags) != len(leaves):
        message = (
            f"The shape has {counted(len(leaves), 'array')}, but the list has {counted(len(flags), 'flag')}"
        )
        yield "parameter_replication", message
    origins = value(instruction, "origin", kinds.ORIGIN, None)
    if origins is not None and (odd := leaves.symmetric_difference(origins)):
        index = min(odd)
        sides = ("shape", "origin") if index in leaves else ("origin", "shape")
        where = f"at tuple index {abridged(index_text(index))}"
        yield "origin", f"The {sides[0]} has an array {where}, but the {sides[1]} has none there"

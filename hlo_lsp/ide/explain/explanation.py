"""A line or two on the opcode, attribute, shape or keyword at a position."""

from collections.abc import Iterable, Mapping, Sequence

from hlo_lsp.base import markdown
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.explain.shapes import layout_lines, shape_lines, type_lines
from hlo_lsp.ide.explain.values import value_lines
from hlo_lsp.ide.formulas.notes import formula_notes
from hlo_lsp.ide.vocabulary import attributes_of, opcode_lines, opcode_named
from hlo_lsp.ir.attribute_table import COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES, Attribute
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.offsets import Offsets
from hlo_lsp.syntax.parts import AttributeParts
from hlo_lsp.syntax.shape import ELEMENT_TYPES, Index, Shape, index_text
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.syntax.shape_spans import array_at, subshape_span
from hlo_lsp.syntax.statements import Closing, Header, Opening, Statement, TableRow

_SHAPE_ATTRIBUTES = ("entry_computation_layout", "operand_layout_constraints", "outfeed_shape", "literal")
_KEYWORDS = {
    "HloModule": "Starts a module: one program that XLA compiles, with its name and settings.",
    "ENTRY": "The computation where the program starts. Without this mark, the last one is.",
    "ROOT": "The instruction whose value the computation returns. Without this mark, the last one is.",
    "FileNames": "The Python files that `FileLocations` refers to by number.",
    "FunctionNames": "The Python functions that `FileLocations` refers to by number.",
    "FileLocations": "The places in Python source that `StackFrames` refers to by number.",
    "StackFrames": "Python calls: a `stack_frame_id` is a row, and each row names its caller's.",
}


class Explanation(NamedTuple):
    span: Span
    markdown: str


def explain(document: Document, position: Position) -> Explanation | None:
    statement = document.statement_at(position)
    if statement is None:
        return None
    at, module = Offsets(statement).offset(position), document.module_at(position.line)
    if isinstance(statement, Instruction):
        return _in_instruction(statement, at)
    if isinstance(statement, Opening):
        parts = statement.parts
        shapes = [*(parameter.shape for parameter in parts.parameters), parts.result]
        return _in_shapes(shapes, at, module) or _keyword(statement, at)
    if isinstance(statement, Header):
        found = _in_attributes(statement.attribute_parts, MODULE_ATTRIBUTES, None, at, module)
        return found or _keyword(statement, at)
    if isinstance(statement, Closing):
        return _in_attributes(statement.attribute_parts, COMPUTATION_ATTRIBUTES, None, at, module)
    return _keyword(statement, at) if isinstance(statement, TableRow) else None


def _explanation(span: Span, lines: Iterable[str], title: str = "") -> Explanation:
    return Explanation(span, "\n\n".join([markdown.code(shortened(title or span.text)), *lines]))


def _holds(span: Span, at: int) -> bool:
    return span.start <= at < span.end


def _keyword(statement: Statement, at: int) -> Explanation | None:
    word = statement.first_word
    if not word or word.text not in _KEYWORDS or not _holds(word, at):
        return None
    return _explanation(word, [_KEYWORDS[word.text]])


def _in_instruction(instruction: Instruction, at: int) -> Explanation | None:
    parts, module = instruction.parts, instruction.computation.module
    written = parts.opcode.text
    if _holds(parts.opcode, at) and (opcode := opcode_named(written)):
        notes = [f"**{title}:** {text}" for title, text in formula_notes(instruction)]
        return _explanation(parts.opcode, [*opcode_lines(opcode), *notes])
    if instruction.is_root and at < parts.name.start:
        return _keyword(instruction, at)
    found = _in_shapes([parts.shape, *(operand.shape for operand in parts.operands)], at, module)
    return found or _in_attributes(parts.attributes, attributes_of(written), instruction, at, module)


def _in_attributes(
    written: Sequence[AttributeParts],
    known: Mapping[str, Attribute],
    owner: Instruction | None,
    at: int,
    module: Module | None,
) -> Explanation | None:
    for name, value in written:
        attribute = known.get(name.text)
        if not attribute or not name.start <= at < max(value.end, name.end):
            continue
        if attribute.name in _SHAPE_ATTRIBUTES and (found := _in_array(value, at, module)):
            return found
        span, lines = value_lines(attribute, value, owner, at)
        span = name if at < value.start else span
        return _explanation(span, [attribute.doc, *lines], attribute.name)
    return None


def _in_shapes(spans: Iterable[Span | None], at: int, module: Module | None) -> Explanation | None:
    span = next((span for span in spans if span and _holds(span, at)), None)
    shape = span and parse_shape(span.text)
    if not span or not shape or not shape.is_tuple:
        return span and _in_array(span, at, module)
    index, element = _element_at(span, shape, at)
    inner = subshape_span(span, index)
    where = [f"Element {markdown.code(shortened(index_text(index)))} of the tuple."] if index else []
    if not element.is_tuple and (found := _in_array(inner, at, module)):
        return found._replace(markdown="\n\n".join([found.markdown, *where]))
    return _explanation(inner, [*shape_lines(element), *where], str(element.bare))


def _element_at(span: Span, shape: Shape, at: int) -> tuple[Index, Shape]:
    index: Index = ()
    while shape.is_tuple:
        elements = (subshape_span(span, (*index, number)) for number in range(len(shape.elements)))
        number = next((number for number, inner in enumerate(elements) if _holds(inner, at)), None)
        if number is None:
            break
        index, shape = (*index, number), shape.elements[number]
    return index, shape


def _in_array(span: Span, at: int, module: Module | None) -> Explanation | None:
    """The type, the layout or else the whole of the array there, which may be half typed."""
    array = array_at(span, at)
    if not array or array.element_type.text not in ELEMENT_TYPES:
        return None
    shape = parse_shape(array.whole.text)
    about_type = type_lines(array.element_type.text) if _holds(array.element_type, at) else []
    if not shape:
        return _explanation(array.element_type, about_type) if about_type else None
    if _holds(array.layout, at):
        return _explanation(array.layout, layout_lines(shape, module))
    return _explanation(array.whole, [*shape_lines(shape), *(about_type if shape.is_array else [])])

"""Finds the parts of a shape in its text."""

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.lists import item_extents
from hlo_lsp.syntax.shape import Index
from hlo_lsp.syntax.statements import InstructionText

_ARRAY = regex(r"(?<![\w.-])([a-z0-9]++)(\[[^\[\]]*+\])?(\{[^{}]*+\})?")
_ORDER = regex(r"\{([^:}]*+)")


class ArrayParts(NamedTuple):
    whole: Span
    element_type: Span
    layout: Span  # Empty if there is none.


def subshape_span(whole: Span, index: Index) -> Span:
    """Where an element of the shape at `whole` is written, or `whole` if there is no such element."""
    lists = item_extents(whole.text) if index else {}
    start, end = 0, whole.end - whole.start
    for number in index:
        if not 0 <= number < len(lists.get(start, ())):
            return whole
        start, end = lists[start][number]
    return Span(whole.anchor, whole.start + start, whole.start + end)


def shape_span(instruction: InstructionText, index: Index = ()) -> Span:
    """A part of the declared shape, or the opcode if the shape is left out."""
    whole = instruction.shape_span
    return subshape_span(whole, index) if whole else instruction.parts.opcode


def array_at(span: Span, at: int) -> ArrayParts | None:
    """The array shape in `span` that holds the offset. It may be half typed."""
    arrays = _ARRAY.finditer(span.anchor.text, span.start, span.end)
    match = next((found for found in arrays if found.start() <= at < found.end()), None)
    return match and ArrayParts(*(Span(span.anchor, *match.span(group)) for group in (0, 1, 3)))


def minor_to_major_span(array: Span) -> Span | None:
    """The numbers that follow the opening brace of the layout."""
    match = _ORDER.search(array.anchor.text, array.start, array.end)
    return match and Span(array.anchor, *match.span(1))

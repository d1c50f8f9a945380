"""Readers of the values that hold shapes."""

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.literals import LiteralReader
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.syntax.values.grammar import (
    BLANK,
    Extent,
    Malformed,
    expect,
    expect_end,
    expected,
    group_end,
    list_at,
    skip_blank,
    whole_list,
)

# A layout is told from a literal by what follows its brace; a scalar's can only be `{}` or `{:...}`.
_ARRAY = regex(
    rf"\w++\s*+\[\](?:\s*+\{{(?::[^{{}}]*+)?\}})?"
    rf"|\w++\s*+\[[^\]]*+\](?:{BLANK}\{{(?={BLANK}[0-9:-])(?>[^{{}}]|\{{[^{{}}]*+\}})*+\}})?"
)
_PARENTHESIS = regex(r"(?>[^()/]++|/\*(?s:.*?)\*/|//[^\r\n]*+)*+[()]")


class EntryLayout(NamedTuple):
    parameters: tuple[Shape, ...]
    result: Shape
    parameter_extents: tuple[Extent, ...]
    list_extent: Extent  # Between the parentheses.
    result_extent: Extent


def _shape_end(text: str, start: int) -> int:
    if array := _ARRAY.match(text, start):
        return array.end()
    if not text.startswith(("(", "b("), start):
        raise expected("a shape", text, start)
    return group_end(_PARENTHESIS, text, start, "(")


def _shape_at(text: str, start: int) -> tuple[tuple[Shape, Extent], int]:
    end = _shape_end(text, start)
    shape = parse_shape(text[start:end])
    if shape is None:
        raise Malformed(f"'{shortened(text[start:end])}' is not a valid shape", (start, end), syntax=True)
    return (shape, (start, end)), end


def read_shape(text: str) -> Shape:
    (shape, _), end = _shape_at(text, skip_blank(text, 0))
    expect_end(text, end)
    return shape


def read_shapes(text: str) -> tuple[Shape, ...]:
    return tuple(shape for shape, _ in whole_list(text, _shape_at))


def read_entry_layout(text: str) -> EntryLayout:
    start = expect("{", text, 0)
    items, end = list_at(text, start, "()", _shape_at, trailing_comma=True)
    (result, result_extent), position = _shape_at(text, skip_blank(text, expect("->", text, end)))
    expect_end(text, expect("}", text, position))
    shapes, extents = tuple(item[0] for item in items), tuple(item[1] for item in items)
    return EntryLayout(shapes, result, extents, (expect("(", text, start), end - 1), result_extent)


def read_typed_literal(text: str) -> list[tuple[Shape, str] | str]:
    """`s32[2]{0} {1, 2}`, or a tuple of such: each parenthesis, and each array's shape and values."""
    parts: list[tuple[Shape, str] | str] = []
    depth = position = 0
    while True:
        position = skip_blank(text, position)
        if text.startswith("(", position):
            parts.append("(")
            depth, position = depth + 1, position + 1
            continue
        if depth and text.startswith(")", position):
            parts.append(")")
            depth, position = depth - 1, position + 1
        else:
            (shape, _), start = _shape_at(text, position)
            reader = LiteralReader(text)
            position = reader.read(shape, start)
            parts.append((shape, text[start:position]))
            if reader.shapes:
                raise expected("a value", text, *reader.shapes[0])
        if not depth:
            expect_end(text, position)
            return parts
        position = skip_blank(text, position)
        position += text.startswith(",", position)

"""What the grammar's rules reduce to. Offsets are in the window being read."""

from typing import Any

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax import shape as shapes
from hlo_lsp.syntax.lalr import Token
from hlo_lsp.syntax.lexis import Mistake
from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, ELEMENT_TYPES, UNBOUNDED, Layout, Shape
from hlo_lsp.syntax.shape_parser import parse_shape

_MAX_RANK = 10_000  # Keeps the product of the dimensions quick to compute.
_LAYOUT_ORDER = ("D", "T", "L", "#", "*", "E", "S", "SC", "M")
_NUMBERED = {"L": "tail_padding", "E": "element_bits", "S": "memory_space"}


class ShapeNode(NamedTuple):
    shape: Shape
    start: int
    end: int


class OperandNode(NamedTuple):
    shape: ShapeNode | None
    name: Token | None
    indices: tuple[Token, ...] = ()
    nested: "OperationNode | None" = None


class OperationNode(NamedTuple):
    shape: ShapeNode | None
    opcode: Token
    open: Token
    arguments: list[OperandNode] | Token | None
    close: Token

    @property
    def start(self) -> int:
        return self.shape.start if self.shape else self.opcode.start


class InlineNode(NamedTuple):
    open: Token
    instructions: list["InstructionNode"]
    close: Token


class ListNode(NamedTuple):
    open: Token
    callees: list[Token | InlineNode]
    close: Token


class AttributeNode(NamedTuple):
    name: Token
    value: Token | InlineNode | ListNode


class InstructionNode(NamedTuple):
    root: Token | None
    name: Token | None
    operation: OperationNode
    attributes: list[AttributeNode]


class HeaderNode(NamedTuple):
    keyword: Token
    name: Token
    attributes: list[AttributeNode]


class SignatureNode(NamedTuple):
    open: Token
    parameters: list[tuple[Token, ShapeNode]] | None
    close: Token
    result: ShapeNode


class OpeningNode(NamedTuple):
    entry: Token | None
    name: Token
    signature: SignatureNode | None
    brace: Token


class ClosingNode(NamedTuple):
    brace: Token
    attributes: list[AttributeNode]


def mistake_at(message: str, token: Token) -> Mistake:
    return Mistake(message, token.start, token.end)


def _integer(token: Token) -> int:
    if token.type != "INT" or len(token) > 20 or abs(int(token)) >= 2**63:
        raise mistake_at("Expected a whole number that fits in 64 bits", token)
    return int(token)


class _TreeBuilder:
    """Runs as the parser reduces, so nothing recurses."""

    header = HeaderNode
    opening = OpeningNode
    signature = SignatureNode
    closing = ClosingNode
    instruction = InstructionNode
    operation = OperationNode
    attribute = AttributeNode

    def _list(self, *items: object) -> list[object]:
        return list(items)

    table_row = parameters = parameter = operands = attributes = dimensions = layout_attribute = _list

    def bare_instruction(self, operation: OperationNode, attributes: list[AttributeNode]) -> InstructionNode:
        return InstructionNode(None, None, operation, attributes)

    def operand(self, shape: ShapeNode | None, name: Token, *indices: Token) -> OperandNode:
        return OperandNode(shape, name, indices)

    def unnamed_operand(self, shape: ShapeNode) -> OperandNode:
        return OperandNode(shape, None)

    def nested_operand(self, operation: OperationNode) -> OperandNode:
        return OperandNode(None, None, nested=operation)

    def inline_computation(self, *items: Any) -> InlineNode:
        return InlineNode(items[0], list(items[1:-1]), items[-1])

    def computation_list(self, *items: Any) -> ListNode:
        return ListNode(items[0], list(items[1:-1]), items[-1])

    def tuple(self, *items: Any) -> ShapeNode:
        shape = shapes.tuple_of(node.shape for node in items[1:-1])
        return ShapeNode(shape, items[0].start, items[-1].end)

    def buffer(self, keyword: Token, _: Token, contents: ShapeNode, close: Token) -> ShapeNode:
        if not contents.shape.is_array:
            raise Mistake("A buffer holds one array", contents.start, contents.end)
        return ShapeNode(shapes.buffer_of(contents.shape), keyword.start, close.end)

    def dimension(self, *tokens: Token) -> Any:
        if tokens[0].type == "QUESTION":
            return UNBOUNDED, True
        if (size := _integer(tokens[-1])) < 0:
            raise mistake_at("A dimension cannot be negative", tokens[-1])
        return size, len(tokens) == 2

    def array(self, name: Token, dimensions: list[Any], close: Token, braces: Any) -> ShapeNode:
        start = name.start
        if name not in ELEMENT_TYPES:
            raise _unknown_type(name)
        if len(dimensions) > _MAX_RANK:
            message = f"A shape in this file has more than {_MAX_RANK:,} dimensions, which is the limit."
            raise Mistake(message, start, name.end, "too-large")
        if dimensions and name not in ELEMENT_BITS:
            raise Mistake(f"A {name} has no dimensions: write {name}[]", start, close.end)
        layout, layout_start, end = braces or (None, 0, close.end)
        if layout and len(layout.minor_to_major) != len(dimensions):
            message = f"The shape has rank {len(dimensions)}, but its layout has {len(layout.minor_to_major)}"
            raise Mistake(message, layout_start, end).fixed_by("Remove the layout", layout_start, end, "")
        sizes, dynamic = [size for size, _ in dimensions], [flag for _, flag in dimensions]
        return ShapeNode(shapes.array(str(name), sizes, dynamic, layout), start, end)

    def plain_array(self, token: Token) -> ShapeNode:
        shape = parse_shape(str(token))
        assert shape
        return ShapeNode(shape, token.start, token.end)

    def order(self, *tokens: Token) -> list[int]:
        return [_integer(token) for token in tokens]

    def layout_arguments(self, _: Token, *tokens: Token) -> list[Token]:
        return [token for token in tokens if token.type != "RPAR"]

    unclosed_arguments = layout_arguments

    def layout(self, opener: Token, order: list[int], *rest: Any) -> Any:
        layout, seen = Layout(tuple(order)), -1
        for name, *groups in rest[:-1]:
            if name not in _LAYOUT_ORDER[seen + 1 :]:
                raise mistake_at(
                    f"A layout takes {', '.join(_LAYOUT_ORDER)}, once each and in that order", name
                )
            seen = _LAYOUT_ORDER.index(name)
            layout = _with_attribute(layout, name, groups)
        return layout, opener.start, rest[-1].end


_BUILDER = _TreeBuilder()


def built(rule: str, children: list[Any]) -> Any:
    return getattr(_BUILDER, rule)(*children)


def _with_attribute(layout: Layout, name: Token, groups: list[list[Token]]) -> Layout:
    if name == "T":
        tiles = tuple(tuple(COMBINED if size == "*" else _integer(size) for size in tile) for tile in groups)
        layout = layout._replace(tiles=tiles)
    elif name in ("L", "E", "S", "M"):
        if len(groups) != 1 or len(groups[0]) != 1:
            raise mistake_at(f"{name} takes one number, as in {name}(4)", name)
        number: Any = _integer(groups[0][0])
        layout = layout._replace(**{_NUMBERED[name]: number}) if name in _NUMBERED else layout
    texts = [",".join(group).replace(",", ":", name == "SC") for group in groups]
    return layout._replace(attributes=layout.attributes + name + "".join(f"({text})" for text in texts))


def _unknown_type(name: Token) -> Mistake:
    from difflib import get_close_matches

    spelled_out = name.replace("bfloat", "bf").replace("float", "f").replace("uint", "u").replace("int", "s")
    usual = {"bool": "pred", "i1": "pred"}.get(name, "s" + name[1:] if name[1:].isdigit() else "")
    guesses = [guess for guess in (spelled_out, usual if name[0] in "bi" else "") if guess in ELEMENT_TYPES]
    guesses += get_close_matches(str(name[:20]), sorted(ELEMENT_TYPES), 1)
    if not guesses:
        return mistake_at(f"'{name[:40]}' is not an element type", name)
    mistake = mistake_at(f"'{name[:40]}' is not an element type; did you mean '{guesses[0]}'?", name)
    return mistake.fixed_by(f"Change to '{guesses[0]}'", mistake.start, mistake.end, guesses[0])

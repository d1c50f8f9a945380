"""The statements of a document: a module header, a computation's first and last line, an instruction.

A statement's text never changes. An edit replaces the statements that it touches, and
moves the rest by changing `line`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hlo_lsp.base.diagnostic import Diagnostic, Span
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, NAME, names_in
from hlo_lsp.syntax.shape import Shape


class Attributes(dict[str, str]):
    """Attribute names and the text of their values.

    Statements with the same attribute text share one object, so it is never changed, and
    hashes by identity to serve as a cache key.
    """

    __slots__ = ("callees", "pattern", "predecessors", "refers", "repeated")
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, pairs: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(pairs)
        self.repeated = len(self) != len(pairs)
        self.callees: tuple[str, ...] = ()  # Names, in the order of `Instruction.callees`.
        self.predecessors = tuple(names_in(self[CONTROL_ATTRIBUTE])) if CONTROL_ATTRIBUTE in self else ()
        called = _CALLEE_ATTRIBUTES.intersection(self)
        for attribute in sorted(called, key=CALLEE_ATTRIBUTES.index) if len(called) > 1 else called:
            self.callees += tuple(names_in(self[attribute]))
        self.refers = bool(called or self.predecessors)
        # Equal for attributes that differ only in which computation or channel they name.
        self.pattern = "\0".join(
            [
                name if name in _IDENTITIES and _IDENTITIES[name](value) else f"{name}={value}"
                for name, value in pairs
            ]
        )


_CALLEE_ATTRIBUTES = frozenset(CALLEE_ATTRIBUTES)
_IDENTITIES = {
    **dict.fromkeys(CALLEE_ATTRIBUTES, re.compile(f"%?{NAME}").fullmatch),
    "channel_id": re.compile("[1-9][0-9]{0,9}").fullmatch,
}

NO_ATTRIBUTES = Attributes()


class OperandParts(NamedTuple):
    whole: Span
    shape: Span | None  # Of a typed operand.
    name: Span  # Without `%`. For a nested instruction, the whole of it.


class AttributeParts(NamedTuple):
    name: Span
    value: Span


class InstructionParts(NamedTuple):
    """Where each part of an instruction is. In a broken one, parts not found are empty spans."""

    whole: Span  # From `ROOT` or the name to the end of the last attribute.
    name: Span  # Without `%`.
    shape: Span | None
    opcode: Span
    arguments: Span  # Between the parentheses.
    operands: tuple[OperandParts, ...]  # One for each of `operand_names`.
    attributes: tuple[AttributeParts, ...]  # In order, metadata and repeats too.


class ParameterParts(NamedTuple):
    name: Span  # Without `%`.
    shape: Span


class Statement:
    __slots__ = ("column", "errors", "line", "text")

    def __init__(self, text: str, line: int, column: int) -> None:
        self.text = text  # May hold the indentation before it and the comment and line end after.
        self.line = line
        self.column = column
        self.errors: tuple[Diagnostic, ...] = ()  # Of syntax alone.

    def span(self, start: int, end: int) -> Span:
        return Span(self, start, end)


class Header(Statement):
    """`HloModule name, attribute=value, ...`"""

    __slots__ = ("attribute_parts", "attributes", "name", "name_span")
    name: str
    name_span: Span
    attributes: Attributes
    attribute_parts: tuple[AttributeParts, ...]

    @property
    def whole(self) -> Span:
        return Span(self, 0, len(self.text))


class OpeningParts(NamedTuple):
    whole: Span
    name: Span  # Without `%`.
    parameters_span: Span | None  # The signature's list, between its parentheses.
    parameters: tuple[ParameterParts, ...]
    result: Span | None


class Opening(Statement):
    """`ENTRY name (p: shape, ...) -> shape {`. XLA checks only the signature's result."""

    __slots__ = ("inline", "is_entry", "known_parts", "name", "result")

    def __init__(
        self, text: str, line: int, column: int, name: str, is_entry: bool, result: Shape | None
    ) -> None:
        super().__init__(text, line, column)
        self.name = name
        self.is_entry = is_entry
        self.result = result
        self.inline = False  # The `{` of `to_apply={ ... }`; its name is made up.
        self.known_parts: OpeningParts | None = None


class Closing(Statement):
    """`}` or `}, execution_thread="host"`"""

    __slots__ = ("attribute_parts", "attributes", "extent")

    def __init__(self, text: str, line: int, column: int) -> None:
        super().__init__(text, line, column)
        self.extent = (0, len(text))
        self.attributes = NO_ATTRIBUTES
        self.attribute_parts: tuple[AttributeParts, ...] = ()

    @property
    def whole(self) -> Span:
        return Span(self, *self.extent)


class TableRow(Statement):
    """A line of the stack-frame tables: a title such as `FileNames`, or `3 "train.py"`."""

    __slots__ = ()


class Separator(Statement):
    """A line that ends a module: `// -----`, `## BEGIN_GRAPH` or a Markdown fence."""

    __slots__ = ()


class Junk(Statement):
    """Text that is no statement."""

    __slots__ = ()


class GrammarBlock(Statement):
    """Whole lines that the fast path declined, and the statements that the grammar found there.

    Whatever is written inside an instruction is listed before it, and shares its text.
    """

    __slots__ = ("line_count", "reach", "statements")
    statements: list[Statement]
    line_count: int
    reach: int  # How many lines were looked at, from its first.


class InstructionText(Statement):
    """`ROOT name = shape opcode(operands), attribute=value, ...`, before its names are resolved."""

    __slots__ = (
        "anonymous",
        "attributes",
        "declared",
        "is_root",
        "known_parts",
        "literal",
        "metadata",
        "name",
        "opcode",
        "operand_names",
        "operand_shapes",
    )
    name: str
    is_root: bool  # Whether `ROOT` is written.
    declared: Shape | None  # None if left out or broken.
    opcode: str
    literal: str  # The text between the parentheses of a `constant` or `parameter`.
    operand_names: Sequence[str]  # Of a broken statement: every name in it.
    operand_shapes: tuple[Shape | None, ...] | None  # None if no operand is typed.
    attributes: Attributes  # Without a metadata value that is known to be well formed.
    metadata: str  # The text of the `metadata` value, or "".
    anonymous: bool  # Written inside another instruction's operands; its name is made up.
    known_parts: InstructionParts | None

    def fill(self, name: str, opcode: str) -> None:
        """Give every other field its empty value."""
        self.name = name
        self.opcode = opcode
        self.is_root = self.anonymous = False
        self.declared = self.operand_shapes = self.known_parts = None
        self.literal = self.metadata = ""
        self.operand_names = ()
        self.attributes = NO_ATTRIBUTES

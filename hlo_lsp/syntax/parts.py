"""The parts of a statement, and the patterns that find them in a line spaced as XLA prints it."""

from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Anchor, Span
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.extents import Window
from hlo_lsp.syntax.lexis import NAME

_SHAPE = r"[a-z0-9]++\[[^ \t/]*+|\((?>[^)\r\n]++|\)(?! [%A-Za-z_{]))*+\)"
_DEFINED = rf"(?!__){NAME}"
INSTRUCTION = regex(rf"[ \t]*+(ROOT )?%?({_DEFINED}) = ({_SHAPE}) ([a-z][a-z0-9-]++)\(")
OPERAND = regex(rf"(?:/\*index=[0-9]++\*/)?(?:({_SHAPE}) )?(%?({NAME}))(?:, |(?=\)))")
OPENING = regex(
    rf"[ \t]*+(ENTRY )?%?({NAME})(?: \(((?>[^)\r\n]++|\)(?! -> ))*+)\) -> ({_SHAPE}))? \{{[ \t]*+[\r\n]*+\Z"
)
PARAMETER = regex(rf"({NAME}): ([^ /]*+(?<!,)|[^:]*?)(?:, (?={NAME}:)|\Z)")
_ATTRIBUTE = regex(rf", ({NAME})=")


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


class OpeningParts(NamedTuple):
    whole: Span
    name: Span  # Without `%`.
    parameters_span: Span | None  # The signature's list, between its parentheses.
    parameters: tuple[ParameterParts, ...]
    result: Span | None


def attribute_offsets(text: str, at: int) -> Iterator[tuple[int, int, int]]:
    """Where each attribute's name and value start, and where the value ends. Raises `Mistake`."""
    window = Window(text)
    while match := _ATTRIBUTE.match(text, at):
        at = window.value_end(match.end(), match[1])
        yield match.start(1), match.end(), at


def with_percent(name: Span) -> Span:
    """A name, and the `%` before it if there is one."""
    return Span(name.anchor, name.start - name.anchor.text.endswith("%", 0, name.start), name.end)


def trimmed(statement: Anchor) -> Span:
    text = statement.text
    return Span(statement, len(text) - len(text.lstrip()), len(text.rstrip()))


def instruction_parts(statement: Anchor, literal: str) -> InstructionParts:
    text = statement.text
    match = INSTRUCTION.match(text)
    assert match
    start = end = match.end(4) + 1
    operands = []
    if literal:
        end += len(literal)
    while not literal and (operand := OPERAND.match(text, end)):
        shape = Span(statement, *operand.span(1)) if operand[1] else None
        whole = Span(statement, shape.start if shape else operand.start(2), operand.end(2))
        operands.append(OperandParts(whole, shape, Span(statement, *operand.span(3))))
        end = operand.end()
    attributes = tuple(
        AttributeParts(Span(statement, name, value - 1), Span(statement, value, stop))
        for name, value, stop in attribute_offsets(text, end + 1)
    )
    return InstructionParts(
        Span(statement, len(text) - len(text.lstrip()), attributes[-1].value.end if attributes else end + 1),
        Span(statement, *match.span(2)),
        Span(statement, *match.span(3)),
        Span(statement, *match.span(4)),
        Span(statement, start, end),
        tuple(operands),
        attributes,
    )


def opening_parts(statement: Anchor) -> OpeningParts:
    text = statement.text
    match = OPENING.match(text)
    assert match
    whole, name = trimmed(statement), Span(statement, *match.span(2))
    if match[4] is None:
        return OpeningParts(whole, name, None, (), None)
    parameters = tuple(
        ParameterParts(Span(statement, *parameter.span(1)), Span(statement, *parameter.span(2)))
        for parameter in PARAMETER.finditer(text, *match.span(3))
    )
    listed, result = (Span(statement, *match.span(group)) for group in (3, 4))
    return OpeningParts(whole, name, listed, parameters, result)

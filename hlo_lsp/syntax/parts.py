"""Where the parts are in a statement that the fast path read."""

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.syntax import fast_path
from hlo_lsp.syntax.statements import (
    AttributeParts,
    InstructionParts,
    InstructionText,
    Opening,
    OpeningParts,
    OperandParts,
    ParameterParts,
)


def instruction_parts(statement: InstructionText) -> InstructionParts:
    text = statement.text
    match = fast_path.INSTRUCTION.match(text)
    assert match
    start = end = match.end(4) + 1
    operands = []
    if statement.literal:
        end += len(statement.literal)
    while not statement.literal and (operand := fast_path.OPERAND.match(text, end)):
        shape = Span(statement, *operand.span(1)) if operand[1] else None
        whole = Span(statement, shape.start if shape else operand.start(2), operand.end(2))
        operands.append(OperandParts(whole, shape, Span(statement, *operand.span(3))))
        end = operand.end()
    attributes = tuple(
        AttributeParts(Span(statement, name, value - 1), Span(statement, value, stop))
        for name, value, stop in fast_path.attribute_offsets(text, end + 1)
    )
    indent = len(text[: match.start(2)]) - len(text[: match.start(2)].lstrip())
    return InstructionParts(
        Span(statement, indent, attributes[-1].value.end if attributes else end + 1),
        Span(statement, *match.span(2)),
        Span(statement, *match.span(3)),
        Span(statement, *match.span(4)),
        Span(statement, start, end),
        tuple(operands),
        attributes,
    )


def opening_parts(statement: Opening) -> OpeningParts:
    text = statement.text
    match = fast_path.OPENING.match(text)
    assert match
    whole = Span(statement, len(text) - len(text.lstrip()), len(text.rstrip()))
    name = Span(statement, *match.span(2))
    if match[4] is None:
        return OpeningParts(whole, name, None, (), None)
    parameters = tuple(
        ParameterParts(Span(statement, *parameter.span(1)), Span(statement, *parameter.span(2)))
        for parameter in fast_path.PARAMETER.finditer(text, *match.span(3))
    )
    listed, result = (Span(statement, *match.span(group)) for group in (3, 4))
    return OpeningParts(whole, name, listed, parameters, result)

"""Recovers the name and parts of a broken statement, so that one mistake costs one diagnostic."""

import re

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Position
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, NAME
from hlo_lsp.syntax.parts import AttributeParts, InstructionParts, OpeningParts, OperandParts
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.syntax.statements import (
    NO_ATTRIBUTES,
    Attributes,
    Closing,
    Header,
    InstructionText,
    Junk,
    Opening,
    Statement,
)

_HEADER = re.compile(rf"HloModule\b\s*+%?({NAME}|)")
_INSTRUCTION = re.compile(
    rf"(ROOT\b\s*+)?%?({NAME}|(?<=[\s%]))(?:\s*+=\s*+|\s++(?=[a-z0-9]++\[|\([a-z0-9]++\[)|(?(1)|(?!)))"
)
_NAME_ALONE = re.compile(rf"(ROOT\b\s*+)?%?({NAME})\s*+")
_OPENING = re.compile(rf"(ENTRY\b\s*+)?%?({NAME}|)(?(1)|\s*+(?:\((?:{NAME}:|\))|[^\r\n]*(?:->|\{{\s*+\Z)))")
_OPERATION = re.compile(
    r"(?:([a-z0-9]++\[\S*+|\((?>[^)]++|\)(?!\s++[a-z]))*+\))\s*+)?([a-z][a-z0-9-]*+|)(\(?)"
)
# Strings, comments and element types are matched only to be passed over.
_MENTION = re.compile(
    rf""""[^"\r\n]*+"?|/\*[^*]*+\*/|//[^\r\n]*+|[a-z0-9]++\[|({NAME})=(\{{[^{{}}=]*+\}}|[\w%.-]*+)|({NAME})|[0-9]\w*+"""
)
_NOT_IN_NAMES = re.compile(r"[^\w.-]")
_LISTS = (*CALLEE_ATTRIBUTES, "control-predecessors")


def recover_statement(text: str, position: Position, kind: type[InstructionText]) -> Statement:
    if match := _HEADER.match(text):
        header = Header(text, *position)
        header.name, header.name_span = match[1], header.span(*match.span(1))
        scheduled = "is_scheduled=true" in text
        header.attributes = Attributes([("is_scheduled", "true")]) if scheduled else NO_ATTRIBUTES
        header.attribute_parts = ()
        return header
    if text.startswith("}"):
        return Closing(text, *position)
    if not text.startswith("ENTRY") and (match := _INSTRUCTION.match(text)):
        return _instruction(kind(text, *position), match)
    is_indented = position.column > 0 and not text.startswith("ENTRY") and not text.endswith("{")
    if is_indented and (match := _NAME_ALONE.match(text)):
        return _instruction(kind(text, *position), match)
    if match := _OPENING.match(text):
        opening = Opening(text, *position, match[2], match[1] is not None, None)
        opening.known_parts = OpeningParts(
            opening.span(0, len(text)), opening.span(*match.span(2)), None, (), None
        )
        return opening
    return Junk(text, *position)


def may_be_opcode(word: Span) -> bool:
    """Every word of a broken instruction counts as an operand, even one that a `(` follows."""
    return word.anchor.text.startswith("(", word.end)


def may_have_predecessors(broken: Statement) -> bool:
    return "control-" in broken.text


def may_define(broken: Statement, name: str) -> bool:
    """Whether the mistake may be in the name itself, as in `res(ult = ...`."""
    written = _NOT_IN_NAMES.sub("", broken.text[: len(name) + 20].removeprefix("ROOT").partition("\n")[0])
    return written.startswith(name) or name.startswith(written)


def _instruction(made: InstructionText, head: re.Match[str]) -> InstructionText:
    text = made.text
    operation = _OPERATION.match(text, head.end())
    assert operation
    made.fill(head[2], operation[2])
    made.is_root = head[1] is not None
    # Without a whole opcode after it, the shape may be half typed.
    made.declared = parse_shape(operation[1]) if operation[1] and operation[3] else None
    operands, attributes = [], []
    for mention in _MENTION.finditer(text, operation.end() if operation[3] else head.end()):
        if mention[3]:
            name = made.span(*mention.span(3))
            operands.append(OperandParts(name, None, name))
        elif mention[1]:
            attributes.append(AttributeParts(made.span(*mention.span(1)), made.span(*mention.span(2))))
    made.operand_names = [operand.name.text for operand in operands]
    made.attributes = Attributes([(key.text, value.text) for key, value in attributes if key.text in _LISTS])
    close = text.find(")", operation.end())
    made.known_parts = InstructionParts(
        made.span(0, len(text)),
        made.span(*head.span(2)),
        Span(made, *operation.span(1)) if operation[1] else None,
        made.span(*operation.span(2)),
        made.span(operation.end(), len(text) if close < 0 else close),
        tuple(operands),
        tuple(attributes),
    )
    if made.opcode == "parameter":
        made.literal = made.known_parts.arguments.text
    return made

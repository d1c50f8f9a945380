"""Recovers the name and parts of a broken statement, so that one mistake costs one diagnostic."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from operator import attrgetter

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Position
from hlo_lsp.syntax.attribute_texts import NO_ATTRIBUTES, Attributes
from hlo_lsp.syntax.broken_parts import HEAD, MENTION, NAME_ALONE, beginning, broken_parts
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, NAME
from hlo_lsp.syntax.parts import OpeningParts
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.syntax.statements import Closing, Header, InstructionText, Junk, Opening, Statement

_HEADER = re.compile(rf"HloModule\b\s*+%?({NAME}|)")
_OPENING = re.compile(rf"(ENTRY\b\s*+)?%?({NAME}|)(?(1)|\s*+(?:\((?:{NAME}:|\))|[^\r\n]*(?:->|\{{\s*+\Z)))")
_NOT_IN_NAMES = re.compile(r"[^\w.-]")
_LONGEST_START = 300
_LISTS = {*CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE}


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
    is_indented = position.column > 0 and not text.endswith("{")
    if not text.startswith("ENTRY") and (HEAD.match(text) or (is_indented and NAME_ALONE.match(text))):
        return recover_instruction(kind(text, *position))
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


def may_define(broken: Iterable[Statement], name: str) -> bool:
    """Whether the mistake in one of them may be in this very name, as in `res(ult = ...`."""
    starts = tuple(map(_letters_of, map(attrgetter("text"), broken)))
    return name.startswith(starts) or any(map(str.startswith, starts, repeat(name)))


@lru_cache(maxsize=64)  # Each undefined name is tried against the same few broken lines.
def _letters_of(text: str) -> str:
    return _NOT_IN_NAMES.sub("", text[:_LONGEST_START].removeprefix("ROOT").partition("\n")[0])


def recover_instruction(made: InstructionText) -> InstructionText:
    """Fills it in from its text. Its parts are found when they are asked for."""
    head, operation, rest = beginning(made.text)
    shape, opcode, parenthesis = operation.groups()
    made.fill(head[2], opcode)
    made.is_root = head[1] is not None
    # Without a whole opcode after it, the shape may be half typed.
    made.declared = parse_shape(shape) if shape and parenthesis else None
    mentions = MENTION.findall(made.text, rest)
    made.operand_names = [name for _, _, name in mentions if name]
    if lists := [(key, value) for key, value, _ in mentions if key in _LISTS]:
        made.attributes = Attributes(lists)
    if opcode == "parameter":
        made.literal = broken_parts(made).arguments.text
    return made

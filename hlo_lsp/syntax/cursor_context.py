"""Works out from half-typed text which part of a statement the cursor is in."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.syntax.lexis import NAME

HEADER, CLOSING = "HloModule", "}"  # In place of an opcode.

_TOKEN = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|(?P<open_comment>\Z))|//[^\r\n]*+(?P<line_comment>\Z)?)
      | "(?>[^"\\\r\n]++|\\.?)*+(?:"|(?P<open_string>\Z))?
      | (?>[-+.0-9e]++,[ ]?){8,}+  # The bulk of a large literal, in one step.
      | -> | (?P<word>%?(?>[\w.]|-(?!>))++|%) | \S""",
    re.VERBOSE | re.DOTALL,
)
_KEY = re.compile(rf",\s*+({NAME})=")
_REST_OF_WORD = re.compile(r"[\w.-]*+")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Slot(Enum):
    NOTHING = auto()
    START = auto()
    NAME = auto()  # After the first name, before it is clear what it names.
    SIGNATURE = auto()
    SHAPE = auto()
    OPCODE = auto()
    OPERAND = auto()
    END = auto()  # The statement could end here.
    ATTRIBUTE = auto()
    VALUE = auto()


@dataclass
class Context:
    slot: Slot = Slot.START
    word: str = ""  # What is typed of the word at the cursor, with its `%`.
    previous: str = ""  # The token before that word.
    spaced: bool = False  # Whether white space lies between the two.
    opcode: str = ""
    operand: int = 0  # How many operands come before the cursor's.
    attributes: list[str] = field(default_factory=list)  # So far. In a value, the last is its own.
    brackets: list[str] = field(default_factory=list)  # Those still open.


def context_after(text: str) -> Context:
    """`text` runs from the start of a statement to the cursor."""
    context, end = Context(), 0
    for token in _TOKEN.finditer(text):
        checkpoint()
        if token["word"] and token.end() == len(text):
            context.word = token[0]
        elif any(token[group] is not None for group in ("open_comment", "line_comment", "open_string")):
            return Context(Slot.NOTHING)
        elif not token["comment"]:
            _advance(context, token[0])
            context.previous, end = token[0], token.end()
    context.spaced = end < len(text) - len(context.word)
    value_is_over = context.slot is Slot.VALUE and not context.brackets and context.previous != "="
    if (context.slot is Slot.END or value_is_over) and ("\n" in text[end:] or "\r" in text[end:]):
        return Context(word=context.word)
    return context


def attributes_in(rest: str) -> list[str]:
    """The names of the attributes in the text after the cursor."""
    return _KEY.findall(rest)


def follows_word(mark: str, rest: str) -> bool:
    """Whether `mark` comes just after the word at the cursor."""
    return _REST_OF_WORD.sub("", rest, count=1).startswith(mark)


def _advance(context: Context, token: str) -> None:
    brackets = context.brackets
    if token in _CLOSERS and brackets:
        brackets.pop()
        if not brackets:
            context.slot = {Slot.SHAPE: Slot.OPCODE, Slot.OPERAND: Slot.END}.get(context.slot, context.slot)
        return
    if token == "," and context.slot is Slot.OPERAND and len(brackets) == 1:
        context.operand += 1
    if not brackets:
        context.slot = _next_slot(context, token)
    if token in _OPENERS and context.slot is not Slot.START:
        brackets.append(token)


def _next_slot(context: Context, token: str) -> Slot:
    """For a token outside all brackets."""
    slot, previous = context.slot, context.previous
    if token == CLOSING or (token == HEADER and slot is Slot.START):
        context.opcode, context.attributes = token, []
        return Slot.END
    if slot is Slot.START:
        return slot if token in ("ROOT", "ENTRY", "{") else Slot.NAME
    if slot is Slot.NAME:
        return {"=": Slot.SHAPE, "(": Slot.SIGNATURE, "{": Slot.START}.get(token, slot)
    if slot in (Slot.SHAPE, Slot.OPCODE) and token == "(" and previous[0].isalpha() and previous != "b":
        context.opcode, context.attributes, context.operand = previous, [], 0
        return Slot.OPERAND
    if slot in (Slot.END, Slot.VALUE) and token == ",":
        return Slot.ATTRIBUTE
    if slot is Slot.ATTRIBUTE and token == "=":
        context.attributes.append(previous)
        return Slot.VALUE
    return slot

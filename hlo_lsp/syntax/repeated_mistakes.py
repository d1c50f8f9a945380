"""Reads a broken instruction without the grammar, if one that differs only in its digits was read before.

A dump that was cut off at some column, or that a newer XLA printed, has the same few mistakes on every line.
"""

from collections.abc import Callable
from operator import itemgetter

from hlo_lsp.base.diagnostic import Diagnostic, Replacement, Span
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.error_recovery import Outline
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, NAME
from hlo_lsp.syntax.shape import ELEMENT_TYPES
from hlo_lsp.syntax.statements import GrammarBlock, InstructionText
from hlo_lsp.syntax.wrappers import PLAIN_START

# No statement can go on into such a line, unless through a string, a comment or an inline computation.
_DEFINITION = regex(rf" *+(?:ROOT )?%?{NAME} = ")
# Nor can one go on through a `}` into such a line.
_OPENING = regex(rf"ENTRY |%?{NAME} (?:\({NAME}:|\(\) ->|\{{\r?\n)")
_BEFORE_OPENING = (["}\n", "\n"], ["}\r\n", "\r\n"])
_NAME_FIRST = regex(rf" *+(?:ROOT )?%?(?!ROOT|ENTRY){NAME} ")
_NOTHING_LEFT_OPEN = regex(r"""(?>[^"'/]++|"(?>[^"\\\r\n]++|\\[^\r\n])*+"|/\*index=[0-9]++\*/)*+""")
_MAY_BE_INLINE = regex(rf"(?:{'|'.join(CALLEE_ATTRIBUTES)})=(?!%?{NAME}|\{{%)")
_QUOTED_NUMBER = regex(r"'([^' ]*?[0-9][^' ]*+)'")
_ZEROS = bytes.maketrans(b"123456789", b"000000000")  # Several times as quick as for a string.
# In text whose digits are all zeros: what may be an element type, a negative number, or one that is too long.
_TYPES = "|".join({name.encode().translate(_ZEROS).decode() for name in ELEMENT_TYPES})
_TELLING = regex(rf"(?<![a-z0-9])(?:[a-z][a-z0-9]*+(?=\s*+\[)|(?:{_TYPES})(?![\w.-]))|-0++|0{{19,}}+")
_MOST_LINES = 4
_MOST_KNOWN = 20_000
_LONGEST_KNOWN = 2000


class _Mistake(NamedTuple):
    start: int
    end: int
    message: list[str]  # The text from `start` to `end` goes between these, in quotes.
    fixes: list[tuple[str, int, int, str]]


class _Form(NamedTuple):
    telling: Callable[[str], object]  # Gives the digits on which the mistake may depend.
    mistakes: dict[object, _Mistake]
    outline: Outline


_TOO_FAR = (0, "", False)
_known: dict[tuple[bytes, bool], _Form] = {}


def recall(lines: list[str], number: int, kind: type[InstructionText]) -> GrammarBlock | None:
    """What the grammar would make of the lines from this one on, or None if that is not sure."""
    count, written, is_last = _extent(lines, number) if _known else _TOO_FAR
    form = _known.get((written.encode().translate(_ZEROS), is_last)) if written.isascii() else None
    mistake = form and form.mistakes.get(form.telling(written))
    if not form or not mistake:
        return None
    text = written.strip()
    made = form.outline.fill(kind(text, number, written.index(text[0])))
    start, end, message, fixes = mistake
    replacements = tuple([Replacement(title, Span(made, a, b), new) for title, a, b, new in fixes])
    said = f"'{text[start:end]}'".join(message) if len(message) > 1 else message[0]
    made.errors = (Diagnostic("syntax", Span(made, start, end), said, (), replacements),)
    return GrammarBlock(number, [made], count, count + (4 if is_last else 2))


def remember(lines: list[str], block: GrammarBlock) -> None:
    """Call this with what the grammar has made."""
    made = block.statements[0] if len(block.statements) == 1 else None
    if not isinstance(made, InstructionText) or not made.errors or made.errors[0].code != "syntax":
        return
    count, written, is_last = _extent(lines, block.line)
    if count != block.line_count or written.strip() != made.text or not _depends_on_itself(written):
        return
    error = made.errors[0]
    message = error.message.split(f"'{error.span.text}'")
    if not ELEMENT_TYPES.issuperset(word for piece in message for word in _QUOTED_NUMBER.findall(piece)):
        return
    if len(_known) > _MOST_KNOWN:
        _known.clear()
    zeroed = written.encode().translate(_ZEROS)
    telling = itemgetter(slice(0), *(slice(*found.span()) for found in _TELLING.finditer(zeroed.decode())))
    fixes = [(fix.title, fix.span.start, fix.span.end, fix.text) for fix in error.replacements]
    form = _known.setdefault((zeroed, is_last), _Form(telling, {}, Outline(made.text)))
    form.mistakes[telling(written)] = _Mistake(error.span.start, error.span.end, message, fixes)


def _extent(lines: list[str], first: int) -> tuple[int, str, bool]:
    """How many lines there are before the next statement, their text, and whether that ends a computation."""
    if first + 1 < len(lines) and _DEFINITION.match(lines[first + 1]):
        return 1, lines[first], False
    if first + 3 < len(lines) and lines[first + 1 : first + 3] in _BEFORE_OPENING:
        return (1, lines[first], True) if _OPENING.match(lines[first + 3]) else _TOO_FAR
    for end in range(first + 2, min(first + 1 + _MOST_LINES, len(lines))):
        if _DEFINITION.match(lines[end]):
            return end - first, "".join(lines[first:end]), False
    return _TOO_FAR


def _depends_on_itself(written: str) -> bool:
    return (
        len(written) <= _LONGEST_KNOWN
        and written.isascii()
        and all(map(PLAIN_START.match, written.splitlines()))
        and bool(_NAME_FIRST.match(written) and _NOTHING_LEFT_OPEN.fullmatch(written))
        and not _MAY_BE_INLINE.search(written)
    )

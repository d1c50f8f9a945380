"""What the readers of attribute values share: the grammar, its errors, and single tokens."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar, cast

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.lalr import END, Parser, Token, Tree, tables_of

T = TypeVar("T")
Extent = tuple[int, int]
"""Offsets in a value's text."""

BLANK = r"(?>[ \t\r\n]++|/\*(?s:.*?)\*/|//[^\r\n]*+)*+"
STRING = r""""(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+'"""
# Building blocks of the fast paths. These integers always fit in 64 bits.
INT = r"-?[0-9]{1,18}+"
INTS = rf"{INT}(?>, ?{INT})*+"

_TERMINALS = {
    END: "the end of the value",
    "INT": "an integer",
    "DECIMAL": "a number",
    "DXD": "sizes such as 3x3",
    "PAD": "padding such as 0_1x1_1",
    "DIM_LABELS": "dimension labels",
    "DEVICE_IDS": "', device_ids='",
    "KEY": "a field such as 'name='",
    "WORD": "a word",
    "STRING": "a quoted string",
}
_BLANK = regex(BLANK)
_DIGITS = regex(r"-?[0-9]+")
_ESCAPE = regex(r"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.DOTALL)
_NO_BYTE = regex(r"[\ud800-\udc7f\udd00-\udfff]")  # Lone surrogates that stand for no byte.
_ESCAPED = dict(zip("abfnrtv\\?'\"", "\a\b\f\n\r\t\v\\?'\"", strict=True))


class Malformed(Exception):
    """What is wrong in a value, and where in its text."""

    def __init__(self, message: str, extent: Extent, choices: Iterable[str] = (), syntax: bool = False):
        super().__init__(message)
        self.message = message
        self.extent = extent
        self.choices = tuple(choices)  # What may stand there, if it is one of a few words.
        self.syntax = syntax  # Whether the value's form is wrong, so that an example helps.

    def moved(self, offset: int) -> "Malformed":
        start, end = self.extent
        return Malformed(self.message, (start + offset, end + offset), self.choices, self.syntax)


def expected(what: str, text: str, start: int, end: int | None = None) -> Malformed:
    """`what` should be at `start`, where something else is."""
    if start >= len(text):
        return Malformed(f"expected {what} after this", (max(len(text) - 1, 0), len(text)), syntax=True)
    end = end or start + 1
    return Malformed(f"expected {what}, found '{shortened(text[start:end])}'", (start, end), syntax=True)


def repeatable(pattern: re.Pattern[str]) -> str:
    """Its text without capturing groups, which Python 3.11 gets wrong in a possessive repeat."""
    return re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern.pattern)


def one_of(options: Iterable[str]) -> str:
    *others, last = options
    return f"{', '.join(others)} or {last}" if others else last


@cache
def _lexer() -> tuple[re.Pattern[str], dict[str, str]]:
    tables = tables_of("values")
    return re.compile(tables.token_pattern), dict(tables.words)


def parse_value(rule: str, text: str) -> Tree:
    (pattern, words), parser = _lexer(), Parser(tables_of("values"), rule)
    for match in pattern.finditer(text):
        kind, (start, end) = match.lastgroup, match.span()
        if not kind and match[0] in "\"'":
            raise Malformed("this string is not closed", (start, len(text)))
        if not kind:
            raise Malformed(f"unexpected '{match[0]}'", (start, end), syntax=True)
        if kind != "BLANK" and not parser.fits(Token(words.get(match[0], kind), match[0], start)):
            break
    else:
        if (node := parser.finished()) is not None:
            return cast(Tree, node)
        start = end = len(text)
    texts = {name: word for word, name in words.items()}
    wanted = [_TERMINALS.get(name) or f"'{texts[name]}'" for name in sorted(parser.acceptable() or {END})]
    problem = expected(one_of(wanted), text, start, end)
    problem.choices = tuple(word[1:-1] for word in wanted if word[0] == "'" and word[1].isalpha())
    raise problem


def tokens_of(node: Tree, *types: str) -> list[Token]:
    """The tokens that the grammar keeps, at any depth; only those of `types`, if given."""
    return [
        each for each in node.descendants() if isinstance(each, Token) and (not types or each.type in types)
    ]


def nodes_of(node: Tree, *rules: str) -> list[Tree]:
    """The children that are no tokens; only those of `rules`, if given."""
    return [each for each in node.children if isinstance(each, Tree) and (not rules or each.rule in rules)]


def extent_of(item: Tree | Token) -> Extent:
    tokens = [item] if isinstance(item, str) else tokens_of(item)
    return (tokens[0].start, tokens[-1].end) if tokens else (0, 1)


def skip_blank(text: str, position: int) -> int:
    """The first offset from `position` that is neither space nor comment."""
    return cast("re.Match[str]", _BLANK.match(text, position)).end()


def list_at(
    text: str,
    start: int,
    brackets: str,
    item_at: Callable[[str, int], tuple[T, int]],
    trailing_comma: bool = False,
) -> tuple[list[T], int]:
    """Items between `brackets` with commas between them, and the offset after the list."""
    closing, items = brackets[1], list[T]()
    position = skip_blank(text, expect(brackets[0], text, start))
    may_end = True
    while not (may_end and text.startswith(closing, position)):
        item, position = item_at(text, position)
        items.append(item)
        position = skip_blank(text, position)
        if text.startswith(",", position):
            position, may_end = skip_blank(text, position + 1), trailing_comma
        elif not (may_end := text.startswith(closing, position)):
            raise expected(f"',' or '{closing}'", text, position)
    return items, position + 1


def whole_list(text: str, item_at: Callable[[str, int], tuple[T, int]]) -> list[T]:
    """The items of a value that is one list in braces."""
    items, end = list_at(text, 0, "{}", item_at)
    expect_end(text, end)
    return items


def group_end(up_to_bracket: re.Pattern[str], text: str, start: int, opener: str) -> int:
    """The offset after the bracket that closes the first `opener` from `start`."""
    depth, position = 0, start
    while bracket := up_to_bracket.match(text, position):
        position = bracket.end()
        depth += 1 if text[position - 1] == opener else -1
        if not depth:
            return position
    raise Malformed(f"this '{opener}' is not closed", (start, start + 1))


def expect(mark: str, text: str, position: int) -> int:
    """The offset after `mark`, which must come next."""
    position = skip_blank(text, position)
    if not text.startswith(mark, position):
        raise expected(f"'{mark}'", text, position)
    return position + len(mark)


def expect_end(text: str, position: int) -> None:
    position = skip_blank(text, position)
    if position < len(text):
        raise expected("the end of the value", text, position, len(text))


def int64(digits: str, extent: Extent) -> int:
    """As XLA reads an integer: one up to 2**64 wraps round."""
    magnitude = digits.lstrip("-0")
    value = int(magnitude[:21] or 0) * (-1 if digits[0] == "-" else 1)
    if not -(2**63) <= value < 2**64:
        raise Malformed("this integer does not fit in 64 bits", extent)
    return value - 2**64 if value >= 2**63 else value


def ints_of(item: Tree | Token) -> tuple[int, ...]:
    """The integers in a node, or in a token such as `3x3`."""
    tokens = [item] if isinstance(item, str) else tokens_of(item, "INT", "DXD", "PAD")
    return tuple(int64(digits, extent_of(token)) for token in tokens for digits in _DIGITS.findall(token))


def plain_ints(text: str) -> tuple[int, ...]:
    """The integers in text that a fast path has matched."""
    return tuple(map(int, _DIGITS.findall(text)))


def unquote(quoted: str, start: int = 0) -> str:
    """The contents of a string with C's escapes, to show. Bytes that are not UTF-8 become U+FFFD."""
    if "\\" not in quoted:
        return quoted[1:-1]
    plain = quoted[1:-1].replace("\\'", "'")  # JAX names each argument so, as in `params[\'w\']`.
    if "\\" not in plain and plain.isascii():
        return plain
    return string_bytes(quoted, start).decode(errors="replace")


def utf8(text: str) -> bytes:
    """The bytes that a text had in its file, including any that are not valid UTF-8."""
    return _NO_BYTE.sub("?", text).encode(errors="surrogateescape")


def string_bytes(quoted: str, start: int = 0) -> bytes:
    """The exact contents of a string, which is a token or stands at `start` in its value."""
    start = getattr(quoted, "start", start)

    def replace(escape: re.Match[str]) -> str:
        octal, hexadecimal, short, long, letter = escape.groups()
        if letter in _ESCAPED:
            return _ESCAPED[letter]
        if not letter:
            code = int(octal, 8) if octal else int(hexadecimal or short or long, 16)
            if (octal or hexadecimal) and code <= 0xFF:
                return chr(code if code < 0x80 else 0xDC00 + code)  # One byte of UTF-8.
            if (short or long) and code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code)
        extent = (start + 1 + escape.start(), start + 1 + escape.end())
        raise Malformed(
            f"'{shortened(escape[0])}' is not a valid escape; write '\\\\' for a backslash", extent
        )

    return utf8(_ESCAPE.sub(replace, quoted[1:-1]))

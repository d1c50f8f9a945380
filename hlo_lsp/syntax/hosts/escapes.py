"""Reads the escapes of a host language's string, and writes HLO with them.

A string has three texts:

    written    f32[2]{{0}} ..., op_name=\\"50%%{n}\\"    what the file has
    value      f32[2]{0} ..., op_name="50%{n}"          what XLA gets, once `n` is filled in
    mask       f32[2]{ 0 } ..., op_name= "50%<n>"       what the parser reads

The mask means what the value does, and is as wide as what is written. So padding makes up for each
escape, and never stands inside one of HLO's own strings. It is a tab, so that a copy can drop it again.
"""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from typing import NewType

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.hosts.placeholders import FORMAT, QUOTED_FIELD

RealText = NewType("RealText", str)  # No part of it is a mask.

_ESCAPE = r"""\\(?:\r\n|[\r\n\\'"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2})"""
_UNICODE_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]++\})"
_FIELD = r"\{(?>[^{}]++|\{[^{}]*+\})*+\}"
_PLAIN = r"""[^\\{}%"'/*\r\n]++|//|/\*|\*/|\r\n|[\s\S]"""
_LINE = regex(r"[^\r\n]++")
_LINE_ENDS, _QUOTES = ("\n", "\r", "\r\n"), ("'", '"')


class _Token(NamedTuple):
    start: int
    written: str
    value: str
    is_field: bool


class MaskPart(NamedTuple):
    """A part of a mask, and the offsets of what is written for it."""

    start: int
    end: int
    mask: str


class Escapes(NamedTuple):
    """The ways in which one string is not written as it is meant."""

    quote: str
    has_backslashes: bool
    has_fields: bool  # Its own braces are doubled, as in an f-string.
    has_formats: bool  # Its own percent signs are doubled, as for `absl::StrFormat`.
    is_bytes: bool

    def value(self, written: str) -> RealText:
        """Placeholders stay as they are written."""
        text = "".join(token.value for token in self._tokens(written))
        return RealText(text.encode("latin-1", "replace").decode(errors="replace") if self.is_bytes else text)

    def written(self, value: str) -> RealText:
        if self.has_fields:
            value = value.replace("{", "{{").replace("}", "}}")
        if self.has_formats:
            value = value.replace("%", "%%")
        if self.has_backslashes:
            value = "".join(map(self._escaped, value))
        return RealText(value)

    def padding(self, written: str) -> str:
        """It is empty if the mask needs none, and a space if the value has tabs of its own."""
        if not (self.has_fields or self.has_formats or (self.has_backslashes and "\\" in written)):
            return ""
        return " " if "\t" in self.value(written) else "\t"

    def mask(self, written: str) -> list[MaskPart]:
        padding = self.padding(written)
        if not padding:
            return [MaskPart(0, len(written), written)]
        made: list[MaskPart] = []
        inside, opened_at = "", 0  # The quote or the comment mark that is open, and its index in `made`.
        owed, after_backslash = 0, False
        for token in self._tokens(written):
            start, end = token.start, token.start + len(token.written)
            is_quoted, ends_line = inside in _QUOTES, token.written[-1] in "\r\n"
            mask = _mask_of(token, is_quoted)
            if inside == "//" and token.value in _LINE_ENDS and not ends_line:
                # An escaped line end is a space in the mask, where the comment would hide what follows.
                made[opened_at:] = [each._replace(mask=_blanked(each.mask)) for each in made[opened_at:]]
            opened_at = opened_at if inside else len(made)
            inside = inside if after_backslash else _open_after(inside, token.value)
            after_backslash = is_quoted and token.value == "\\" and not after_backslash
            owed = 0 if ends_line else owed + len(token.written) - len(mask)
            if owed and not is_quoted and token.value != "{":
                made.append(MaskPart(start, start, padding * owed))
                owed = 0
            made.append(MaskPart(start, end, mask))
            if owed and inside not in _QUOTES:
                made.append(MaskPart(end, end, padding * owed))
                owed = 0
        return made

    def _escaped(self, character: str) -> str:
        if character in "\r\n" and len(self.quote) == 3:
            return character
        if character == self.quote:
            return "\\" + character
        is_plain = character.isascii() or not self.is_bytes
        if character == "\t" or (character != "\\" and character.isprintable() and is_plain):
            return character
        return character.encode("unicode_escape").decode()

    def _tokens(self, written: str) -> Iterator[_Token]:
        for found in _token_pattern(self).finditer(written):
            text, kind = found[0], found.lastgroup
            value = _unescaped(text) if kind == "escape" else text[0] if kind == "doubled" else text
            yield _Token(found.start(), text, value, kind == "field")


@cache
def _token_pattern(escapes: Escapes) -> re.Pattern[str]:
    backslashes = [_ESCAPE] if escapes.is_bytes else [_ESCAPE, _UNICODE_ESCAPE]
    forms = {
        "escape": [(each, escapes.has_backslashes) for each in backslashes],
        "doubled": [(r"\{\{|\}\}", escapes.has_fields), ("%%", escapes.has_formats)],
        "field": [(_FIELD, escapes.has_fields), (FORMAT, escapes.has_formats)],
    }
    used = {kind: "|".join(form for form, is_used in each if is_used) for kind, each in forms.items()}
    return re.compile("|".join([*(f"(?P<{kind}>{form})" for kind, form in used.items() if form), _PLAIN]))


def _unescaped(escape: str) -> str:
    if escape[1] in "\r\n":
        return ""
    return codecs.decode(escape.encode(), "unicode_escape", "replace")


def _open_after(inside: str, value: str) -> str:
    if not inside:
        return value if value in (*_QUOTES, "//", "/*") else ""
    closers = {"//": _LINE_ENDS, "/*": ("*/",)}.get(inside, (inside,))
    return "" if value in closers else inside


def _mask_of(token: _Token, is_quoted: bool) -> str:
    _, written, value, is_field = token
    if is_field and is_quoted:
        return QUOTED_FIELD[0] + written[1:-1] + QUOTED_FIELD[1]
    if is_field:
        return _LINE.sub(lambda line: "$".ljust(len(line[0]), "_"), written)
    if not value:
        # The mask keeps a line end that the value lacks, so a string that holds one must not be copied.
        return (QUOTED_FIELD[0] if is_quoted else " ") + written[1:]
    if value != written and value in _LINE_ENDS:
        return repr(value)[1:-1] if is_quoted else " "
    return value


def _blanked(text: str) -> str:
    return _LINE.sub(lambda line: " " * len(line[0]), text)

"""Decides which strings hold a module, and reads them as HLO at the columns where they stand."""

import re
from dataclasses import dataclass

from hlo_lsp.base.text import LINE_END, Position, text_between
from hlo_lsp.syntax.hosts.languages import Literal
from hlo_lsp.syntax.quoting import padded, without_comment

_NOTES = r"(?>\s++|//[^\r\n]*+|/\*.*?\*/|(?:\$[\w{}]++|%s|\{\{\w++\}\}|<<\w++>>)(?=[ \t]*+[\r\n]))*+"
_HEADER = r"HloModule(?:[ \t]++[^\s:]|\s*+[\r\n])"
_ENTRY = r"ENTRY\s++[^\s(]*?(?:\s*+\(|\s*+\{)"
_COMPUTATION = (
    rf"[%\w$.-]++\s*+(?:\([^=]{{0,2000}}?)?\{{{_NOTES}(?:ROOT\s++)?[%\w$.-]++\s++=\s[^;=]{{0,2000}}?\w\("
)
_MODULE = re.compile(rf"{_NOTES}(?:{_HEADER}|{_ENTRY}|{_COMPUTATION})", re.DOTALL)
# A pattern for FileCheck or a regular expression may start as a module does.
_PATTERN = re.compile(
    r"^[ \t;]*+CHECK[\w-]*+:|^(?:(?!//)[^\"\r\n])*?(?:\{\{\.[*+]|\[\[\w++:[%.\[])", re.MULTILINE
)
_DOUBLED_OPENING = re.compile(r"[\w\]})] \{\{[ \t]*+[\r\n]")  # As `str.format` needs it.
_BRACES = re.compile(r"\{\{|\}\}|\{(?>[^{}]++|\{[^{}]*+\})*+\}")
# The parser would take these placeholders' braces for HLO's.
_BRACED = re.compile(r'"(?>[^"\\]++|\\.)*+"|//.*|(\$\{[^{}\s]*+\}|\{\{[A-Z_][A-Z_0-9]*+\}\})')
_PERCENT = re.compile(r"%%(?=[A-Za-z_])")


@dataclass(eq=False)
class Region:
    """A string that holds a module."""

    start: Position
    end: Position
    quote: str
    has_escapes: bool
    has_fields: bool  # Its own braces are doubled, as in an f-string.
    lines: list[str]  # As HLO, without line ends. The first starts at `start`.

    def move(self, shift: int) -> None:
        self.start, self.end = (Position(line + shift, column) for line, column in (self.start, self.end))

    def escaped(self, text: str) -> str:
        """HLO as it must be written in this string."""
        if self.has_fields:
            text = text.replace("{", "{{").replace("}", "}}")
        if self.has_escapes:
            text = text.replace("\\", "\\\\")
            if len(self.quote) == 1:
                text = LINE_END.sub(r"\\n", text).replace(self.quote, "\\" + self.quote)
        return text


def region_of(lines: list[str], literal: Literal) -> Region | None:
    text = text_between(lines, literal.start, literal.end)
    is_one_line = literal.start.line == literal.end.line
    if ("=" not in text or "{" not in text) and (is_one_line or "HloModule" not in text):
        return None
    has_escapes = "r" not in literal.prefix
    has_fields = bool(set("ft") & set(literal.prefix)) or (
        literal.quote[0] in "'\"" and bool(_DOUBLED_OPENING.search(text.replace("\\n", "\n")))
    )
    own = LINE_END.split(text)
    if has_escapes and "\\" in text:
        own = [_unescaped(line) for line in own]
    if has_fields:
        own = [_BRACES.sub(_without_field, line) for line in own]
    if "${" in text or "{{" in text:
        own = [_BRACED.sub(lambda found: _placeholder(found) if found[1] else found[0], line) for line in own]
    if "%%" in text:
        own = [_PERCENT.sub("  ", line) for line in own]
    text = "\n".join(own)
    if not _MODULE.match(text) or (is_one_line and "}" not in text):
        return None
    if ("CHECK" in text or "{{." in text or "[[" in text) and _PATTERN.search(text):
        return None
    return Region(literal.start, literal.end, literal.quote, has_escapes, has_fields, own)


def _unescaped(line: str) -> str:
    """An escaped line end becomes spaces, so a comment before it must go."""
    *earlier, last = re.split(r"(?<!\\)\\n", line.removesuffix("\\"))
    return "  ".join([*(without_comment(padded(each)) for each in earlier), padded(last)])


def _without_field(braces: re.Match[str]) -> str:
    return {"{{": "{ ", "}}": " }"}.get(braces[0]) or _placeholder(braces)


def _placeholder(found: re.Match[str]) -> str:
    return "$".ljust(len(found[0]), "_")

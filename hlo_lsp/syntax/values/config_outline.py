"""Where the keys and values of a JSON `backend_config` are, also if it is escaped or half typed.

`backend_config.py` gives the values. This gives their places, which `json` does not, and follows the JSON of
protocol buffers, with which XLA reads a config: keys may be bare, quotes single, and commas trailing.
"""

import re
from bisect import bisect_left
from enum import Enum, auto
from typing import Literal

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.records import Mutable, field
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.values.grammar import Extent, Malformed

Role = Literal["key", "scalar", "placeholder", "object", "list"]
Path = tuple[str, ...]  # The keys from the outside in. A list adds nothing to it.

_DEEPEST = 100  # Protocol buffers go no deeper either.
_MOST_PARTS = 5000  # Nobody writes more by hand, and a hover must not wait for them.
_TOKEN = regex(
    r"""(?P<quote>["'])(?P<string>(?>[^"'\\\r\n]++|\\.|(?!(?P=quote))["'])*+)(?P<closed>(?P=quote))?
      | (?P<word>[\w.+$-]++) | \S""",
    re.VERBOSE,
)
_START = regex(r"""\s*+\{\s*+"[^"]*+"\s*+:""")
_LITERAL = regex(r"true|false|null|-?[0-9]++(?:\.[0-9]*+)?(?:[eE][+-]?[0-9]++)?")
_PLACEHOLDER = regex(r"[A-Z][A-Z0-9_]++")  # A `RUN:` line may fill it in with `sed`.
_BARE_KEY = regex(r"[A-Za-z_$][\w$]*+")
_ESCAPE = regex(r"\\(.)", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}


class Expecting(Enum):
    KEY = auto()
    COLON = auto()
    VALUE = auto()
    COMMA = auto()
    END = auto()


class ConfigPart(NamedTuple):
    """A key or a value. A string's text and extent are without its quotes, and an object's are its `{`."""

    path: Path  # A key's ends with itself.
    role: Role
    text: str
    extent: Extent


class ConfigOutline(Mutable):
    """It ends at the first mistake, or at a limit. Extents are in the value as it is written."""

    is_escaped: bool
    starts_as_json: bool  # With `{"key":`.
    parts: list[ConfigPart] = field(default_factory=list)
    mistake: Malformed | None = None
    # The rest is about the end of the text, for completion.
    expecting: Expecting = Expecting.VALUE
    path: Path = ()  # Of the object whose key, or the key whose value, comes next.
    open_string: str | None = None  # What is typed of a string that is not closed.


def config_outline(written: str, is_whole: bool = True) -> ConfigOutline:
    """`written` is the attribute's value, or just its start."""
    reader = _OutlineReader(written, is_whole)
    try:
        reader.read()
    except Malformed as mistake:
        reader.outline.mistake = mistake
    return reader.outline


class _OutlineReader:
    def __init__(self, written: str, is_whole: bool) -> None:
        is_escaped = written.startswith('"')
        self._is_whole, self._text = is_whole, written
        self._dropped: list[int] = []  # Where in the text a character of `written` was left out.
        if is_escaped:
            body = written[1:-1] if is_whole else written[1:]
            self._dropped = [-1, *(escape.start() - n for n, escape in enumerate(_ESCAPE.finditer(body)))]
            self._text = _ESCAPE.sub(lambda escape: " " if escape[1] in "nrt" else escape[1], body)
        self._unclosed: list[tuple[str, Path]] = []  # Each bracket's closer, and the path there.
        self.outline = ConfigOutline(is_escaped, bool(_START.match(self._text)))

    def read(self) -> None:
        for token in _TOKEN.finditer(self._text):
            checkpoint()
            if len(self._unclosed) > _DEEPEST or len(self.outline.parts) > _MOST_PARTS:
                return
            if token["quote"] and not token["closed"]:
                if self._is_whole or token.end() < len(self._text):
                    raise Malformed("this string is not closed", self._extent(*token.span()))
                self.outline.open_string = token["string"]
            else:
                self._take(token)
        if self._is_whole and self._unclosed:
            end = len(self._text.rstrip())
            raise Malformed(f"a '{self._unclosed[-1][0]}' is missing at the end", self._extent(end - 1, end))

    def _take(self, token: re.Match[str]) -> None:
        outline, mark = self.outline, token[0]
        expecting, closer = outline.expecting, self._unclosed[-1][0] if self._unclosed else ""
        next_item = Expecting.KEY if closer == "}" else Expecting.VALUE
        if mark == closer and expecting in (Expecting.COMMA, next_item):
            self._unclosed.pop()
            self._end_value()
        elif expecting is Expecting.COMMA and mark == ",":
            outline.expecting = next_item
        elif expecting is Expecting.COLON and mark == ":":
            outline.expecting = Expecting.VALUE
        elif expecting is Expecting.KEY and (token["quote"] or _BARE_KEY.fullmatch(mark)):
            outline.path += (token["string"] if token["quote"] else mark,)
            outline.expecting = Expecting.COLON
            self._note("key", token)
        elif expecting is Expecting.VALUE and mark in _CLOSERS:
            self._note("object" if mark == "{" else "list", token)
            self._unclosed.append((_CLOSERS[mark], outline.path))
            outline.expecting = Expecting.KEY if mark == "{" else Expecting.VALUE
        elif expecting is Expecting.VALUE and (token["quote"] or _LITERAL.fullmatch(mark)):
            self._note("scalar", token)
            self._end_value()
        elif expecting is Expecting.VALUE and _PLACEHOLDER.fullmatch(mark):
            self._note("placeholder", token)
            self._end_value()
        else:
            wanted = {
                Expecting.KEY: "a key",
                Expecting.COLON: "':'",
                Expecting.VALUE: "a value, with quotes around text" if token["word"] else "a value",
                Expecting.COMMA: f"',' or '{closer}'",
                Expecting.END: "nothing more",
            }[expecting]
            found = shortened(mark, 40) if token["quote"] else f"'{shortened(mark, 40)}'"
            raise Malformed(f"expected {wanted}, but found {found}", self._extent(*token.span()))

    def _end_value(self) -> None:
        self.outline.expecting = Expecting.COMMA if self._unclosed else Expecting.END
        self.outline.path = self._unclosed[-1][1] if self._unclosed else ()

    def _note(self, role: Role, token: re.Match[str]) -> None:
        group = "string" if token["quote"] else 0
        extent = self._extent(*token.span(group))
        self.outline.parts.append(ConfigPart(self.outline.path, role, token[group], extent))

    def _extent(self, start: int, end: int) -> Extent:
        return start + bisect_left(self._dropped, start), end + bisect_left(self._dropped, end)

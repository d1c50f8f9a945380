"""HLO inside a Python `repr` or a JSON string: one line, with `\\n` for each line end.

Each escape is replaced by what it stands for and padded with spaces, so that columns stay as they are.
"""

from functools import lru_cache

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.lexis import NAME

_HLO_START = rf"(?>\\[nrt]| )*+(?:(?:HloModule|ENTRY) %?[A-Za-z_]|%{NAME} [(=]|{NAME} \{{\\[nr])"
_OPENING_QUOTE = regex(rf"""(?:(?<!\w)[bu])?(?<!\\)(['"])(?={_HLO_START})""")
# The quotes may not have been copied.
_BARE_HEADER = regex(r'HloModule (?>[^"\\/]++|/(?!/)|\\"|"(?>[^"\\]++|\\.)*+")*+\\[nr]')
# An attribute's value and a comment may quote a module too, and belong to the HLO around them.
_INSIDE_HLO = regex(r"\w=|(?:^|\s)//|/\*")
_BODIES = {quote: regex(rf"(?>[^{quote}\\\r\n]++|\\[^\r\n])*+") for quote in ("'", '"', "")}
_ONE_LINE = regex(r"(?=.)((?>[^\\]++|\\[^n])*+)(\\n)?")
_TOKEN = regex(r'(?>\\x[0-9a-f]{2})++|(?>\\u[0-9a-fA-F]{4})++|\\U000[0-9a-f]{5}|\\.|"|[^\\"]++')
_ESCAPES = {"\\\\": "\\", "\\'": "'", '\\"': '"', "\\/": "/", "\\t": "\t", "\\r": ""}
_BLANK_ESCAPES = regex(r"""(?>\\[nrt]|\s)*+\Z""")
_CODE = regex(r'(?>[^"/]++|/\*.*?\*/|/(?![/*])|"(?>[^"\\]++|\\.)*+")*+(?=//)')
_AS_SPACES = str.maketrans("\r\n\xa0", "   ")


class Quoted(NamedTuple):
    """One string. `start` and `end` are the columns of what is between its quotes."""

    start: int
    end: int
    quote: str
    is_bytes: bool


def strings_in(line: str) -> tuple[Quoted, ...]:
    """The strings on this line that hold several lines of HLO."""
    return _strings_in(line) if "\\n" in line else ()


@lru_cache(maxsize=4)  # Such a line is a whole module, and is asked about many times.
def _strings_in(line: str) -> tuple[Quoted, ...]:
    if _BARE_HEADER.match(line):
        found = [_string_at(line, 0, "", is_bytes=False)]
    else:
        found, at = [], 0
        while opening := _OPENING_QUOTE.search(line, at):
            if not found and _INSIDE_HLO.search(line, 0, opening.start()):
                break
            found.append(_string_at(line, opening.end(), opening[1], opening[0][0] == "b"))
            at = found[-1].end + 1
    return tuple(string for string in found if _has_second_line(line, string))


def _string_at(line: str, start: int, quote: str, is_bytes: bool) -> Quoted:
    body = _BODIES[quote].match(line, start)
    assert body
    return Quoted(start, body.end(), quote, is_bytes)


def _has_second_line(line: str, string: Quoted) -> bool:
    """A notebook or `pprint` gives each line a string of its own, which is not read."""
    first = _ONE_LINE.match(line, string.start, string.end)
    return bool(first and not _BLANK_ESCAPES.match(line, first.end(), string.end))


def padded_lines(line: str, string: Quoted) -> list[str]:
    """The string's lines, without comments. Together they are as long as it is."""
    lines = _ONE_LINE.findall(line, string.start, string.end)
    return [without_comment(padded(text, string.is_bytes)) + (" \n" if end else "") for text, end in lines]


@lru_cache(maxsize=4)
def flattened(line: str) -> str:
    """The line with spaces for its line ends and for all that stands around the HLO."""
    flat = ""
    for string in strings_in(line):
        flat = flat.ljust(string.start) + "".join(padded_lines(line, string)).replace("\n", " ")
    content = line.rstrip("\r\n")
    return flat.ljust(len(content)) + line[len(content) :]


def printed_lines(line: str, string: Quoted) -> list[str]:
    """The lines that printing the string would give, without their ends."""
    lines = _ONE_LINE.findall(line, string.start, string.end)
    return ["".join(_meaning(token, string.is_bytes) for token in _TOKEN.findall(text)) for text, _ in lines]


def escaped(text: str, line: str, column: int) -> str:
    """`text` as it must be written at that column of the line."""
    for string in strings_in(line):
        if string.start <= column <= string.end:
            text = text.replace("\\", "\\\\").replace("\r", "").replace("\n", "\\n")
            return text.replace(string.quote, "\\" + string.quote) if string.quote else text
    return text


def _meaning(token: str, is_bytes: bool) -> str:
    if token[0] != "\\" or len(token) == 2:
        return _ESCAPES.get(token, token)
    if token[1] == "x":
        return bytes.fromhex(token.replace("\\x", "")).decode("utf-8" if is_bytes else "latin-1", "replace")
    encoding = "utf-16-be" if token[1] == "u" else "utf-32-be"
    return bytes.fromhex(token.replace(token[:2], "")).decode(encoding, "replace")


def padded(text: str, is_bytes: bool = False) -> str:
    """Spaces would change one of HLO's own strings, so its padding goes in front of it."""
    if "\\" not in text:
        return text
    pieces: list[str] = []
    padding: dict[int, int] = {}
    opened: int | None = None
    after_backslash = False
    for token in _TOKEN.findall(text):
        meaning = _meaning(token, is_bytes)
        at = len(pieces) if opened is None else opened
        padding[at] = padding.get(at, 0) + len(token) - len(meaning)
        if meaning == '"' and not after_backslash:
            opened = len(pieces) if opened is None else None
        after_backslash = meaning == "\\" and not after_backslash
        pieces.append(meaning.translate(_AS_SPACES))
    return "".join(" " * padding.get(number, 0) + piece for number, piece in enumerate(pieces))


def without_comment(text: str) -> str:
    """On one line, a `//` comment would hide everything after it."""
    code = _CODE.match(text) if "//" in text else None
    return code[0].ljust(len(text)) if code else text

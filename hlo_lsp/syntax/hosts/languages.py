"""Finds the strings of C++ and Python, and the fences of Markdown.

A scanner starts at a line that begins in code, and stops at the next such line. So after an edit
only the lines of the strings and comments that it touched are scanned again.
"""

import re
from collections.abc import Callable

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple


class Literal(NamedTuple):
    """What is between a string's quotes, or between the two lines of a fence."""

    start: Position
    end: Position
    quote: str = ""
    prefix: str = "r"  # As in Python: `r` if a backslash is no escape, and `f` if braces hold fields.
    is_read: bool = True  # An ordinary C++ string is only searched for the names that a test looks up.


# Takes the lines and a line number. Returns the literals, and the number of the next line to scan.
Scanner = Callable[[list[str], int], tuple[list[Literal], int]]

_CPP_TOKEN = regex(
    r"""//.*|(/\*)|(?<!\w)(?:u8|[uUL])?R"([^\s()\\]{0,16})\(|"((?>[^"\\]++|\\.)*+)"?"""
    r"""|(?<![0-9A-Fa-f])'(?>[^'\\]|\\.){1,8}+'"""
)
_PYTHON_TOKEN = regex(r"""#.*|((?<!\w)[rRfFbBuUtT]{1,2})?("{3}|'{3}|["'])""")
_PYTHON_BODIES = {
    quote: regex(rf"(?>[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+", re.DOTALL)
    for quote in ('"""', "'''", '"', "'")
}
_FENCE = regex(r"[ \t]*+(?:[-*+] ++|[0-9]{1,9}[.)] ++)?(`{3,}+(?!.*`)|~{3,}+)")


def cpp(lines: list[str], number: int) -> tuple[list[Literal], int]:
    found: list[Literal] = []
    column = 0
    while token := _CPP_TOKEN.search(lines[number], column):
        column = token.end()
        if token[3] is not None:
            start, end = (Position(number, at) for at in token.span(3))
            found.append(Literal(start, end, '"', "", is_read=False))
        elif token.lastindex:
            start, closer = Position(number, column), "*/" if token[1] else f'){token[2]}"'
            while (column := lines[number].find(closer, column)) < 0:
                number, column = number + 1, 0
                if number == len(lines):
                    return found, number
            found += [] if token[1] else [Literal(start, Position(number, column), closer)]
            column += len(closer)
    return found, number + 1


def python(lines: list[str], number: int) -> tuple[list[Literal], int]:
    found: list[Literal] = []
    column = 0
    while (token := _PYTHON_TOKEN.search(lines[number], column)) and (quote := token[2]):
        start, column = Position(number, token.end()), token.end()
        while (body := _PYTHON_BODIES[quote].match(lines[number], column)) and not (
            lines[number].startswith(quote, body.end())
        ):
            continues = len(quote) == 3 or lines[number].rstrip("\r\n").endswith("\\")
            number, column = number + 1, 0
            if number == len(lines) or not continues:
                return found, number
        assert body
        found.append(Literal(start, Position(number, body.end()), quote, (token[1] or "").lower()))
        column = body.end() + len(quote)
    return found, number + 1


def markdown(lines: list[str], number: int) -> tuple[list[Literal], int]:
    if not (fence := _FENCE.match(lines[number])):
        return [], number + 1
    for last in range(number + 1, len(lines)):
        text = lines[last].strip()
        if text.startswith(fence[1]) and not text.strip(fence[1][0]):
            return [Literal(Position(number + 1, 0), Position(last, 0), fence[1])], last + 1
    return [], len(lines)


def notebook(lines: list[str], number: int) -> tuple[list[Literal], int]:
    """For the lines that `cells_as_python` gives."""
    return python(lines, number)


_BY_SUFFIX: dict[str, Scanner] = {
    **dict.fromkeys(("cc", "cpp", "cxx", "h", "hh", "hpp", "cu", "cuh", "inc"), cpp),
    **dict.fromkeys(("py", "pyi"), python),
    **dict.fromkeys(("md", "markdown"), markdown),
    "ipynb": notebook,
}
_BY_LANGUAGE: dict[str, Scanner] = {
    **dict.fromkeys(("cpp", "cuda", "cuda-cpp"), cpp),
    "python": python,
    "markdown": markdown,
}


def scanner_for(name: str, language: str = "", is_cell: bool = False) -> Scanner | None:
    """None if the file is HLO itself. `language` is an editor's name for it."""
    if is_cell:
        return None if language == "hlo" else _BY_LANGUAGE.get(language, python)
    _, dot, suffix = name.lower().rpartition(".")
    return _BY_SUFFIX.get(suffix if dot else "") or _BY_LANGUAGE.get(language)

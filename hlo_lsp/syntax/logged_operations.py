"""Finds an operation that XLA quotes without names, in the middle of a log message.

Trying algorithm eng0{} for conv (f32[8,4,9], u8[0]) custom-call(f32[8,4,9], f32[4,4,3]) is taking a while...
"""

import re

_ARRAY = r"[a-z][a-z0-9]*+\[[0-9,<=?]*+\](?:\{[^{} ]*+\})?"
_ARRAYS = rf"{_ARRAY}(?>, (?:/\*index=[0-9]++\*/)?{_ARRAY})*+"
# Two words come first, and no ` = `, so that a slip in a line of HLO is not taken for a message.
_WORDS = r"(?:(?!/[/*]| = ).){0,500}?"
_MESSAGE = rf"(?>{_WORDS}[a-z] [a-z]){_WORDS} "
_OPERATION = rf"{_MESSAGE}((?:{_ARRAY}|\({_ARRAYS}\)) [a-z][a-z-]*+\({_ARRAYS}\))"
_ATTRIBUTE = r", [a-z_-]++="
_PIECE = r'"(?>[^"\\]++|\\.)*+"|[{}]|[^{}",\s]++|.'


def logged_operation(line: str) -> tuple[int, int] | None:
    """The columns at which it starts and ends."""
    # Such an operation's last operand ends in a bracket, where any other ends in a name.
    match = re.match(_OPERATION, line) if "})" in line or "])" in line else None
    if not match:
        return None
    end, attribute = match.end(), re.compile(_ATTRIBUTE)
    while key := attribute.match(line, end):
        end = _value_end(line, key.end())
    return None if "*/" in line[end:] else (match.start(1), end)


def _value_end(line: str, at: int) -> int:
    depth = 0
    for piece in re.compile(_PIECE).finditer(line, at):
        if not depth and (piece[0].isspace() or line.startswith(", ", piece.start())):
            break
        depth += (piece[0] == "{") - (piece[0] == "}")
        at = piece.end()
    return at - line.endswith((".", ":"), 0, at)  # The sentence's own punctuation.

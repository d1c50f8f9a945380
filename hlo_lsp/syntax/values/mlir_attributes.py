"""Reads a dictionary of MLIR attributes, such as `{uplo = 76 : ui8, name = "x"}`."""

from typing import TypeAlias

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple


class Typed(NamedTuple):
    """A value whose type JSON cannot say: `76 : ui8`, or `array<i64: 1, 2>` with the type `array<i64>`."""

    value: "Value"
    type: str


class Verbatim(NamedTuple):
    """Any other kind of attribute, such as `dense<1> : tensor<2xi8>` or `unit`, as it is written."""

    text: str


Value: TypeAlias = "bool | int | float | str | bytes | Typed | Verbatim | list[Value] | Fields | None"
Fields: TypeAlias = dict[str, Value]

_DEEPEST = 200
_STRING = r'"(?>[^"\\]++|\\[0-9a-fA-F]{2}|\\[nt"\\])*+"'
_KEY = regex(rf"\s*+([A-Za-z_][\w$.]*+|{_STRING})\s*+(=?)")
_MARK = regex(r"\s*+([][{},]?)")
_QUOTED = regex(_STRING)
_PIECE = regex(rf'{_STRING}|->|[^"]')
_ESCAPE = regex(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_NUMBER = regex(r"(-?[0-9]{1,40}+)(\.[0-9]*+(?:[eE][+-]?[0-9]++)?)?(?:\s*+:\s*+(\w++))?")
_ARRAY = regex(r"array<\s*+(\w++)\s*+(?::([^<>]*+))?>")


def read_dictionary(text: str) -> Fields | None:
    """None if the text is anything else."""
    try:
        value, end = _value_at(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) and end == len(text) else None


def _value_at(text: str) -> tuple[Value, int]:
    """The value that the text starts with, and its end."""
    outermost: list[Value] = []
    unclosed: list[list[Value] | Fields] = [outermost]
    at = 0
    while len(unclosed) < _DEEPEST:
        parent = unclosed[-1]
        if isinstance(parent, list):
            value, at = _item_at(text, at)
            parent.append(value)
        else:
            key = _KEY.match(text, at)
            if not key or (name := _name(key[1])) in parent:
                break
            value, at = _item_at(text, key.end()) if key[2] else (Verbatim("unit"), key.end())
            parent[name] = value
        mark, after = _mark_at(text, at)
        if isinstance(value, list | dict):
            unclosed.append(value)
            if mark not in ("]", "}"):
                continue
        while mark == ("}" if isinstance(unclosed[-1], dict) else "]") and len(unclosed) > 1:
            unclosed.pop()
            mark, after = _mark_at(text, after)
        if len(unclosed) == 1 and not mark:
            return outermost[0], after
        if mark != "," or len(unclosed) == 1:
            break
        at = after
    raise ValueError("These are not MLIR attributes.")


def _mark_at(text: str, at: int) -> tuple[str, int]:
    """The bracket or comma that comes next, or "", and the offset after it."""
    found = _MARK.match(text, at)
    return (found[1], found.end()) if found else ("", at)


def _item_at(text: str, at: int) -> tuple[Value, int]:
    """A single value, or an empty list or dictionary if one opens here."""
    mark, start = _mark_at(text, at)
    if mark in ("[", "{"):
        return ([] if mark == "[" else {}), start
    end, depth = start, 0
    while (piece := _PIECE.match(text, end)) and (depth or piece[0] not in ("]", "}", ",")):
        depth += (piece[0] in ("<", "(", "[", "{")) - (piece[0] in (">", ")", "]", "}"))
        end = piece.end()
    if mark or depth or end == start:
        raise ValueError("A value is missing or unfinished.")
    return _single(text[start:end].rstrip()), end


def _single(text: str) -> Value:
    if _QUOTED.fullmatch(text):
        return _contents(text)
    if array := _ARRAY.fullmatch(text):
        items = array[2].split(",") if array[2] else []
        return Typed([_scalar(item.strip()) for item in items], f"array<{array[1]}>")
    return _scalar(text)


def _scalar(text: str) -> Value:
    if text in ("true", "false"):
        return text == "true"
    if not (number := _NUMBER.fullmatch(text)):
        return Verbatim(text)
    value = float(number[1] + number[2]) if number[2] else int(number[1])
    default_type = "f64" if number[2] else "i64"
    return value if number[3] in (None, default_type) else Typed(value, number[3])


def _name(key: str) -> str:
    return str(_contents(key)) if key.startswith('"') else key


def _contents(quoted: str) -> str | bytes:
    """Bytes if it is not UTF-8, as a serialised kernel is not."""
    data = _ESCAPE.sub(lambda m: _ESCAPED.get(m[1]) or bytes([int(m[1], 16)]), quoted[1:-1].encode())
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data

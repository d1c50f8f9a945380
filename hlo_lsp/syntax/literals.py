"""Holds the text of a literal against its shape.

Literals reach megabytes, so a regular one is checked by string operations alone. The rest,
and every wrong one, is walked token by token, by the same rules as XLA's parser.
"""

import re
from math import inf, isfinite

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.shape import ELEMENT_BITS, UNBOUNDED, Shape
from hlo_lsp.syntax.values.grammar import (
    BLANK,
    Extent,
    Malformed,
    expect,
    expect_end,
    expected,
    int64,
    skip_blank,
)

_F32_MAX = 2.0**128 - 2.0**104
# The largest finite value, and the least that no longer rounds to it. Types not here saturate.
_FLOAT_LIMITS = {
    "f8e3m4": (15.5, 15.75),
    "f8e4m3b11fnuz": (30.0, 31.0),
    "f8e4m3": (240.0, 248.0),
    "f8e4m3fnuz": (240.0, 248.0),
    "f8e4m3fn": (448.0, 464.00000000000006),
    "f8e5m2": (57344.0, 61440.0),
    "f8e5m2fnuz": (57344.0, 61440.0),
    "f8e5m3fnu": (114688.0, 118784.00000000001),
    "f8e8m0fnu": (2.0**127, 1.5 * 2.0**127),
    "f16": (65504.0, 65520.0),
    "bf16": (2.0**128 - 2.0**120, 2.0**128 - 2.0**119),
    "f32": (_F32_MAX, 2.0**128 - 2.0**103),
    "c64": (_F32_MAX, _F32_MAX + 2.0**75),
}
_NAN_PAYLOAD_BITS = {"f8e5m2": 2, "f8e4m3": 3, "f8e3m4": 4, "bf16": 7, "f16": 10, "f32": 23, "c64": 23}
_NAN_PAYLOAD_BITS |= {"f64": 52, "c128": 52}
_QUIET_NAN = 1 << 51

_DECIMAL = r"-?(?:[0-9]++\.?[0-9]*+|(?<=-)\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
_NUMBER = rf"{_DECIMAL}|-?(?:inf|nan(?:\(0x[0-9a-fA-F]++\))?)"
_TOKEN = regex(rf"{BLANK}(?:([{{}}(),]|\.\.\.)|({_NUMBER}|true|false)(?![A-Za-z_])|([\w.+-]++|\S|\Z))")
_INTEGER = regex(r"-?[0-9]+")
_SHAPE_START = regex(r"[(]{0,16}+[a-z]++[0-9]*+\[")
_COMMENT = regex(r"/\*[^*]*+\*/")
_BRACKETS = str.maketrans("{}(),", "     ")
_NOT_SKELETON = bytes(set(range(128)) - set(b"{}(),"))


# Values that surely have their type's form, by the first letter of its name.
_PLAIN = {
    "p": "true|false|0|1",
    "s": "-?[0-9]{1,18}+",
    "f": r"-?(?:[0-9]{1,18}+(?:\.[0-9]*+)?(?:e[+-]?[0-9]{1,2}+)?|inf|nan)",
}
_PLAIN |= {"u": _PLAIN["s"], "b": _PLAIN["f"], "c": _PLAIN["f"]}
_LISTING = r"(?>[{( \r\n]*+(?:%s)[}) \r\n]*+(?:,|\Z))++"
_RUN = r"(?> ?(?:%s),){1,512}+"


class Oddities(NamedTuple):
    """What deserves a note in a literal that is no error."""

    elision: Extent | None = None  # The first `...`.
    lone_value: Extent | None = None  # The first value that stands, without braces, for many.
    shapes: tuple[Extent, ...] = ()  # Those that XLA wrote before the values until 2019.


def check_literal(text: str, shape: Shape) -> Oddities:
    """Raises `Malformed`."""
    if is_regular(text, shape):
        return Oddities()
    reader = LiteralReader(text)
    expect_end(text, reader.read(shape, 0))
    return Oddities(reader.elision, reader.lone_value, tuple(reader.shapes))


def is_regular(text: str, shape: Shape) -> bool:
    """Whether it is surely right. A right one may still be irregular."""
    kind = shape.element_type
    if not shape.is_array or not 0 < shape.element_count <= len(text) or any(shape.dynamic):
        return False
    if "/" in text:
        text = _COMMENT.sub(" ", text)
    if not re.fullmatch(_LISTING % _PLAIN[kind[0]], text):
        return False
    marks = text.encode().translate(None, _NOT_SKELETON)
    skeleton = b"(,)" if kind[0] == "c" else b""
    for size in reversed(shape.dims):
        if size * (len(skeleton) + 1) > len(marks):
            return False
        skeleton = b"{" + (skeleton + b",") * (size - 1) + skeleton + b"}"
    return marks == skeleton and _all_fit(text, kind)


def _all_fit(text: str, kind: str) -> bool:
    """Whether these plain values are surely within their type's range."""
    words = set(text.translate(_BRACKETS).split())
    if kind[0] in "su":
        low, high = _integer_range(kind)
        numbers = list(map(int, words))
        return low <= min(numbers) and max(numbers) <= high
    if kind not in _FLOAT_LIMITS:
        return True
    if kind.endswith("fnu"):  # These have no sign, and one has no zero.
        return False
    return max(filter(isfinite, map(abs, map(float, words))), default=0) < _FLOAT_LIMITS[kind][1]


def _integer_range(kind: str) -> tuple[int, int]:
    bits = ELEMENT_BITS[kind]
    if kind[0] == "u" and bits < 64:
        return 0, 2**bits - 1
    return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1  # A u64 may be written as its bits in an s64.


class LiteralReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.elision: Extent | None = None
        self.lone_value: Extent | None = None
        self.shapes: list[Extent] = []

    def read(self, shape: Shape, position: int) -> int:
        """Check the literal at `position`, and return the offset after it."""
        text = self.text
        pending: list[Shape | str] = [shape]
        while pending:
            item = pending.pop()
            position = skip_blank(text, position)
            if isinstance(item, Shape) and _SHAPE_START.match(text, position):
                position = self._after_shape(item, position)
            if item == ",":
                position += text.startswith(",", position)  # XLA does without it.
            elif isinstance(item, str):
                position = expect(item, text, position)
            elif item.is_tuple:
                position = skip_blank(text, expect("(", text, position))
                pending.append(")")
                if not text.startswith(")", position):
                    separated: list[Shape | str] = [part for e in item.elements for part in (",", e)]
                    pending += separated[:0:-1]
            elif item.is_array and UNBOUNDED not in item.dims:
                position = self._array(item, position)
            else:
                raise Malformed(f"there are no constants of shape {shortened(str(item))}", (0, len(text)))
        return position

    def _after_shape(self, shape: Shape, start: int) -> int:
        written = str(shape.bare)
        if not (shape.dims or shape.elements) or not self.text.startswith(written, start):
            return start
        end = skip_blank(self.text, start + len(written))
        self.shapes.append((start, end))
        return end

    def _array(self, shape: Shape, position: int) -> int:
        dims = shape.dims
        opened: list[int] = []  # Where each open brace is,
        seen: list[int] = []  # and how many items it has had.
        values, capacity = 0, shape.element_count
        kind = shape.element_type
        run, stepping_until = re.compile(_RUN % _PLAIN[kind[0]]), 0
        while True:
            # Take plain values many at a time, so that one slip in a megabyte is found quickly.
            if seen and len(seen) == len(dims) and position >= stepping_until and kind[0] != "c":
                plain = run.match(self.text, position)
                count, stepping_until = (plain[0].count(","), plain.end()) if plain else (0, 0)
                if plain and seen[-1] + count <= dims[-1] and _all_fit(plain[0], kind):
                    seen[-1], values, position = seen[-1] + count, values + count, plain.end()
                    checkpoint()
                    continue
            token = self._token(position)
            mark, position = token[1], token.end()
            extent = token.span(token.lastindex or 0)
            if mark == "{":
                if len(seen) == len(dims):
                    depth = (
                        f"has only {len(dims)} levels of braces" if dims else "is a scalar, without braces"
                    )
                    raise Malformed(f"{shortened(str(shape.bare))} {depth}", extent)
                self._count(seen, shape, extent)
                opened.append(extent[0])
                seen.append(0)
            elif mark == "}" and seen:
                start, count = opened.pop(), seen.pop()
                if count != dims[len(seen)]:
                    raise Malformed(_miscount(shape, len(seen), str(count)), (start, position))
                checkpoint()
            elif mark == "..." and len(seen) == 1:
                seen[0] = dims[0]
                self.elision = self.elision or extent
            elif mark == "...":
                raise Malformed("'...' stands for a whole array: write '{...}'", extent)
            elif token[2] or mark == "(":
                position = self._element(token, kind)
                extent = (extent[0], position)
                if len(seen) == len(dims):
                    self._count(seen, shape, extent)
                elif seen or mark:
                    raise Malformed(
                        f"expected '{{': {shortened(str(shape.bare))} nests {len(dims)} deep", extent
                    )
                elif capacity > 1:
                    self.lone_value = self.lone_value or extent
                values += 1
                if values > capacity:
                    raise Malformed(f"{shortened(str(shape.bare))} has no room for this value", extent)
                if not values % 512:
                    checkpoint()
            elif mark != ",":
                raise expected("a value or '}'" if seen else "'{'" if dims else "a value", self.text, *extent)
            if not seen:
                return position

    def _token(self, position: int) -> re.Match[str]:
        token = _TOKEN.match(self.text, position)
        if not token:
            raise expected("a value", self.text, skip_blank(self.text, position))
        return token

    @staticmethod
    def _count(seen: list[int], shape: Shape, extent: Extent) -> None:
        if seen:
            seen[-1] += 1
            if seen[-1] > shape.dims[len(seen) - 1]:
                raise Malformed(_miscount(shape, len(seen) - 1, "more"), extent)

    def _element(self, token: re.Match[str], kind: str) -> int:
        extent = token.span(token.lastindex or 0)
        if (token[1] == "(") != (kind[0] == "c"):
            form = "a pair such as (1, 0)" if kind[0] == "c" else "no pair: only complex values are"
            raise Malformed(f"a value of type {kind} is {form}", extent)
        if token[2]:
            _check_scalar(token[2], kind, extent)
            return token.end()
        position = token.end()
        for after in ",)":
            part = self._token(position)
            if not part[2]:
                raise expected("a number", self.text, *part.span(part.lastindex or 0))
            # XLA ignores the payload of an imaginary NaN.
            _check_scalar(part[2] if after == "," else part[2].partition("(")[0], kind, part.span(2))
            position = expect(after, self.text, part.end())
        return position


def _miscount(shape: Shape, dimension: int, found: str) -> str:
    size = shape.dims[dimension]
    return (
        f"dimension {dimension} of {shortened(str(shape.bare))} has size {size}, but the literal has {found}"
    )


def _check_scalar(word: str, kind: str, extent: Extent) -> None:
    if word in ("true", "false"):
        if kind != "pred":
            raise Malformed(f"'{word}' is a pred, not a value of type {kind}", extent)
    elif kind == "pred" or kind[0] in "su":
        if not _INTEGER.fullmatch(word):
            wanted = "'true', 'false' or an integer" if kind == "pred" else "an integer"
            raise Malformed(f"a value of type {kind} is {wanted}, not '{shortened(word)}'", extent)
        value = int64(word, extent)
        low, high = (value, value) if kind == "pred" else _integer_range(kind)
        if not low <= value <= high:
            raise Malformed(f"{shortened(word)} does not fit in {kind}, which holds {low} to {high}", extent)
    elif "(" in word:
        payload = int(word[word.index("(") + 1 : -1], 16)
        if payload != _QUIET_NAN and not 0 < payload < 1 << _NAN_PAYLOAD_BITS.get(kind, 0):
            raise Malformed(f"this NaN's payload does not fit in {kind}", extent)
    elif not word.endswith(("inf", "nan")):
        _check_float(word, kind, extent)


def _check_float(word: str, kind: str, extent: Extent) -> None:
    value = float(int64(word, extent) if _INTEGER.fullmatch(word) else word)
    largest, limit = _FLOAT_LIMITS.get(kind, (1.7976931348623157e308, inf))
    if abs(value) >= limit:
        raise Malformed(
            f"{shortened(word)} does not fit in {kind}, whose largest value is {largest:g}", extent
        )
    if kind == "f8e8m0fnu" and value <= 0:
        raise Malformed("f8e8m0fnu holds only positive values", extent)
    if kind == "f8e5m3fnu" and value < 0:
        raise Malformed("f8e5m3fnu holds no negative values", extent)

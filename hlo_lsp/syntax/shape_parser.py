"""Text to shapes. Each distinct text is read once; only unusual arrays go to the grammar."""

import re

from hlo_lsp.syntax.driver import Reading
from hlo_lsp.syntax.extents import Window
from hlo_lsp.syntax.lexis import MAX_DEPTH, Mistake
from hlo_lsp.syntax.shape import ELEMENT_BITS, Layout, Shape, array, tuple_of

_NUMBERS = r"[0-9]{1,18}+(?>,[0-9]{1,18}+){0,63}+"
_PLAIN_ARRAY = re.compile(rf"([a-z0-9]++)\[({_NUMBERS})?\](?:\{{({_NUMBERS})\}})?")
_TUPLE_PIECE = re.compile(
    r"(?:/\*index=[0-9]++\*/)?(\(*+)([a-z0-9]++\[[^\[\]{}() ]*+\](?:\{[^{} ]*+\})?)(\)*+)(?:, |\Z)"
)
_CACHE_LIMIT = 20_000

known_shapes: dict[str, Shape] = {}


def parse_shape(text: str) -> Shape | None:
    """None if `text` is not exactly one well-formed shape."""
    shape = known_shapes.get(text) or _plain_array(text) or _plain_tuple(text) or _by_grammar(text)
    if shape and text not in known_shapes:
        if len(known_shapes) > _CACHE_LIMIT or (len(text) > 2000 and _crowded()):
            known_shapes.clear()
        known_shapes[text] = shape
    return shape


def _crowded() -> bool:
    """Typing in a wide tuple makes a long new text at each key."""
    return sum(map(len, list(known_shapes))) > 8 * 2**20


def _plain_array(text: str) -> Shape | None:
    match = _PLAIN_ARRAY.fullmatch(text)
    if not match or match[1] not in ELEMENT_BITS:
        return None
    dims, order = (tuple(map(int, group.split(","))) if group else () for group in (match[2], match[3]))
    if order and len(order) != len(dims):
        return None
    return array(match[1], dims, layout=Layout(order) if order else None)


def _plain_tuple(text: str) -> Shape | None:
    if not text.startswith("(") or not text.endswith(")"):
        return None
    stack: list[list[Shape]] = [[]]
    at = 0
    while at < len(text):
        match = _TUPLE_PIECE.match(text, at)
        if not match or stack[0] or len(stack) + len(match[1]) > MAX_DEPTH:
            return None
        if match[1]:
            stack += [[] for _ in match[1]]
        element = known_shapes.get(match[2]) or parse_shape(match[2])
        if not element or len(match[3]) >= len(stack):
            return None
        stack[-1].append(element)
        for _ in match[3]:
            finished = tuple_of(stack.pop())
            stack[-1].append(finished)
        at = match.end()
    return stack[0][0] if len(stack) == 1 else None


def _by_grammar(text: str) -> Shape | None:
    window = Window(text)
    try:
        reading = Reading(window, window.skip_space(0), "shape")
        shape: Shape = reading.run().shape
        return shape if window.skip_space(reading.end) == len(text) else None
    except Mistake:
        return None

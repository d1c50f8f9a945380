"""The bytes that a shape takes, with and without padding, and the memory space that holds them."""

from collections.abc import Callable
from functools import lru_cache
from itertools import zip_longest
from math import prod

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, MOST_ELEMENTS, Shape

HOST_SPACE = 5
MOST_BYTES = 2**63  # XLA refuses a larger array, and Python would not print a much larger number.


def capped(size: int) -> int:
    return min(size, MOST_BYTES)


def data_bytes(shape: Shape, size: Callable[[Shape], int] | None = None) -> int:
    """Of all its arrays, without a tuple's pointers. `size` may be `padded_bytes`."""
    if not shape.is_tuple:
        return size(shape) if size else shape.byte_size
    total, pending = 0, [shape]
    while pending:
        shape = pending.pop()
        if shape.is_tuple:
            pending += shape.elements
        else:
            total += size(shape) if size else shape.byte_size
    return total


def memory_space(shape: Shape | None) -> int:
    return shape.layout.memory_space if shape and shape.layout else 0


class TiledDimension(NamedTuple):
    dimensions: tuple[int, ...]  # Several if the tile combines them, and none if the array has too few.
    size: int
    padded_size: int


@lru_cache(maxsize=1024)
def padded_bytes(shape: Shape) -> int:
    """As in XLA, only the outermost tile pads. Without tiles or tail padding, this is `byte_size`."""
    layout = shape.layout
    if not layout or not shape.is_array or not shape.byte_size:
        return shape.byte_size
    if sorted(layout.minor_to_major) != list(range(shape.rank)):
        return shape.byte_size
    count = min(prod(each.padded_size for each in padded_dimensions(shape)), MOST_ELEMENTS)
    bits = layout.element_bits or rounded_up(ELEMENT_BITS[shape.element_type], 8)
    return rounded_up(rounded_up(count, layout.tail_padding) * bits, 8) // 8


def padded_dimensions(shape: Shape) -> list[TiledDimension]:
    """From minor to major, for an array with a valid layout."""
    assert shape.layout
    tile = shape.layout.tiles[0][::-1] if shape.layout.tiles else ()
    groups: list[tuple[list[int], int]] = []
    for dimension, step in zip_longest(shape.layout.minor_to_major, tile):
        if step != COMBINED or not groups:  # A combined one joins the next more minor dimension.
            groups.append(([], step or 1))
        if dimension is not None:
            groups[-1][0].append(dimension)
    sized = [(tuple(group), prod(shape.dims[each] for each in group), step) for group, step in groups]
    return [TiledDimension(group, size, rounded_up(size, step)) for group, size, step in sized]


def rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step if step > 0 else number

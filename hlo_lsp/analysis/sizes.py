"""The bytes that a shape takes, with and without padding, and the memory space that holds them."""

from math import prod

from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, Shape

HOST_SPACE = 5
MOST_BYTES = 2**63  # XLA refuses a larger array, and Python would not print a much larger number.


def capped(size: int) -> int:
    return min(size, MOST_BYTES)


def data_bytes(shape: Shape) -> int:
    """Of all its arrays, without a tuple's pointers."""
    total, pending = 0, [shape]
    while pending:
        shape = pending.pop()
        if shape.is_tuple:
            pending += shape.elements
        else:
            total += shape.byte_size
    return total


def memory_space(shape: Shape | None) -> int:
    return shape.layout.memory_space if shape and shape.layout else 0


def padded_bytes(shape: Shape) -> int:
    """As in XLA, only the outermost tile pads. Without tiles or tail padding, this is `byte_size`."""
    layout = shape.layout
    if not layout or not shape.is_array or not shape.byte_size:
        return shape.byte_size
    if sorted(layout.minor_to_major) != list(range(shape.rank)):
        return shape.byte_size
    sizes = [shape.dims[dimension] for dimension in layout.minor_to_major]
    tile = layout.tiles[0][::-1] if layout.tiles else ()
    sizes += [1] * (len(tile) - len(sizes))
    rounded = 0
    for number, step in enumerate(tile):
        if step == COMBINED and number:  # It joins the next more minor dimension before that is padded.
            sizes[rounded], sizes[number] = sizes[rounded] * sizes[number], 1
        else:
            rounded = number
    count = prod(map(_rounded_up, sizes, tile)) * prod(sizes[len(tile) :])
    bits = layout.element_bits or _rounded_up(ELEMENT_BITS[shape.element_type], 8)
    return _rounded_up(_rounded_up(count, layout.tail_padding) * bits, 8) // 8


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step if step > 0 else number

"""Sets of tuple elements, as the bits of an integer.

A shape and everything nested in it are numbered in the order of the text, so bit 0 is the whole:

    (f32[], (s32[], pred[]))
    0 1     2 3     4

An element's bit is never set without that of the tuple around it.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, repeat
from weakref import WeakKeyDictionary

from hlo_lsp.syntax.shape import Index, Shape, tuple_of

WHOLE = -1  # Every bit, of any shape.

# Where shapes are left out, each line can double one. Larger shapes are never taken apart.
_MAX_BITS = 2**16

_starts: WeakKeyDictionary[Shape, list[int]] = WeakKeyDictionary()


@lru_cache(maxsize=256)  # Much quicker to ask than the weak dictionary.
def starts(shape: Shape) -> list[int]:
    """The bit of each element of a tuple, and last the number of bits."""
    pending = [shape]
    while pending:
        top = pending.pop()
        if top in _starts:
            continue
        if missing := [element for element in top.elements if element.is_tuple and element not in _starts]:
            pending += [top, *missing]
        else:
            sizes = [_starts[element][-1] if element.is_tuple else 1 for element in top.elements]
            _starts[top] = list(accumulate(sizes, initial=1))
    return _starts[shape]


@lru_cache(maxsize=256)
def full(shape: Shape | None) -> int:
    """All of the shape's bits, or WHOLE if there are too many."""
    if shape is None or not shape.is_tuple:
        return 1
    size = starts(shape)[-1]
    return (1 << size) - 1 if size <= _MAX_BITS else WHOLE


def part(shape: Shape, mask: int, number: int) -> int:
    """What `mask` holds of one element, as a mask of that element."""
    bounds = starts(shape)
    return mask >> bounds[number] & (1 << bounds[number + 1] - bounds[number]) - 1


def parts(shape: Shape, mask: int) -> Iterator[tuple[int, int]]:
    """The number and `part` of each element that `mask` touches."""
    bounds, bit = starts(shape), 1
    if mask == full(shape) and bounds[-1] == len(bounds):  # All of a flat tuple, which may be very wide.
        yield from zip(range(len(bounds) - 1), repeat(1))
        return
    mask >>= 1
    while mask:
        number = bisect_right(bounds, bit + (mask & -mask).bit_length() - 1) - 1
        mask >>= bounds[number] - bit
        size = bounds[number + 1] - bounds[number]
        yield number, mask & (1 << size) - 1
        mask >>= size
        bit = bounds[number + 1]


def nested(shape: Shape, number: int, mask: int) -> int:
    """The mask of a tuple that holds `mask` of one element and no other."""
    return (mask | 1) << starts(shape)[number] | 1


def bits_of(mask: int) -> Iterator[int]:
    bit = -1
    while mask:
        step = (mask & -mask).bit_length()
        bit, mask = bit + step, mask >> step
        yield bit


def bit_at(shape: Shape, index: Index) -> int:
    bit = 0
    for number in index:
        bit += starts(shape)[number]
        shape = shape.elements[number]
    return bit


def missing(shape: Shape, mask: int) -> list[tuple[Index, int, Shape]]:
    """The outermost elements that `mask` lacks, in order, each with its bit and shape."""
    found = []
    pending: list[tuple[Index, int, Shape]] = [((), 0, shape)]
    while pending:
        index, bit, inner = pending.pop()
        if not mask >> bit & 1:
            found.append((index, bit, inner))
        elif inner.is_tuple:
            bounds = starts(inner)
            lacking = [number for number, _ in parts(inner, ~mask >> bit & full(inner))]
            pending += [((*index, n), bit + bounds[n], inner.elements[n]) for n in reversed(lacking)]
    return found


def narrowed(shape: Shape, mask: int) -> Shape:
    """The shape with only the elements of `mask`."""
    if mask == full(shape):
        return shape
    stack: list[tuple[Shape, Iterator[tuple[int, int]], list[Shape]]] = [(shape, parts(shape, mask), [])]
    while True:
        outer, rest, kept = stack[-1]
        for number, bits in rest:
            element = outer.elements[number]
            if bits != full(element):
                stack.append((element, parts(element, bits), []))
                break
            kept.append(element)
        else:
            stack.pop()
            if not stack:
                return tuple_of(kept)
            stack[-1][2].append(tuple_of(kept))


def parent_bits(shape: Shape) -> list[int]:
    """For each bit, that of the tuple around it."""
    parents: list[int] = []
    pending = [(shape, 0)]
    while pending:
        inner, parent = pending.pop()
        if inner.is_tuple:
            pending += [(element, len(parents)) for element in reversed(inner.elements)]
        parents.append(parent)
    return parents

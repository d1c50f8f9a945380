"""Layouts and sizes that no array can have.

XLA's verifier ignores layouts, so it refuses these only where it happens to validate a shape: in
a tuple, for a constant, and in the entry computation's signature.
"""

from functools import lru_cache
from itertools import pairwise

from hlo_lsp.base.diagnostic import Diagnostic, Replacement, Span
from hlo_lsp.base.wording import abridged
from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, Index, Layout, Shape
from hlo_lsp.syntax.shape_spans import minor_to_major_span, subshape_span
from hlo_lsp.verify.compatibility import brief


def layout_of(shape: Shape) -> Layout:
    """Row-major, if none is written."""
    return shape.layout or Layout(tuple(reversed(range(shape.rank))))


@lru_cache(maxsize=4096)
def shape_fault(shape: Shape) -> tuple[Index, str] | None:
    """The first array in it that cannot be, and why."""
    if not shape.is_tuple:
        return ((), reason) if (reason := _array_fault(shape)) else None
    pending, seen, faults = [shape], set(), {}
    while pending:  # Without indices, and each shape once: nearly always, nothing is wrong.
        part = pending.pop()
        if part not in seen:
            seen.add(part)
            pending += part.elements if part.is_tuple else ()
            if reason := _array_fault(part):
                faults[part] = reason
    return next((index, faults[leaf]) for index, leaf in shape.leaves() if leaf in faults) if faults else None


def is_always_refused(shape: Shape) -> bool:
    """Whether XLA cannot even parse it."""
    if shape.is_tuple:
        return shape_fault(shape) is not None
    return shape.layout is not None and shape.layout.tail_padding <= 0


def check_shape(shape: Shape, whole: Span) -> list[Diagnostic]:
    """`whole` is where the shape is written."""
    fault = shape_fault(shape)
    if not fault:
        return []
    index, reason = fault
    span, array = subshape_span(whole, index), shape.at(index) or shape
    fixes: tuple[Replacement, ...] = ()
    if numbers := minor_to_major_span(span):
        if not _is_permutation(array):
            usual = ",".join(map(str, layout_of(array.bare).minor_to_major))
            fixes = (Replacement(f"Use the row-major layout {{{abridged(usual)}}}", numbers, usual),)
        span = span._replace(start=numbers.start - 1)
    return [Diagnostic("invalid-attribute", span, reason, (), fixes)]


def _is_permutation(array: Shape) -> bool:
    return not array.layout or sorted(array.layout.minor_to_major) == list(range(array.rank))


def _array_fault(array: Shape) -> str:
    layout = array.layout
    if not array.is_array:
        return ""
    if array.element_count * -(-ELEMENT_BITS[array.element_type] // 8) >= 2**63:
        return f"{brief(array)} is too large: its size in bytes does not fit in 64 bits"
    if not layout:
        return ""
    if not _is_permutation(array):
        wanted = f"list each dimension from 0 to {array.rank - 1} once" if array.rank > 1 else "be {0}"
        return f"The layout of {brief(array)} must {wanted}"
    if not layout.attributes:
        return ""
    if any(not tile or any(size <= 0 and size != COMBINED for size in tile) for tile in layout.tiles):
        return "The sizes of a tile must be positive, or '*'"
    if layout.tail_padding <= 0:
        return "The alignment L(...) must be positive"
    if layout.element_bits < 0:
        return "The element size E(...) cannot be negative"
    if layout.is_sparse:
        return "Index and pointer types are for sparse arrays, which XLA no longer has"
    return _split_fault(array, layout)


def _split_fault(array: Shape, layout: Layout) -> str:
    free = dict(enumerate(reversed(layout.minor_to_major)))
    for split in layout.splits:
        dimension, *points = split or [-1]
        if dimension not in free:
            return "Each split SC(dimension:...) needs a dimension of its own, within the array's rank"
        bounds = [0, *points, array.dims[free.pop(dimension)]]
        if points and any(low >= high for low, high in pairwise(bounds)):
            return "The points of a split SC(...) must ascend, and lie inside the dimension"
    return ""

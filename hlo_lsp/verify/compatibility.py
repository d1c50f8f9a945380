"""Compares shapes as XLA's verifier does, and words the difference.

Layouts never count, nor does whether a dimension is dynamic. `?` matches any size.
"""

from functools import lru_cache

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import abridged, counted
from hlo_lsp.ir.element_types import COMPLEX, FLOATS, SIGNED
from hlo_lsp.syntax.shape import ELEMENT_BITS, UNBOUNDED, Index, Shape, index_text

_BRIEF_LENGTH = 48
_BRIEF_DEPTH = 3


class Difference(NamedTuple):
    """The first place where two shapes differ, and what each has there."""

    at: Index
    first: Shape
    second: Shape

    @property
    def where(self) -> str:
        return f" at tuple index {abridged(index_text(self.at))}" if self.at else ""

    @property
    def texts(self) -> tuple[str, str]:
        if self.first.is_tuple and self.second.is_tuple:
            one, other = (f"a tuple of {counted(len(each.elements), 'element')}" for each in self[1:])
            return one, other
        return brief(self.first), brief(self.second)


@lru_cache(maxsize=256)
def brief(shape: Shape, depth: int = _BRIEF_DEPTH) -> str:
    """The shape without layouts, cut short to fit in a message."""
    if not shape.is_tuple:
        return abridged(str(shape.bare))
    shown: list[str] = []
    for element in shape.elements:
        if not depth or sum(map(len, shown)) > _BRIEF_LENGTH:
            shown.append(f"...{len(shape.elements) - len(shown)} more" if shown else "...")
            break
        shown.append(brief(element, depth - 1))
    return f"({', '.join(shown)})"


def same_size(first: int, second: int) -> bool:
    return first == second or UNBOUNDED in (first, second)


def same_dims(first: Shape, second: Shape) -> bool:
    return first.dims == second.dims or (
        first.rank == second.rank and all(map(same_size, first.dims, second.dims))
    )


def same_type(first: str, second: str) -> bool:
    """Whether two element types differ at most in floating-point precision."""
    return first == second or (first in FLOATS and second in FLOATS)


def widest(*element_types: str) -> str:
    """The type that XLA computes in when it mixes these."""
    return max(element_types, key=_precision)


def _precision(element_type: str) -> tuple[bool, bool, int, bool]:
    # Range counts before precision, so bf16 beats f16.
    ranged = element_type in ("bf16", "f32", "f64", "c64", "c128")
    kind = element_type in COMPLEX, element_type in FLOATS
    return *kind, 2 * ELEMENT_BITS[element_type] + ranged, element_type in SIGNED


def difference(first: Shape, second: Shape, any_precision: bool = False) -> Difference | None:
    if first.bare is second.bare:
        return None
    pending: list[tuple[Index, Shape, Shape]] = [((), first, second)]
    while pending:
        index, one, other = pending.pop()
        if not _alike(one, other, any_precision):
            return Difference(index, one, other)
        if one.is_tuple:
            pairs = enumerate(zip(one.elements, other.elements, strict=True))
            pending += reversed([((*index, n), a, b) for n, (a, b) in pairs if a.bare is not b.bare])
    return None


def compatible(first: Shape, second: Shape, any_precision: bool = False) -> bool:
    return difference(first, second, any_precision) is None


def _alike(first: Shape, second: Shape, any_precision: bool) -> bool:
    """Compares all but the elements of tuples."""
    if first.element_type == second.element_type == "buffer":
        first, second = contents(first), contents(second)
    if first.element_type != second.element_type and not (
        any_precision and same_type(first.element_type, second.element_type)
    ):
        return False
    return len(first.elements) == len(second.elements) and same_dims(first, second)


def contents(shape: Shape) -> Shape:
    """The array in a buffer; any other shape as it is."""
    return shape.elements[0] if shape.element_type == "buffer" else shape

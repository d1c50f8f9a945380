"""Shapes. They are interned, so `a is b` compares them, and `a.bare is b.bare` ignores layouts."""

import re
from collections.abc import Iterable, Iterator
from math import prod
from threading import Lock
from weakref import WeakValueDictionary

from mypy_extensions import mypyc_attr

from hlo_lsp.base.tuples import NamedTuple

Index = tuple[int, ...]
"""A path into a nested tuple; `()` is the whole."""

UNBOUNDED = -1  # The size of a `?` dimension.
COMBINED = -1  # A `*` in a tile.
MOST_ELEMENTS = 10**40  # Far past what XLA takes. Any figure that is made from such counts fits in a float.
POINTER_BYTES = 8

_FLOATS_OF_8 = "e5m2 e4m3 e4m3fn e4m3b11fnuz e3m4 e5m2fnuz e4m3fnuz e5m3fnu e8m0fnu"
ELEMENT_BITS = {
    "pred": 8,
    **{f"{sign}{bits}": bits for sign in "su" for bits in (1, 2, 4, 8, 16, 32, 64)},
    "f4e2m1fn": 4,
    "f6e2m3fn": 6,
    "f6e3m2fn": 6,
    **{f"f8{kind}": 8 for kind in _FLOATS_OF_8.split()},
    "f16": 16,
    "bf16": 16,
    "f32": 32,
    "f64": 64,
    "c64": 64,
    "c128": 128,
}
ELEMENT_TYPES = frozenset({*ELEMENT_BITS, "token", "opaque"})


class Layout(NamedTuple):
    minor_to_major: tuple[int, ...]
    tiles: tuple[tuple[int, ...], ...] = ()
    tail_padding: int = 1  # L(n), in elements.
    element_bits: int = 0  # E(n); 0 leaves each element whole bytes.
    memory_space: int = 0  # S(n)
    attributes: str = ""  # All that follows the colon, as XLA prints it.

    def __str__(self) -> str:
        order = ",".join(map(str, self.minor_to_major))
        return f"{{{order}:{self.attributes}}}" if self.attributes else f"{{{order}}}"

    @property
    def is_sparse(self) -> bool:
        """Whether it has an index type `#(...)` or a pointer type `*(...)`."""
        return "#(" in self.attributes or "*(" in self.attributes

    @property
    def splits(self) -> list[list[int]]:
        """For each split of `SC(...)`, its dimension and then its points."""
        found = re.search(r"SC((?>\([^)]*+\))++)", self.attributes) if self.attributes else None
        splits = found[1].split(")")[:-1] if found else []
        return [[int(digits[:20]) for digits in re.findall(r"-?[0-9]+", split)] for split in splits]


@mypyc_attr(weakrefs=True)
class Shape:
    """Made by `array`, `tuple_of` and `buffer_of`, never directly, and never changed."""

    __slots__ = (
        "__weakref__",
        "bare",
        "byte_size",
        "depth",
        "dims",
        "dynamic",
        "element_type",
        "elements",
        "is_array",
        "is_tuple",
        "layout",
        "subshape_count",
    )

    def __init__(
        self,
        element_type: str,
        dims: tuple[int, ...],
        dynamic: tuple[bool, ...],
        layout: Layout | None,
        elements: tuple["Shape", ...],
    ) -> None:
        self.element_type = element_type  # Or "tuple", or "buffer", whose array is `elements[0]`.
        self.dims = dims  # A dynamic dimension holds its bound, or UNBOUNDED.
        self.dynamic = dynamic  # One flag a dimension.
        self.layout = layout
        self.elements = elements
        self.is_tuple = element_type == "tuple"
        self.is_array = element_type in ELEMENT_BITS
        self.depth, self.subshape_count = 0, 1
        if elements:
            self.depth = 1 + max([element.depth for element in elements])
            self.subshape_count += sum([element.subshape_count for element in elements])
        self.byte_size: int = self._byte_size()  # XLA's ByteSizeOf: of a tuple, only its pointers.
        self.bare: Shape = self
        bare_elements = tuple([element.bare for element in elements]) if elements else ()
        if layout or bare_elements != elements:
            self.bare = _intern(element_type, dims, dynamic, None, bare_elements)

    def _byte_size(self) -> int:
        if self.is_tuple:
            return POINTER_BYTES * len(self.elements)
        if self.elements:
            return self.elements[0].byte_size
        if not self.is_array:
            return POINTER_BYTES if self.element_type == "opaque" else 0
        if UNBOUNDED in self.dims:
            return 0
        if self.layout and self.layout.element_bits:
            return -(-self.element_count * self.layout.element_bits // 8)
        return self.element_count * -(-ELEMENT_BITS[self.element_type] // 8)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def element_count(self) -> int:
        """An unbounded dimension counts as 1."""
        return min(prod(map(abs, self.dims)), MOST_ELEMENTS)

    def at(self, index: Index) -> "Shape | None":
        shape = self
        for step in index:
            if not shape.is_tuple or not 0 <= step < len(shape.elements):
                return None
            shape = shape.elements[step]
        return shape

    def subshapes(self) -> Iterator[tuple[Index, "Shape"]]:
        """The whole and everything nested in it, in the order of the text."""
        pending: list[tuple[Index, Shape]] = [((), self)]
        while pending:
            index, shape = pending.pop()
            yield index, shape
            if shape.is_tuple:
                pending += reversed([((*index, n), e) for n, e in enumerate(shape.elements)])

    def leaves(self) -> Iterator[tuple[Index, "Shape"]]:
        for index, shape in self.subshapes():
            if not shape.is_tuple:
                yield index, shape

    def __str__(self) -> str:
        pieces = []
        pending: list[Shape | str] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                pieces.append(item)
            elif item.is_tuple or item.elements:
                pieces.append("(" if item.is_tuple else "b(")
                separated = [part for element in item.elements for part in (", ", element)]
                pending += [")", *separated[:0:-1]]
            else:
                dims = ",".join(map(_dimension_text, item.dims, item.dynamic))
                pieces.append(f"{item.element_type}[{dims}]{item.layout or ''}")
        return "".join(pieces)

    def __repr__(self) -> str:
        return str(self)


def _dimension_text(size: int, dynamic: bool) -> str:
    return "?" if size == UNBOUNDED else f"<={size}" if dynamic else str(size)


_shapes: WeakValueDictionary[object, Shape] = WeakValueDictionary()
_adding = Lock()  # The weak dictionary's `setdefault` is not atomic, and equal shapes must be one object.


def _intern(
    element_type: str,
    dims: tuple[int, ...],
    dynamic: tuple[bool, ...],
    layout: Layout | None,
    elements: tuple[Shape, ...],
) -> Shape:
    key = (element_type, dims, dynamic, layout, elements)
    if known := _shapes.get(key):
        return known
    made = Shape(*key)  # Outside the lock, since it interns its bare form.
    with _adding:
        return _shapes.setdefault(key, made)


def array(
    element_type: str,
    dims: Iterable[int] = (),
    dynamic: Iterable[bool] | None = None,
    layout: Layout | None = None,
) -> Shape:
    """An array, or with "token" or "opaque" one of those."""
    sizes = tuple(dims)
    flags = tuple(map(UNBOUNDED.__eq__, sizes) if dynamic is None else dynamic)
    return _intern(element_type, sizes, flags, layout, ())


def tuple_of(elements: Iterable[Shape]) -> Shape:
    return _intern("tuple", (), (), None, tuple(elements))


def buffer_of(contents: Shape) -> Shape:
    return _intern("buffer", (), (), None, (contents,))


def index_text(index: Index) -> str:
    return "{" + ",".join(map(str, index)) + "}"


TOKEN = array("token")

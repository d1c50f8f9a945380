"""Classes of element types, and those that an operation accepts."""

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.shape import ELEMENT_BITS

FLOATS = frozenset(name for name in ELEMENT_BITS if name[0] in "fb")
COMPLEX = frozenset({"c64", "c128"})
SIGNED = frozenset(name for name in ELEMENT_BITS if name[0] == "s")
UNSIGNED = frozenset(name for name in ELEMENT_BITS if name[0] == "u")
INTEGERS = SIGNED | UNSIGNED


class Types(NamedTuple):
    """The element types that an operand may have, and how a message names them."""

    names: frozenset[str]
    words: str


FLOAT = Types(FLOATS, "a floating-point type")
INEXACT = Types(FLOATS | COMPLEX, "a floating-point or complex type")
INTEGER = Types(INTEGERS, "an integer type")
NUMBER = Types(INTEGERS | FLOATS | COMPLEX, "a numeric type")
HAS_SIGN = Types(SIGNED | FLOATS | COMPLEX, "a signed, floating-point or complex type")
BITS = Types(INTEGERS | {"pred"}, "pred or an integer type")

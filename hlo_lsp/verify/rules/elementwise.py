"""Operations that work on each element by itself."""

from hlo_lsp.ir.attributes import integer
from hlo_lsp.ir.element_types import BITS, COMPLEX, FLOAT, UNSIGNED, Types
from hlo_lsp.ir.opcode_table import OLD_COMPARISONS
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.shape import ELEMENT_BITS, UNBOUNDED, Shape, array
from hlo_lsp.verify.compatibility import widest
from hlo_lsp.verify.rules.operation import Operation, axes_of, from_axes, retyped, rule

_PREDICATE = Types(frozenset({"pred"}), "pred as its first operand's type")
_RANDOM_BITS = Types(UNSIGNED, "an unsigned type for its random bits")
_COMPONENT = Types(frozenset({"f32", "f64"}), "f32 or f64")
COMPONENT_OF = {"c64": "f32", "c128": "f64"}
COMPLEX_OF = {component: whole for whole, component in COMPONENT_OF.items()}


def by_row(op: Operation) -> Shape:
    """The rule of every opcode that has none of its own. The opcode's row says which types it accepts."""
    types = OPCODES[op.opcode].types
    shape = op.array(0, types)
    for number in range(1, len(op.shapes)):
        op.array(number, types)
        shape = _joined(op, 0, number)
    return shape


@rule("abs", "real", "imag")
def component(op: Operation) -> Shape:
    shape = by_row(op)
    return retyped(shape, COMPONENT_OF.get(shape.element_type, shape.element_type))


def _joined(op: Operation, first: int, second: int) -> Shape:
    """The more precise type of two operands, and the better known size of each dimension."""
    one, other = op.shapes[first], op.shapes[second]
    if one.bare is other.bare:
        return one
    op.same_types(first, second)
    if one.rank != other.rank and 0 in (one.rank, other.rank):
        raise op.bad_operand(second, "operands with the same dimensions (broadcast the scalar)", first)
    op.same_dims(first, second)
    pairs = zip(axes_of(one), axes_of(other), strict=True)
    axes = [b if a[0] == UNBOUNDED else a if b[0] == UNBOUNDED else max(a, b) for a, b in pairs]
    return from_axes(widest(one.element_type, other.element_type), axes)


@rule("complex")
def make_complex(op: Operation) -> Shape:
    op.array(0, _COMPONENT)
    op.array(1, _COMPONENT)
    shape = _joined(op, 0, 1)
    if op.shapes[0].element_type != op.shapes[1].element_type:
        raise op.bad_operand(1, "parts of one element type", 0)
    return retyped(shape, COMPLEX_OF[shape.element_type])


@rule("compare", *OLD_COMPARISONS)
def compare(op: Operation) -> Shape:
    shape = by_row(op)
    if shape.element_type in BITS.names:
        for name, partial_order in (("type", "FLOAT"), ("order", "PARTIAL")):
            if op.instruction.attributes.get(name) == partial_order:
                problem = f"is {partial_order}, which is for floating-point types, but {op.describe(0)}"
                raise op.bad_attribute(name, problem, 0)
    return retyped(shape, "pred")


@rule("fma")
def fma(op: Operation) -> Shape:
    shapes = [op.array(number, FLOAT) for number in range(3)]
    for first, second in ((0, 1), (0, 2), (1, 2)):
        _joined(op, first, second)
    # The sizes are the first operand's, and are dynamic where any operand's is.
    dynamic = map(any, zip(*(shape.dynamic for shape in shapes), strict=True))
    return array(widest(*(shape.element_type for shape in shapes)), shapes[0].dims, list(dynamic))


@rule("select")
def select(op: Operation) -> Shape:
    op.arrays()
    shape = _joined(op, 1, 2)
    if op.array(0, _PREDICATE).dims:
        op.same_dims(1, 0)
        op.same_dims(2, 0)
    return shape


@rule("clamp")
def clamp(op: Operation) -> Shape:
    low, shape, high = op.arrays()
    for number, bound in ((0, low), (2, high)):
        op.same_types(1, number)
        if bound.dims:
            op.same_dims(1, number)
    if low.dims and high.dims:
        op.same_dims(0, 2)
    return shape


@rule("bitcast-convert")
def bitcast_convert(op: Operation) -> Shape:
    """Between types of different widths, the narrower has an extra last dimension."""
    shape, target = op.array(0), op.array_result().element_type
    if (shape.element_type in COMPLEX) != (target in COMPLEX):
        raise op.bad_result("both types to be complex, or neither", 0)
    before, after = ELEMENT_BITS[shape.element_type], ELEMENT_BITS[target]
    ratio, rest = divmod(max(before, after), min(before, after))
    if rest:
        raise op.bad_result("one type's width to be a multiple of the other's", 0)
    if before > after:
        return array(target, (*shape.dims, ratio), (*shape.dynamic, False))
    if before < after:
        if shape.dims[-1:] != (ratio,):
            raise op.bad_operand(0, f"a last dimension of {ratio} to make each {target}")
        return array(target, shape.dims[:-1], shape.dynamic[:-1])
    return retyped(shape, target)


@rule("stochastic-convert")
def stochastic_convert(op: Operation) -> Shape:
    shape, random = op.array(0, FLOAT), op.array(1, _RANDOM_BITS)
    if ELEMENT_BITS[shape.element_type] != ELEMENT_BITS[random.element_type]:
        raise op.bad_operand(1, "as many random bits as the value has bits", 0)
    if axes_of(shape) != axes_of(random):
        raise op.bad_operand(1, "operands with the same dimensions", 0)
    op.same_layouts(0, 1)
    return retyped(shape, op.array_result().element_type)


@rule("reduce-precision")
def reduce_precision(op: Operation) -> Shape:
    for name, least in (("exponent_bits", 1), ("mantissa_bits", 0)):
        if integer(op.instruction, name, least) < least:
            raise op.bad_attribute(name, f"must be at least {least}")
    return op.array(0, FLOAT)

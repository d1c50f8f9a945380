"""Linear algebra, Fourier transforms, batch normalization and random numbers."""

from hlo_lsp.ir.attributes import flag, integer, integers
from hlo_lsp.ir.element_types import COMPLEX, FLOAT, FLOATS, INEXACT, INTEGERS, Types
from hlo_lsp.syntax.shape import UNBOUNDED, Shape, tuple_of
from hlo_lsp.verify.compatibility import same_size
from hlo_lsp.verify.rules.elementwise import COMPLEX_OF, COMPONENT_OF
from hlo_lsp.verify.rules.operation import Operation, axes_of, from_axes, resized, retyped, rule

_SPECTRUM = Types(COMPLEX, "a complex type for this 'fft_type'")
_SIGNAL = Types(frozenset(COMPLEX_OF), "f32 or f64 for RFFT")
_UNIFORM = Types(FLOATS | INTEGERS | {"pred"}, "a type that is not complex")


@rule("cholesky")
def cholesky(op: Operation) -> Shape:
    matrix = op.array(0, INEXACT)
    if matrix.rank < 2 or not same_size(*matrix.dims[-2:]):
        raise op.bad_operand(0, "square matrices in the last two dimensions")
    return matrix


@rule("triangular-solve")
def triangular_solve(op: Operation) -> Shape:
    matrix, sides = cholesky(op), op.array(1)
    if (sides.element_type, sides.rank) != (matrix.element_type, matrix.rank):
        raise op.bad_operand(1, "operands of one element type and rank", 0)
    shared = sides.rank - (2 if flag(op.instruction, "left_side") else 1)
    if not same_size(matrix.dims[-1], sides.dims[shared]):
        raise op.bad_operand(1, f"dimension {shared} of the second operand to be the matrix's size", 0)
    if matrix.dims[:-2] != sides.dims[:-2]:
        raise op.bad_operand(1, "operands with the same batch dimensions", 0)
    if op.instruction.attributes.get("transpose_a", "TRANSPOSE_INVALID") == "TRANSPOSE_INVALID":
        raise op.bad_attribute("transpose_a", "must be given as NO_TRANSPOSE, TRANSPOSE or ADJOINT")
    return sides


@rule("fft")
def fft(op: Operation) -> Shape:
    kind, lengths = op.instruction.attributes["fft_type"].upper(), integers(op.instruction, "fft_length")
    operand = op.array(0, _SIGNAL if kind == "RFFT" else _SPECTRUM)
    if not 1 <= len(lengths) <= min(3, operand.rank) or (kind.endswith("RFFT") and min(lengths) < 0):
        problem = f"needs 1 to 3 lengths, and a dimension for each: {op.describe(0)}"
        raise op.bad_attribute("fft_length", problem, 0)
    if not kind.endswith("RFFT"):
        return operand
    # The spectrum of a real signal is symmetric, so only half of its last dimension is kept.
    full, half = lengths[-1], lengths[-1] // 2 + 1
    if kind == "RFFT":
        before, after, element_type = full, half if full else 0, COMPLEX_OF[operand.element_type]
    else:
        before, after = half if full or operand.dims[-1] else 0, full
        element_type = COMPONENT_OF[operand.element_type]
    expected = (*lengths[:-1], before)
    if not all(map(same_size, operand.dims[-len(lengths) :], expected)):
        raise op.bad_operand(0, f"last dimensions of {list(expected)} for this 'fft_length'")
    dynamic = operand.dynamic[-1] and operand.dims[-1] != UNBOUNDED
    return retyped(resized(operand, -1, after, dynamic), element_type)


@rule("batch-norm-training", "batch-norm-inference", "batch-norm-grad")
def batch_norm(op: Operation) -> Shape:
    """The operands after the first have an entry for each feature, but for the gradient's last."""
    operand, is_inference = op.array(0, FLOAT), op.opcode == "batch-norm-inference"
    vectors = 3 if op.opcode == "batch-norm-grad" else len(op.shapes) - 1
    feature = op.in_range("feature_index", integer(op.instruction, "feature_index", 0), 0)
    for number in range(1, vectors + 1):
        shape = op.array(number, FLOAT)
        # XLA looks only at the first dimension of the mean and variance that inference takes.
        is_vector = shape.rank == 1 or (shape.rank > 1 and number > 2 and is_inference)
        if not is_vector or not same_size(shape.dims[0], operand.dims[feature]):
            raise op.bad_operand(number, f"a vector with an entry for each feature in dimension {feature}", 0)
    if op.opcode == "batch-norm-grad":
        op.array(4, FLOAT)
        op.same_dims(0, 4)
    features = from_axes(operand.element_type, [axes_of(operand)[feature]])
    return operand if is_inference else tuple_of([operand, features, features])


@rule("rng")
def rng(op: Operation) -> Shape:
    first, second = (op.scalar(number, "distribution parameter") for number in (0, 1))
    distribution = op.instruction.attributes["distribution"].lower()
    if distribution == "rng_invalid":
        raise op.bad_attribute("distribution", "must be rng_uniform or rng_normal")
    op.array(0, FLOAT if distribution == "rng_normal" else _UNIFORM)
    if first.element_type != second.element_type:
        raise op.bad_operand(1, "operands of one element type", 0)
    return retyped(op.array_result(), first.element_type)


@rule("rng-bit-generator")
def rng_bit_generator(op: Operation) -> Shape:
    if not op.written.is_tuple:
        return op.written
    if len(op.written.elements) != 2:
        raise op.bad_result("a result of (state, random bits)")
    return tuple_of([op.shapes[0], op.written.elements[1]])

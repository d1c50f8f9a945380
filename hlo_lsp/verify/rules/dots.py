"""Matrix products: dot, dot-general, ragged-dot and scaled-dot."""

from collections.abc import Sequence

from hlo_lsp.ir.attributes import integers
from hlo_lsp.syntax.shape import UNBOUNDED, Shape
from hlo_lsp.verify.compatibility import same_size, widest
from hlo_lsp.verify.rules.operation import Operation, axes_of, from_axes, rule
from hlo_lsp.verify.rules.packing import SIDES, check_scales, dense_size, extra_operands


def _free_dimensions(op: Operation, side: int) -> list[int]:
    """Those that are neither batch nor contracting."""
    batch, contracting = f"{SIDES[side]}_batch_dims", f"{SIDES[side]}_contracting_dims"
    rank = op.array(side).rank
    batched, contracted = set(op.dimensions(batch, side)), set(op.dimensions(contracting, side))
    if both := batched & contracted:
        raise op.bad_attribute(contracting, f"names dimension {min(both)}, which '{batch}' names too")
    return sorted(set(range(rank)) - batched - contracted)


def _check_pairs(op: Operation, kind: str) -> None:
    left, right = f"lhs_{kind}_dims", f"rhs_{kind}_dims"
    op.same_length(left, right)
    lhs, rhs = op.shapes[:2]
    for one, other in zip(integers(op.instruction, left), integers(op.instruction, right), strict=True):
        sizes = lhs.dims[one], rhs.dims[other]
        if kind == "contracting":
            sizes = dense_size(op, 0, one), dense_size(op, 1, other)
        if not same_size(*sizes):
            need = f"{kind} dimension {one} of the left operand to match dimension {other} of the right"
            raise op.bad_operand(1, need, 0)


def _result_axes(op: Operation, groups: Sequence[int] = ()) -> list[tuple[int, bool]]:
    free = [_free_dimensions(op, side) for side in (0, 1)]
    _check_pairs(op, "contracting")
    _check_pairs(op, "batch")
    lhs, rhs = map(axes_of, op.shapes[:2])
    left = [*integers(op.instruction, "lhs_batch_dims"), *free[0]]
    return [lhs[d] for d in left] + [rhs[d] for d in free[1] if d not in groups[:1]]


def product_type(op: Operation) -> str:
    """A product may accumulate in any type, so the declared one stands."""
    if op.declared and op.declared.is_array:
        return op.declared.element_type
    return widest(op.shapes[0].element_type, op.shapes[1].element_type)


@rule("dot")
def dot(op: Operation) -> Shape:
    extra_operands(op)
    axes = _result_axes(op)
    return from_axes(product_type(op), axes)


@rule("dot-general")
def dot_general(op: Operation) -> Shape:
    op.at_least(2)
    if len(op.shapes) == 2:
        raise op.bad_count("a sparsity mask or a scale after its two operands (else write a dot)")
    named = extra_operands(op)
    for number in range(2, len(op.shapes)):
        if number not in named:
            need = "'sparsity_config' or 'block_scaling_config' to name each further operand"
            raise op.bad_operand(number, need)
    check_scales(op)
    return dot(op)


@rule("ragged-dot")
def ragged_dot(op: Operation) -> Shape:
    lhs, rhs, sizes = op.arrays()
    ragged, groups = op.dimensions("lhs_ragged_dims", 0), op.dimensions("rhs_group_dims", 1)
    axes = _result_axes(op, groups)
    if len(ragged) != 1:
        raise op.bad_attribute("lhs_ragged_dims", f"needs one entry, but has {len(ragged)}")
    batch, contracting = (integers(op.instruction, f"lhs_{kind}_dims") for kind in ("batch", "contracting"))
    is_free = ragged[0] not in batch and ragged[0] not in contracting
    order = [*batch, *(_free_dimensions(op, 0) if is_free else contracting)]
    leading = tuple(lhs.dims[dimension] for dimension in order[: order.index(ragged[0])])
    if not sizes.dims or sizes.dims[:-1] not in ((), leading):
        raise op.bad_operand(
            2, "group sizes that are a vector, or one for each slice before the ragged dimension"
        )
    if len(groups) != is_free:
        need = "one entry" if is_free else "no entry, as the ragged dimension is a batch or contracting one"
        raise op.bad_attribute("rhs_group_dims", f"needs {need}")
    if is_free and groups[0] not in _free_dimensions(op, 1):
        raise op.bad_attribute("rhs_group_dims", "cannot name a batch or contracting dimension")
    if is_free and not same_size(rhs.dims[groups[0]], sizes.dims[-1]):
        raise op.bad_operand(
            2, f"a group size for each entry of dimension {groups[0]} of the right operand", 1
        )
    return from_axes(product_type(op), axes_of(sizes)[-1:] + axes if ragged[0] in contracting else axes)


@rule("scaled-dot")
def scaled_dot(op: Operation) -> Shape:
    shapes = op.arrays()
    result = dot(op)
    # XLA's parser infers the shape from the wrong operand.
    if not op.declared and shapes[1].dims != shapes[2].dims:
        raise op.shape_missing()
    for side in (0, 1):
        operand, scale = shapes[side], shapes[side + 2]
        is_bf16 = operand.element_type == scale.element_type == "bf16"
        if is_bf16 and set(scale.dims) <= {1} and not set(operand.dims) <= {1}:
            continue  # A placeholder for "not scaled".
        pairs = zip(operand.dims, scale.dims, strict=False)
        divides = all(size == UNBOUNDED or (blocks > 0 and size % blocks == 0) for size, blocks in pairs)
        if scale.rank != operand.rank or not divides:
            raise op.bad_operand(side + 2, "a scale whose dimensions divide its operand's", side)
        name = f"{SIDES[side]}_contracting_dims"
        if len(integers(op.instruction, name)) != 1:
            raise op.bad_attribute(name, "of a scaled operand needs one entry")
    if not shapes[2].dims and not shapes[3].dims:
        raise op.bad_operand(3, "at least one scale that is not a scalar", 2)
    return result

"""Sparse and block-scaled operands of products. Their masks, scales and zero points are further operands."""

from hlo_lsp.ir.attributes import value
from hlo_lsp.ir.value_kinds import BLOCK_SCALING, SPARSITY
from hlo_lsp.syntax.shape import UNBOUNDED
from hlo_lsp.verify.rules.operation import Operation

SIDES = ("lhs", "rhs")
_SPARSITY, _SCALING = "sparsity_config", "block_scaling_config"


def extra_operands(op: Operation) -> set[int]:
    """The numbers of the operands that the attributes name."""
    named = set()
    for name, kind, required, optional in (
        (_SPARSITY, SPARSITY, "idx", ""),
        (_SCALING, BLOCK_SCALING, "scale_idx", "zero_idx"),
    ):
        for side, fields in (value(op.instruction, name, kind, None) or {}).items():
            for field in (required, optional) if optional in fields else (required,):
                number = fields.get(field, (0,))[0]
                if not 2 <= number < len(op.shapes):
                    problem = f"needs '{field}' of {side} to be the number of an operand after the first two"
                    raise op.bad_attribute(name, problem)
                named.add(number)
    return named


def check_scales(op: Operation) -> None:
    """For an operation whose extra operands are there."""
    for side, fields in (value(op.instruction, _SCALING, BLOCK_SCALING, None) or {}).items():
        number, scale = SIDES.index(side), fields["scale_idx"][0]
        rank = op.array(number).rank
        if op.array(scale).rank != rank:
            raise op.bad_operand(scale, "a scale of its operand's rank", number)
        if "zero_idx" in fields:
            op.same_dims(scale, fields["zero_idx"][0])
        if "block_sizes" in fields:
            op.one_each(_SCALING, len(fields["block_sizes"]), number)


def dense_size(op: Operation, side: int, dimension: int) -> int:
    """The size that a dimension of one of the first two operands has with its zeros put back."""
    size = op.shapes[side].dims[dimension]
    fields = (value(op.instruction, _SPARSITY, SPARSITY, None) or {}).get(SIDES[side], {})
    kept, block = fields.get("sparsity", (0, 0))
    if kept < 1 or size == UNBOUNDED or fields.get("dimension", (0,))[0] != dimension:
        return size
    return size * block // kept

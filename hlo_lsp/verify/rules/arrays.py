"""Operations that make arrays, or change their dimensions."""

from math import prod

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import integer, integers, padding
from hlo_lsp.ir.element_types import NUMBER
from hlo_lsp.syntax.shape import UNBOUNDED, Shape, array
from hlo_lsp.verify.compatibility import brief, same_size, widest
from hlo_lsp.verify.rules.operation import S32, Operation, axes_of, from_axes, resized, retyped, rule

_S32_LIMIT = 2**31 - 1


@rule("iota")
def iota(op: Operation) -> Shape:
    shape = op.array_result()
    if shape.element_type not in NUMBER.names or not shape.dims:
        raise op.bad_result("a numeric result with at least one dimension")
    dimension = integer(op.instruction, "iota_dimension", 0)
    if not 0 <= dimension < shape.rank:
        problem = f"is {dimension}, but the result is {brief(shape)}, of rank {shape.rank}"
        raise op.bad_attribute("iota_dimension", problem)
    return shape


@rule("broadcast")
def broadcast(op: Operation) -> Shape:
    operand, dimensions = op.array(0), integers(op.instruction, "dimensions")
    if operand.dims and "dimensions" not in op.instruction.attributes:
        problem = f"is required, to say where each dimension goes: {op.describe(0)}"
        raise op.bad_attribute("dimensions", problem, 0)
    op.one_each("dimensions", len(dimensions), 0)
    if op.declared:
        result = op.array_result()
    elif operand.dims:
        raise op.shape_missing()
    else:
        return operand
    axes, placed = axes_of(result), dict[int, int]()
    for dimension, axis in zip(dimensions, axes_of(operand), strict=True):
        if not 0 <= dimension < result.rank:
            problem = f"names dimension {dimension}, but the result is {brief(result)}, of rank {result.rank}"
            raise op.bad_attribute("dimensions", problem)
        if placed.setdefault(dimension, axis[0]) != axis[0]:
            raise op.bad_attribute("dimensions", f"names dimension {dimension} twice")
        if axes[dimension][0] != axis[0]:
            if UNBOUNDED in (axes[dimension][0], axis[0]):
                raise op.bad_result(f"result dimension {dimension} to be just as the operand's", 0)
            axes[dimension] = axis
    return from_axes(operand.element_type, axes)


@rule("reshape")
def reshape(op: Operation) -> Shape:
    operand, result = op.array(0), op.array_result()
    if prod(operand.dims) != prod(result.dims):
        counts = operand.element_count, result.element_count
        known = UNBOUNDED not in operand.dims + result.dims and max(counts) < 2**64
        figures = " ({:,}, not {:,})".format(*counts) if known else ""
        raise op.bad_result(f"as many elements as its operand has{figures}", 0)
    return retyped(result, operand.element_type)


@rule("dynamic-reshape")
def dynamic_reshape(op: Operation) -> Shape:
    op.at_least(1)
    result = reshape(op)
    if len(op.shapes) != result.rank + 1:
        raise op.bad_count(f"{counted(result.rank + 1, 'operand')}, the array and each new size")
    for number in range(1, len(op.shapes)):
        if op.shapes[number].element_type != "s32":
            raise op.bad_operand(number, "s32 sizes")
    return result


@rule("transpose")
def transpose(op: Operation) -> Shape:
    operand = op.array(0)
    order = op.dimensions("dimensions", 0)
    op.one_each("dimensions", len(order), 0)
    axes = axes_of(operand)
    return op.sized_exactly(from_axes(operand.element_type, [axes[dimension] for dimension in order]))


@rule("reverse", "shuffle")
def reorder(op: Operation) -> Shape:
    operand, dimensions = op.array(0), op.dimensions("dimensions", 0)
    if op.opcode == "shuffle":
        if not dimensions:
            raise op.bad_attribute("dimensions", "needs at least one entry")
        op.same_length("dimensions", "shifts")
    return operand


@rule("concatenate")
def concatenate(op: Operation) -> Shape:
    op.at_least(1)
    shapes = op.arrays()
    joined = op.dimension(0)
    axes, total = axes_of(shapes[0]), 0
    for number, shape in enumerate(shapes):
        op.same_types(0, number)
        if shape.rank != len(axes):
            raise op.bad_operand(number, "operands of one rank", 0)
        for dimension, axis in enumerate(axes_of(shape)):
            known = axes[dimension]
            if dimension != joined and not same_size(known[0], axis[0]):
                raise op.bad_operand(number, f"operands that differ only in dimension {joined}", 0)
            axes[dimension] = max(known, axis)
        size = shape.dims[joined]
        total = UNBOUNDED if UNBOUNDED in (total, size) else total + size
    axes[joined] = total, any(shape.dynamic[joined] for shape in shapes)
    return from_axes(widest(*(shape.element_type for shape in shapes)), axes)


@rule("pad")
def pad(op: Operation) -> Shape:
    operand, value = op.array(0), op.scalar(1, "padding value")
    op.same_types(0, 1)
    amounts = padding(op.instruction)
    op.one_each("padding", len(amounts), 0)
    dims = []
    for dimension, (size, (low, high, interior)) in enumerate(zip(operand.dims, amounts, strict=True)):
        if interior < 0:
            raise op.bad_attribute("padding", f"has negative interior padding in dimension {dimension}")
        padded = size + low + high + max(size - 1, 0) * interior
        if padded < 0 and size != UNBOUNDED:
            problem = f"cuts more from dimension {dimension} than it has: {op.describe(0)}"
            raise op.bad_attribute("padding", problem, 0)
        dims.append(UNBOUNDED if size == UNBOUNDED else padded)
    return array(widest(operand.element_type, value.element_type), dims, operand.dynamic)


@rule("get-dimension-size", "set-dimension-size")
def dimension_size(op: Operation) -> Shape:
    shape, dimension = op.array(0), op.dimension(0)
    if shape.dims[dimension] > _S32_LIMIT:
        raise op.bad_operand(0, "a dimension whose size fits in s32")
    if op.opcode == "get-dimension-size":
        return S32
    if op.shapes[1].bare is not S32:
        raise op.bad_operand(1, "s32[] as the size")
    return resized(shape, dimension, shape.dims[dimension], dynamic=True)

"""Slices, gather and scatter."""

from collections.abc import Sequence

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import integer, integers, slices
from hlo_lsp.ir.element_types import INTEGER
from hlo_lsp.syntax.shape import UNBOUNDED, Shape, array
from hlo_lsp.verify.compatibility import compatible, contents, same_size, same_type
from hlo_lsp.verify.rules.operation import Operation, axes_of, from_axes, one_or_tuple, rule
from hlo_lsp.verify.rules.reductions import check_reducer


@rule("slice")
def static_slice(op: Operation) -> Shape:
    operand, ranges = op.array(0), slices(op.instruction)
    op.one_each("slice", len(ranges), 0)
    axes = []
    for dimension, (start, limit, stride) in enumerate(ranges):
        size = operand.dims[dimension]
        if not 0 <= start <= limit or stride <= 0:
            problem = f"needs 0 <= start <= limit and a positive stride in dimension {dimension}"
            raise op.bad_attribute("slice", f"{problem}, but has [{start}:{limit}:{stride}]")
        if limit > size != UNBOUNDED:
            problem = f"ends at {limit} in dimension {dimension}, but {op.describe(0)}"
            raise op.bad_attribute("slice", problem, 0)
        taken = -((start - limit) // stride)
        axes.append((taken, operand.dynamic[dimension] and size != UNBOUNDED and taken != 1))
    return from_axes(operand.element_type, axes)


def _check_starts(op: Operation, first: int, rank: int) -> None:
    """The start is a scalar for each dimension, or in the older form one vector."""
    starts = op.shapes[first:]
    if len(starts) == 1 and starts[0].rank == 1:
        if op.array(first, INTEGER).dims != (rank,):
            raise op.bad_operand(first, f"a start index for each of {counted(rank, 'dimension')}", 0)
        return
    if len(starts) != rank:
        need = f"{counted(first + rank, 'operand')} here, with a start index for each dimension"
        raise op.bad_count(f"{need} of {op.name(0)}")
    for number in range(first, len(op.shapes)):
        op.scalar(number, "start index")
        if not compatible(op.array(number, INTEGER), starts[0]):
            raise op.bad_operand(number, "start indices of one type", first)


def _slice_sizes(op: Operation, name: str) -> Sequence[int]:
    sizes = integers(op.instruction, name)
    op.one_each(name, len(sizes), 0)
    for dimension, (size, whole) in enumerate(zip(sizes, op.shapes[0].dims, strict=True)):
        if size < 0 or size > whole != UNBOUNDED:
            raise op.bad_attribute(name, f"takes {size} of dimension {dimension}, but {op.describe(0)}", 0)
    return sizes


@rule("dynamic-slice")
def dynamic_slice(op: Operation) -> Shape:
    op.at_least(1)
    operand = op.array(0)
    _check_starts(op, 1, operand.rank)
    sizes = _slice_sizes(op, "dynamic_slice_sizes")
    pairs = zip(sizes, axes_of(operand), strict=True)
    return array(operand.element_type, sizes, [size > 1 and axis == (size, True) for size, axis in pairs])


@rule("dynamic-update-slice")
def dynamic_update_slice(op: Operation) -> Shape:
    op.at_least(2)
    whole = op.shapes[0]
    operand, update = contents(whole) if whole.element_type == "buffer" else op.array(0), op.array(1)
    _check_starts(op, 2, operand.rank)
    if not same_type(operand.element_type, update.element_type):
        raise op.bad_operand(1, "an update of the operand's element type", 0)
    pairs = zip(update.dims, operand.dims, strict=False)
    if update.rank != operand.rank or any(size > limit != UNBOUNDED for size, limit in pairs):
        raise op.bad_operand(1, "an update of the operand's rank that fits inside it", 0)
    return whole


def _batch_axes(op: Operation, indices: int, map_name: str, batching_name: str) -> list[tuple[int, bool]]:
    """Checks the indices of a gather or scatter, and gives their dimensions but for the index vector."""
    axes = axes_of(op.array(indices, INTEGER))
    vector = integer(op.instruction, "index_vector_dim", 0)
    if not 0 <= vector <= len(axes):
        problem = f"must be from 0 to {len(axes)}, as {op.describe(indices)}"
        raise op.bad_attribute("index_vector_dim", problem, indices)
    # One past the last dimension stands for a trailing dimension of size 1.
    if vector == len(axes):
        axes.append((1, False))
    mapped = len(op.dimensions(map_name, 0))
    if not same_size(axes[vector][0], mapped):
        problem = f"lists {counted(mapped, 'dimension')}, but each index has {axes[vector][0]}"
        where = f"{op.describe(indices)} and 'index_vector_dim' is {vector}"
        raise op.bad_attribute(map_name, f"{problem}: {where}", indices)
    batching = integers(op.instruction, batching_name)
    op.distinct(batching_name, batching)
    for dimension in batching:
        if not 0 <= dimension < len(axes):
            op.in_range(batching_name, dimension, indices)
    return axes[:vector] + axes[vector + 1 :]


def _window_dimensions(op: Operation, kept_name: str, dropped_name: str, batching_name: str) -> list[int]:
    """The operand's dimensions that a window keeps. The three attributes must add up to its rank."""
    dropped = [*op.dimensions(dropped_name, 0, ordered=True), *op.dimensions(batching_name, 0, ordered=True)]
    rank, total = op.shapes[0].rank, len(dropped) + len(integers(op.instruction, kept_name))
    if total != rank:
        problem = f"with '{dropped_name}' and '{batching_name}' lists {counted(total, 'dimension')}"
        raise op.bad_attribute(kept_name, f"{problem}, but {op.describe(0)}, of rank {rank}", 0)
    return sorted(set(range(rank)).difference(dropped))


@rule("gather")
def gather(op: Operation) -> Shape:
    operand = op.array(0)
    batch = _batch_axes(op, 1, "start_index_map", "start_indices_batching_dims")
    op.same_length("operand_batching_dims", "start_indices_batching_dims")
    kept = _window_dimensions(op, "offset_dims", "collapsed_slice_dims", "operand_batching_dims")
    sizes = _slice_sizes(op, "slice_sizes")
    for name in ("collapsed_slice_dims", "operand_batching_dims"):
        for dimension in integers(op.instruction, name):
            if sizes[dimension] > 1:
                problem = f"takes {sizes[dimension]} of dimension {dimension}, but '{name}' needs at most 1"
                raise op.bad_attribute("slice_sizes", problem)
    offsets = integers(op.instruction, "offset_dims")
    op.distinct("offset_dims", offsets, ordered=True)
    rank = len(offsets) + len(batch)
    for offset in offsets:
        if not 0 <= offset < rank:
            raise op.bad_attribute("offset_dims", f"names dimension {offset}, but the result has rank {rank}")
    window = [(sizes[d], operand.dynamic[d] and sizes[d] == operand.dims[d]) for d in kept]
    placed, others = dict(zip(offsets, window, strict=False)), iter(batch)
    return from_axes(operand.element_type, [placed.get(d) or next(others) for d in range(rank)])


@rule("scatter")
def scatter(op: Operation) -> Shape:
    count, has_indices = divmod(len(op.shapes), 2)
    if not has_indices or not count:
        raise op.bad_count("an odd number of operands: arrays, their indices, and an update for each")
    shapes = op.arrays()
    batch = _batch_axes(op, count, "scatter_dims_to_operand_dims", "scatter_indices_batching_dims")
    op.same_length("input_batching_dims", "scatter_indices_batching_dims")
    kept = _window_dimensions(op, "update_window_dims", "inserted_window_dims", "input_batching_dims")
    for number in range(count):
        if shapes[number].rank != shapes[0].rank:
            raise op.bad_operand(number, "arrays of one rank", 0)
        _check_updates(op, number, count + 1 + number, kept, [size for size, _ in batch])
    check_reducer(op, op.callees[0], range(count + 1, len(shapes)), range(count), scalar_starts=False)
    return one_or_tuple(shapes[:count])


def _check_updates(op: Operation, target: int, number: int, kept: list[int], batch: list[int]) -> None:
    updates, indices = op.shapes[number], len(op.shapes) // 2
    rank = len(batch) + len(integers(op.instruction, "update_window_dims"))
    if updates.rank != rank:
        raise op.bad_operand(number, f"updates of rank {rank} for these indices and 'update_window_dims'")
    window = dict(zip(op.dimensions("update_window_dims", number, ordered=True), kept, strict=False))
    batch_sizes = iter(batch)
    for dimension, size in enumerate(updates.dims):
        if dimension in window:
            limit = op.shapes[target].dims[window[dimension]]
            if size > limit:  # Even where the limit is `?`, as in XLA.
                need = f"dimension {dimension} of the updates to fit in the operand's {window[dimension]}"
                raise op.bad_operand(number, need, target)
        elif not same_size(size, wanted := next(batch_sizes)):
            need = f"dimension {dimension} of the updates to be {wanted}, as in the indices"
            raise op.bad_operand(number, need, indices)

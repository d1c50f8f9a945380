"""Operations across devices."""

from collections import Counter

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import flag, integer, source_target_pairs
from hlo_lsp.syntax.shape import TOKEN, UNBOUNDED, Index, Shape, array, tuple_of
from hlo_lsp.verify.rules.groups import group_size, numbering_of
from hlo_lsp.verify.rules.operation import Operation, axes_of, one_or_tuple, resized, rule

_PAIRS = "source_target_pairs"


@rule("all-reduce", "all-reduce-start")
def all_reduce(op: Operation) -> Shape:
    """XLA does not check the reducer of any collective."""
    if op.opcode == "all-reduce" and integer(op.instruction, "channel_id", 1) < 1:
        raise op.bad_attribute("channel_id", "of all-reduce must be at least 1")
    group_size(op, uniform=False)
    return one_or_tuple(op.arrays())


@rule("collective-reduce")
def collective_reduce(op: Operation) -> Shape:
    result = all_reduce(op)
    if not flag(op.instruction, "has_dynamic_root"):
        return result
    op.at_least(2)
    count = len(op.shapes) - 1
    if op.shapes[count].bare is not array("s32", [count]):
        raise op.bad_operand(count, f"s32[{count}] as its last operand, a root for each of the others")
    return one_or_tuple(op.shapes[:count])


@rule("collective-broadcast")
def collective_broadcast(op: Operation) -> Shape:
    op.at_least(1)
    return op.array(0)


def ordering_operands(op: Operation) -> list[Shape]:
    """PyTorch/XLA orders its collectives by a last operand, a scalar or a token, that passes through."""
    if len(op.shapes) < 2 or op.opcode == "all-gather-start":
        return []
    last = op.shapes[-1]
    is_marker = last is TOKEN or (last.is_array and not last.dims)
    return [last] if is_marker and op.shapes[0].dims else []


def _data(op: Operation) -> list[Shape]:
    return [op.array(number) for number in range(len(op.shapes) - len(ordering_operands(op)))]


def _sharding(op: Operation, at: Index, gathers: bool) -> tuple[int, int]:
    """The dimension that is joined or split, and into how many shards. `at` is where the result is."""
    op.at_least(1)
    dimension = op.only_dimension()
    for number in range(len(_data(op))):
        op.in_range("dimensions", dimension, number)
    shards, before = group_size(op), op.shapes[0].dims[dimension]
    first = op.written.at((*at, 0) if len(op.shapes) > 1 else at)
    after = first.dims[dimension] if first and dimension < first.rank else 0
    if UNBOUNDED in (before, after) and (before, shards) != (after, 1):
        raise op.bad_result(f"a known size in dimension {dimension}", 0)
    whole, part = (after, before) if gathers else (before, after)
    # Where the module does not give the group's size, XLA works it out from the declared shape.
    return dimension, max(-(-whole // part), 1) if shards == 1 and part else shards


@rule("all-gather", "all-gather-start")
def all_gather(op: Operation) -> Shape:
    is_start = op.opcode == "all-gather-start"
    dimension, shards = _sharding(op, (1,) if is_start else (), gathers=True)
    results = []
    for shape in _data(op):
        size = shape.dims[dimension]
        results.append(shape if size == UNBOUNDED else resized(shape, dimension, size * shards))
    gathered = one_or_tuple(results + ordering_operands(op))
    return tuple_of([one_or_tuple(op.shapes), gathered]) if is_start else gathered


@rule("reduce-scatter")
def reduce_scatter(op: Operation) -> Shape:
    dimension, shards = _sharding(op, (), gathers=False)
    results = []
    for number, shape in enumerate(_data(op)):
        _check_divisible(op, number, dimension, shards)
        size, dynamic = axes_of(shape)[dimension]
        results.append(resized(shape, dimension, UNBOUNDED if dynamic else size // shards, dynamic))
    return one_or_tuple(results + ordering_operands(op))


def _check_divisible(op: Operation, number: int, dimension: int, shards: int) -> None:
    size = op.shapes[number].dims[dimension]
    if size != UNBOUNDED and size % shards:
        raise op.bad_operand(number, f"dimension {dimension} to split evenly into {shards} shards")


@rule("all-to-all")
def all_to_all(op: Operation) -> Shape:
    """Splits one array along a dimension, or with no `dimensions` takes an operand for each device."""
    devices = group_size(op)
    if "dimensions" in op.instruction.attributes:
        if len(op.shapes) != 1:
            raise op.bad_count("1 operand when it has 'dimensions'")
        if any(dynamic and size != UNBOUNDED for size, dynamic in axes_of(op.array(0))):
            raise op.bad_operand(0, "an array without bounded dynamic dimensions")
        _check_divisible(op, 0, op.dimension(0), devices)
        return op.shapes[0]
    if len(op.shapes) != devices:
        raise op.bad_count(f"{counted(devices, 'operand')} here, one for each device of a group")
    if UNBOUNDED in op.shapes[0].dims:
        raise op.bad_operand(0, "bounded dimensions")
    _check_identical(op, 0, "operands")
    return tuple_of(op.shapes)


def _check_identical(op: Operation, first: int, role: str) -> None:
    for number in range(first + 1, len(op.shapes)):
        if op.shapes[number].bare is not op.shapes[first].bare:
            raise op.bad_operand(number, f"{role} of one shape", first)
        op.same_layouts(first, number)


@rule("ragged-all-to-all")
def ragged_all_to_all(op: Operation) -> Shape:
    group_size(op)
    if op.shapes[2].rank not in (1, 2):
        raise op.bad_operand(2, "offsets and sizes of rank 1 or 2")
    _check_identical(op, 2, "offsets and sizes")
    return op.array(1)


def _check_in_place(op: Operation) -> int:
    """With `slice_sizes`, the second operand is updated in place. Gives how many slices are sent."""
    if len(op.shapes) != 4:
        raise op.bad_count("4 operands when it has 'slice_sizes': input, output, and the offsets of each")
    sent, received = op.shapes[:2]
    if (sent.is_array, len(sent.elements)) != (received.is_array, len(received.elements)):
        raise op.bad_operand(1, "two arrays, or two tuples of one length", 0)
    _check_offsets(op, 0)
    _check_offsets(op, 1)
    offsets = op.shapes[2].at((0,)) if sent.is_tuple else op.shapes[2]
    return len(offsets.elements) if offsets else 1


def _check_offsets(op: Operation, number: int) -> None:
    data, offsets = op.shapes[number], op.shapes[number + 2]
    pairs = zip(data.elements, offsets.elements, strict=False) if data.is_tuple else [(data, offsets)]
    if (data.is_tuple and len(data.elements) != len(offsets.elements)) or not all(
        _are_offsets(starts, shape.rank) for shape, starts in pairs
    ):
        need = "offsets that are a tuple with a start for each dimension, or a tuple of such tuples"
        raise op.bad_operand(number + 2, need, number)


def _are_offsets(shape: Shape, rank: int) -> bool:
    if all(element.is_tuple for element in shape.elements):
        return shape.is_tuple and all(len(element.elements) == rank for element in shape.elements)
    return len(shape.elements) == rank and all(element.is_array for element in shape.elements)


def _check_pairs(op: Operation, repeats: int) -> None:
    devices, pairs = numbering_of(op.instruction), source_target_pairs(op.instruction)
    for side, role in enumerate(("source", "target")):
        for device, count in Counter(pair[side] for pair in pairs).items():
            if device < 0 or device >= devices.total > 1:
                known = f"the module's header gives {counted(devices.total, devices.noun)}"
                raise op.bad_attribute(_PAIRS, f"names {role} {device}, but {known}, numbered from 0")
            if count > repeats:
                limit = "once" if repeats == 1 else f"{repeats} times"
                raise op.bad_attribute(_PAIRS, f"makes {devices.noun} {device} a {role} more than {limit}")


@rule("collective-permute", "collective-permute-start")
def collective_permute(op: Operation) -> Shape:
    """Whatever a start declares after the input and output is the backend's own."""
    is_start, is_in_place = op.opcode != "collective-permute", "slice_sizes" in op.instruction.attributes
    if len(op.shapes) == 1 if is_start else not is_in_place:
        op.arrays()
    _check_pairs(op, _check_in_place(op) if is_in_place else 1)
    sent, received = op.shapes[:2] if is_in_place else [one_or_tuple(op.shapes)] * 2
    return tuple_of([sent, received, *op.written.elements[2:]]) if is_start else received

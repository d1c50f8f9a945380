"""What a GPU's kernel does beyond its FLOPs and bytes, because each thread works out its own elements."""

from collections.abc import Sequence
from math import prod

from hlo_lsp.analysis.cost.corrections import length_along
from hlo_lsp.analysis.cost.figures import MOST, elements, first_result, shape_of, size
from hlo_lsp.analysis.cost.rules import minor_to_major
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import integers, slices, window
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Shape

# Machine instructions for one element. XLA's profiles of operations have an exponential at about 10 times
# the cycles of an addition, and a division at 3. What only moves an element costs the sum of its address.
_OPERATIONS = {
    **dict.fromkeys(opcodes_with(Family.ELEMENTWISE) | opcodes_with(Family.MOVEMENT), 1),
    **dict.fromkeys(opcodes_with(Trait.TRANSCENDENTAL) | opcodes_with(Family.RANDOM), 10),
    **dict.fromkeys(opcodes_with(Trait.ONLY_INDEXES), 0),
    **dict.fromkeys(("parameter", "iota"), 1),
    "divide": 3,
}
_READS_PART = opcodes_with(Trait.READS_PART)
_UPDATES = ("dynamic-update-slice", "scatter")
_SECTOR_BYTES = 32  # The least that a GPU reads from memory.
_LEAST_TILED = 8  # XLA transposes through shared memory only if both sides are about this long.


class Work(NamedTuple):
    operations: float  # Machine instructions, summed over all threads.
    wasted_bytes: float  # They are read from memory with their neighbours, and not used.
    rereads: list[tuple[int, float]]  # The size of an array, and the bytes that are read from it again.


def work_of(fused: Sequence[Instruction]) -> Work:
    """Of a fusion's instructions, or of one instruction that is a kernel by itself."""
    has_reduce = any(each.kind == "reduce" for each in fused)
    repeats: dict[Instruction, float] = {}  # How often an element is worked out, on average.
    operations, wasted, rereads = 0.0, 0.0, []
    for each in paced(fused[::-1]):
        times = repeats.get(each, 1)
        operations += times * _operations(each)
        for number, operand in enumerate(each.operands):
            needed = times * _need_of_first(each) if number == 0 else times
            repeats[operand] = max(repeats.get(operand, 0), needed)
        if each.kind == "parameter" and times > 1:
            rereads.append((size(each), size(each) * (times - 1)))
        elif each.kind in ("slice", "gather"):
            wasted += size(each) * (_stride(each) - 1)
        elif each.kind in ("transpose", "copy") and (stride := _transposed_stride(each, has_reduce)) > 1:
            rereads.append((size(each), size(each) * (stride - 1)))
    return Work(operations, wasted, rereads)


def _operations(at: Instruction) -> int:
    if at.kind == "sort":  # It is bitonic, and each comparison loads, compares and stores two elements.
        levels = sort_levels(at)
        return 5 * len(at.operands) * elements(at.operands[0]) * levels * (levels + 1) // 4
    if at.kind == "reduce":
        return elements(at.operands[0]) * (len(at.operands) // 2)
    if at.kind in ("reduce-window", "select-and-scatter"):
        windows = first_result(at if at.kind == "reduce-window" else at.operands[1]).element_count
        return min(2 * windows * abs(prod(along.size for along in window(at))), MOST)
    if at.kind in _UPDATES:
        return elements(at.operands[1 if at.kind == "dynamic-update-slice" else -1])
    return _OPERATIONS.get(at.kind, 0) * first_result(at).element_count


def sort_levels(sort: Instruction) -> int:
    return max(length_along(sort) - 1, 0).bit_length()


def _minor(shape: Shape) -> int | None:
    """The dimension along which neighbours in memory lie."""
    order = [each for each in minor_to_major(shape) if 0 <= each < shape.rank]
    return next((each for each in order if shape.dims[each] > 1), None)


def _need_of_first(at: Instruction) -> float:
    """How often it needs each element of its first operand. A thread keeps one that holds along its row."""
    if at.kind in _UPDATES:
        return 0
    if at.kind in _READS_PART or (
        at.kind == "broadcast" and _minor(shape_of(at)) in integers(at, "dimensions")
    ):
        return elements(at) / max(elements(at.operands[0]), 1)
    return 1


def _in_sector(at: Instruction) -> float:
    """How many of its elements a sector holds."""
    return _SECTOR_BYTES * elements(at) / max(size(at), 1)


def _stride(part: Instruction) -> float:
    """How many elements a slice or a gather reads for each that it uses."""
    whole = shape_of(part.operands[0])
    minor = _minor(whole)
    if minor is None or not elements(part):
        return 1
    if part.kind == "slice":
        step, run = slices(part)[minor].stride, shape_of(part).dims[minor]
    else:
        step, run = 1, integers(part, "slice_sizes")[minor]
    sector = _in_sector(part)
    return max(min(step, sector), min(whole.dims[minor], sector) / max(run, 1), 1)


def _transposed_stride(move: Instruction, has_reduce: bool) -> float:
    """Unless XLA tiles it, a change of the minor dimension fetches a whole sector for each element."""
    result, source = shape_of(move), shape_of(move.operands[0])
    minor, source_minor = _minor(result), _minor(source)
    if minor is None or source_minor is None:
        return 1
    was = integers(move, "dimensions")[minor] if move.kind == "transpose" else minor
    is_tiled = not has_reduce and min(result.dims[minor], source.dims[source_minor]) >= _LEAST_TILED
    if was == source_minor or is_tiled:
        return 1
    return min(_in_sector(move), result.dims[minor], source.dims[source_minor])

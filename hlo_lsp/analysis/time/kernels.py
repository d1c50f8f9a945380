"""How long one kernel takes: a latency, and then its arithmetic and its traffic side by side."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import hypot

from hlo_lsp.analysis.cost.custom_calls import is_marker
from hlo_lsp.analysis.cost.figures import FREE, Cost, shape_of, size
from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.likeness import Likeness
from hlo_lsp.analysis.sizes import HOST_SPACE, memory_space, padded_bytes
from hlo_lsp.analysis.time.figures import MICROSECONDS, Bound, Time
from hlo_lsp.analysis.time.products import product_us
from hlo_lsp.analysis.time.work import sort_levels, work_of
from hlo_lsp.ir.attributes import flag
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Shape

Cycles = Callable[[Instruction], int | None]

_CACHE_SPEEDUP = 2.5  # XLA's figure for the L2 cache.
_L1_BYTES = 2**17  # Reading an array of this size again costs nothing.
_PRODUCT_LATENCY_US = 5.0  # The smallest products in XLA's table take this.
# No table has these. A reduction ends with a pass among its threads, and keeps fewer loads in flight.
_GPU_LATENCY_US, _TPU_LATENCY_US = 2.0, 0.5
_REDUCTION_LATENCY_US, _REDUCTION_SHARE = 3.0, 0.85
_HOST_SHARE = 0.9  # Of the peak of the link to the host.
_GPU_LANES = 128  # The machine instructions that a core can start in a cycle.
_SORTED_IN_A_CORE = 11  # Levels of a sort whose elements fit in shared memory.

_PRODUCTS = opcodes_with(Family.PRODUCT) | {"custom-call"}
_VIEWS = ("bitcast", "get-tuple-element")
_UNKNOWN = "its arithmetic is unknown, so only its bytes count"
_DOUBTS = {
    **dict.fromkeys(opcodes_with(Family.TRANSFER), "it waits for the host"),
    **dict.fromkeys(opcodes_with(Family.NUMERIC), "it is a routine of many steps"),
    "scatter": "its time depends on how often its indices collide",
}
_NO_KERNEL = (opcodes_with(Family.STRUCTURE) | opcodes_with(Trait.DONE)) | opcodes_with(Trait.GIVEN)


class Kernels:
    def __init__(self, module: Module, device: Device, cycles: Cycles | None) -> None:
        self._costs, self._device, self._cycles = module.derived(TrueCosts), device, cycles
        self._likeness = module.derived(Likeness)
        self._traffic: dict[Computation, list[int]] = {}  # The bytes that are moved before each position.
        self._times: dict[tuple[Instruction, int], Time | None] = {}

    def time(self, step: Instruction) -> Time | None:
        """None if it runs no kernel, or has an error."""
        if step.kind in _NO_KERNEL:
            return None
        device = self._device
        key = self._likeness.first(step), self._cached_bytes(step) if device.is_gpu else 0
        if key not in self._times:
            self._times[key] = self._estimated(key[0], key[1])
        time = self._times[key]
        if time and not device.is_gpu and self._cycles and (cycles := self._cycles(step)):
            return Time(cycles / device.clock * MICROSECONDS, time.bound, time.doubt, is_xlas=True)
        return time

    def _estimated(self, step: Instruction, cached_bytes: int) -> Time | None:
        cost = self._costs.of(step)
        if not cost or not any(cost):
            return None
        fused, device = _fused(step), self._device
        products = [
            (each, flops) for each in fused if each.kind in _PRODUCTS and (flops := self._flops(each))
        ]
        matrix_us = sum(product_us(each, flops, device) for each, flops in products)
        if device.is_gpu:
            latency, vector_us, memory_us = self._on_gpu(fused, cost, cached_bytes, bool(products))
        else:
            others = max(cost.flops - sum(flops for _, flops in products), 0) + cost.transcendentals
            latency, vector_us = _TPU_LATENCY_US, others / device.vector_flops * MICROSECONDS
            memory_us = self._memory_us(_in_main_memory(step, cost.bytes))
        if HOST_SPACE in spaces_of(step):  # What it reads on one side, it writes on the other.
            memory_us = cost.bytes / 2 / (device.host_bandwidth * _HOST_SHARE) * MICROSECONDS
        # A product's loads and its arithmetic overlap less than those of other kernels.
        busy = hypot(matrix_us, max(vector_us, memory_us))
        parts: dict[Bound, float] = {
            "compute": max(matrix_us, vector_us),
            "memory": memory_us,
            "latency": latency,
        }
        bound, doubt = max(parts, key=parts.__getitem__), next(self._doubts(fused), "")
        return Time(latency + busy, bound, doubt)

    def _flops(self, instruction: Instruction) -> int:
        return (self._costs.of(instruction) or FREE).flops

    def _memory_us(self, moved: float) -> float:
        return moved / (self._device.memory_bandwidth * self._device.memory_share) * MICROSECONDS

    def _on_gpu(
        self, fused: Sequence[Instruction], cost: Cost, cached_bytes: int, is_product: bool
    ) -> tuple[float, float, float]:
        """Its latency, the time of its vector arithmetic, and that of its traffic."""
        device = self._device
        moved = cost.bytes - min(cached_bytes, cost.bytes) * (1 - 1 / _CACHE_SPEEDUP)
        if is_product:
            return _PRODUCT_LATENCY_US, 0, self._memory_us(moved)
        work = work_of(fused)
        moved += work.wasted_bytes
        for whole, again in work.rereads:
            if whole > _L1_BYTES:
                moved += again / (_CACHE_SPEEDUP if whole <= device.cache_bytes else 1)
        vector_us = work.operations / (device.cores * _GPU_LANES * device.clock) * MICROSECONDS
        if sorts := [each for each in fused if each.kind == "sort"]:
            # Each further level takes one pass for each of its strides that spans cores, and one more.
            levels = max(sort_levels(sorts[0]) - _SORTED_IN_A_CORE, 0)
            passes = 1 + levels * (levels + 3) // 2
            return passes * _GPU_LATENCY_US, vector_us, passes * self._memory_us(moved)
        if any(each.kind == "reduce" for each in fused):
            return _REDUCTION_LATENCY_US, vector_us, self._memory_us(moved) / _REDUCTION_SHARE
        return _GPU_LATENCY_US, vector_us, self._memory_us(moved)

    def _cached_bytes(self, step: Instruction) -> int:
        """Of the operands that were written so lately that the cache still holds them."""
        moved, cached = self._traffic.get(step.computation) or self._find_traffic(step.computation), 0
        now, room = moved[step.position], self._device.cache_bytes // 2
        for operand in dict.fromkeys(step.operands) if len(step.operands) > 1 else step.operands:
            maker = operand
            if maker.kind in _VIEWS:
                maker = maker.operands[0]
                maker = maker.operands[0] if maker.kind in _VIEWS else maker
            since = now - moved[maker.position + 1]
            if since <= room and maker.kind not in _NO_KERNEL and since + size(operand) <= room:
                cached += size(operand)
        return cached

    def _find_traffic(self, home: Computation) -> list[int]:
        sizes = [cost.bytes if cost else 0 for cost in self._costs.of_each(home.instructions)]
        return self._traffic.setdefault(home, list(accumulate(sizes, initial=0)))

    def _doubts(self, fused: Sequence[Instruction]) -> Iterator[str]:
        for each in fused:
            if each.kind == "custom-call" and not is_marker(each) and self._costs.is_unknown(each):
                yield _UNKNOWN
            elif each.kind in _DOUBTS and not flag(each, "unique_indices"):
                yield _DOUBTS[each.kind]


def _fused(step: Instruction) -> list[Instruction]:
    """All that a fusion holds, with the fusions inside it opened. Any other step stands for itself."""
    found, pending, seen = list[Instruction](), [step], set[Computation]()
    while pending:
        each = pending.pop()
        if (each.kind != "fusion" and not each.wrapped) or not each.callees:
            found.append(each)
        elif each.callees[0] not in seen:
            seen.add(each.callees[0])
            pending += each.callees[0].instructions[::-1]
    return found


def _arrays(step: Instruction) -> list[Shape]:
    """Those that it reads and writes."""
    shape = shape_of(step)
    return [*map(shape_of, step.operands), *(shape.elements or [shape])]


def spaces_of(step: Instruction) -> set[int]:
    return set(map(memory_space, _arrays(step)))


def _in_main_memory(step: Instruction, moved: int) -> float:
    """A TPU's kernel moves whole tiles, and has at hand what lies in a memory on the chip."""
    arrays = [each for each in _arrays(step) if each.is_array]
    main = [each for each in arrays if not memory_space(each)]
    plain = sum(each.byte_size for each in main)
    return min(moved, plain) * sum(map(padded_bytes, main)) / plain if plain else 0

"""Gives each buffer of a scheduled program an allocation and an offset: XLA's BufferAssignment.

Parameters, constants and outputs have allocations of their own, for the whole run. A temporary goes into an
output's or a donated parameter's while that is free. The rest are packed into one heap for each memory space.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.assignment import Allocation, Assignment, Slot
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay, buffers_of
from hlo_lsp.analysis.memory.heap_simulator import (
    Heap,
    HeapSimulator,
    MayOverwrite,
    Order,
    by_start,
    spatial,
    temporal,
)
from hlo_lsp.analysis.memory.occupancy import TakenAllocations
from hlo_lsp.analysis.memory.operand_reuse import can_overwrite
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL, is_for_gpu, is_for_tpu, pool_of_space
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import rounded_up
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction

_MOST_TRIED = 64  # Operands for one result, so that a very wide fusion is not quadratic.
_GIVEN, _TEMPORARY = (BufferKind.PARAMETER, BufferKind.CONSTANT), BufferKind.TEMPORARY


class Allocator(NamedTuple):
    alignment: int
    orders: tuple[Order, ...]
    error: float  # How far XLA's total may be from ours, as a share of the temporaries.


# The largest errors measured are 0.01% of the temporaries on a CPU or GPU, and 0.22% on a TPU.
CPU = Allocator(64, (spatial, temporal), 0.005)
GPU = Allocator(256, (spatial, temporal), 0.005)
# A TPU's allocator is not public. Its reports show temporaries placed in the order in which they are made.
TPU = Allocator(16384, (by_start,), 0.01)


def buffer_assignment(program: Program) -> "BufferAssignment":
    """Use through `Program.derived`."""
    return BufferAssignment(program, program.derived(buffers_of))


class _Packing(NamedTuple):
    heap: Heap
    size: int  # With the tables.
    offsets: dict[HloValue, int]


class Temporaries:
    """One space's temporaries: the heap, and then tuples' tables, which are never reused."""

    def __init__(self, buffers: list[Buffer], allocator: Allocator, may_overwrite: MayOverwrite) -> None:
        self._allocator = allocator
        by_kind = grouped(paced(buffers), _is_table)
        self._tables = by_kind.get(True, [])
        self.simulator = HeapSimulator(by_kind.get(False, []), may_overwrite)
        self._packing: _Packing | None = None

    def _packed(self) -> _Packing:
        if self._packing is None:
            self._packing = self._pack()
        return self._packing

    def _pack(self) -> _Packing:
        alignment, offsets = self._allocator.alignment, dict[HloValue, int]()
        heap = self.simulator.pack(self._allocator.orders, alignment)
        for interval, offset in heap.offsets.items():
            offsets.update((buffer.first, offset) for buffer in interval.buffers)
        size = heap.size
        for table in self._tables:
            offsets[table.first] = rounded_up(size, alignment)
            size = offsets[table.first] + table.size
        return _Packing(heap, size, offsets)

    @property
    def size(self) -> int:
        return self._packed().size

    @property
    def offsets(self) -> dict[HloValue, int]:
        return self._packed().offsets

    @property
    def doubtful_bytes(self) -> int:
        """If we could not search every gap, XLA may do without any that we leave."""
        heap = self._packed().heap
        return 0 if heap.is_exact else heap.size - self.simulator.peak


class BufferAssignment:
    def __init__(self, program: Program, buffers: Sequence[Buffer]) -> None:
        """The `buffers` are the program's, or those that it would have after some change."""
        self._program = program
        self.allocator = TPU if is_for_tpu(program.module) else GPU if program.derived(is_for_gpu) else CPU
        self._is_on_device = cache(lambda space: pool_of_space(space, program.module) == DEVICE_POOL)
        self.owners: list[Buffer] = []  # Each has an allocation of its own, whose number is its place here.
        self.number_of: dict[HloValue, int] = {}  # For the owners and their guests, by first value.
        self._taken = TakenAllocations(2 * program.calls.length + 2)
        self._reusable: dict[int, int] = {}  # Sets of allocations, with a bit for each: by space,
        self._of_size: dict[int, int] = {}  # and by size.
        self._starting: dict[int, dict[int, Stay]] = {}  # By step and number.
        self._ending: dict[int, dict[int, Stay]] = {}
        ordered = sorted(buffers, key=lambda buffer: (-buffer.size, not buffer.lives_out, buffer.rank))
        left = [buffer for buffer in paced(ordered) if not self._assign(buffer)]
        self.temporaries = {
            space: Temporaries(own, self.allocator, self.may_overwrite)
            for space, own in sorted(grouped(left, lambda buffer: buffer.space).items())
        }
        self.overwritten = {
            each for block in self.temporaries.values() for each in block.simulator.overwritten
        }

    def allocations(self, is_wanted: Callable[[int], bool] = lambda space: True) -> list[Allocation]:
        """Only the spaces that are wanted are packed."""
        own = [(each.size, each.space, each.kind.value) for each in self.owners if is_wanted(each.space)]
        packed = [(block.size, n, "temporary") for n, block in self.temporaries.items() if is_wanted(n)]
        return [Allocation(number, *each) for number, each in enumerate(own + packed)]

    def on_device(self) -> list[Allocation]:
        return self.allocations(self._is_on_device)

    def error_bytes(self) -> int:
        """How far XLA's total in device memory may be from ours. Only the packing is uncertain."""
        blocks = [block for space, block in self.temporaries.items() if self._is_on_device(space)]
        usual = int(self.allocator.error * sum(block.size for block in blocks))
        return max(usual, sum(block.doubtful_bytes for block in blocks))

    def device_bytes(self) -> int:
        return sum(allocation.bytes for allocation in self.on_device())

    def is_guest(self, first: HloValue) -> bool:
        """Whether the buffer lies in another's allocation."""
        return first in self.number_of and self.owners[self.number_of[first]].first != first

    def may_overwrite(self, source: Instruction, result: HloValue) -> bool:
        return can_overwrite(self._program, source, result, self.allocator is GPU)

    def _assign(self, buffer: Buffer) -> bool:
        """False if it is left for the heap."""
        may_borrow = buffer.space in self._reusable and buffer.kind not in _GIVEN and not _is_table(buffer)
        number = self._free_allocation(buffer) if may_borrow else None
        if number is None:
            if buffer.kind is _TEMPORARY:
                return False
            number = len(self.owners)
            self.owners.append(buffer)
            if not buffer.is_reusable or _is_table(buffer):
                self.number_of[buffer.first] = number
                return True
            self._reusable[buffer.space] = self._reusable.get(buffer.space, 0) | 1 << number
            self._of_size[buffer.size] = self._of_size.get(buffer.size, 0) | 1 << number
        self.number_of[buffer.first] = number
        for stay in buffer.stays:
            self._taken.add(*_moments(stay), 1 << number)
            self._starting.setdefault(stay.start, {})[number] = stay
            self._ending.setdefault(stay.end, {})[number] = stay
        return True

    def _free_allocation(self, buffer: Buffer) -> int | None:
        """An operand's if that is free, and else the latest, which is the smallest."""
        free = self._reusable.get(buffer.space, 0)
        if buffer.lives_out:
            free &= self._of_size.get(buffer.size, 0)
        for stay in buffer.stays:
            if free:
                free &= ~self._taken.during(*_moments(stay))
        if not free:
            return None
        for number in self._of_operands(buffer):
            if free >> number & 1 and self._can_touch(buffer, number):
                return number
        for _ in range(_MOST_TRIED):
            number = free.bit_length() - 1
            if number < 0:
                break
            if self._can_touch(buffer, number):
                return number
            free ^= 1 << number
        return None

    def _of_operands(self, buffer: Buffer) -> Iterator[int]:
        dataflow, aliasing = self._program.dataflow, self._program.aliasing
        for _, _, value in buffer.stays:
            for operand in () if value.path else value.instruction.operands[:_MOST_TRIED]:
                for source in dataflow.values_at(value.frame, operand):
                    number = self.number_of.get(aliasing.first_of(source))
                    if number is not None:
                        yield number

    def _can_touch(self, buffer: Buffer, number: int) -> bool:
        """At a step where one value ends and another starts, the second must be written over the first."""
        for stay in buffer.stays:
            before = self._ending.get(stay.start, {}).get(number)
            after = self._starting.get(stay.end, {}).get(number)
            if before and not self._hands_over(before.value, stay.value):
                return False
            if after and not self._hands_over(stay.value, after.value):
                return False
        return True

    def _hands_over(self, old: HloValue, new: HloValue) -> bool:
        """XLA looks only at the last place of the old value, which may be a bitcast of it."""
        positions, _ = self._program.dataflow.follow(old)
        frame, last, _ = max(positions, key=lambda position: position[0].step(position[1]))
        return frame is new.frame and self.may_overwrite(last, new)


class OurAssignment(Assignment):
    """Ours in the form of XLA's report. Use through `Program.derived`."""

    def __init__(self, program: Program) -> None:
        assigned = program.derived(buffer_assignment)
        super().__init__("", assigned.allocations())
        self._aliasing = program.aliasing
        self._places = {first: (number, 0) for first, number in assigned.number_of.items()}
        for number, block in enumerate(assigned.temporaries.values(), len(assigned.owners)):
            self._places.update((first, (number, offset)) for first, offset in block.offsets.items())

    def slot_of(self, value: HloValue) -> Slot | None:
        place = self._places.get(self._aliasing.first_of(value))
        return Slot(self.allocations[place[0]], place[1], "") if place else None


def _is_table(buffer: Buffer) -> bool:
    shape = buffer.first.shape
    return bool(shape and shape.is_tuple)


def _moments(stay: Stay) -> tuple[int, int]:
    """A step has two moments: it reads, and then it writes."""
    return 2 * stay.start + 1, max(2 * stay.end, 2 * stay.start + 1)

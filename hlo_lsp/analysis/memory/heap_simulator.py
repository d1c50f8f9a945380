"""Packs temporaries into one allocation: XLA's HeapSimulator, with its GlobalDecreasingSizeBestFitHeap."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.buffers import Buffer
from hlo_lsp.analysis.memory.occupancy import TakenAddresses
from hlo_lsp.analysis.sizes import rounded_up
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction

# Most of a large program's buffers are too small to matter, and finding the best gap for each is slow.
_FEW_INTERVALS = 1000
_NEGLIGIBLE = 0.002  # Of the peak. It is well within the error that we state.
_CROWDED = 2000  # Buffers that are live at once.

MayOverwrite = Callable[[Instruction, HloValue], bool]  # An operand, and a result of its user.


class BufferInterval:
    """Buffers that get one offset, since each is written over the one before."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffers = [buffer]
        self.size = buffer.size
        self.stretches: list[tuple[int, int]] = []  # In moments: each allocation and release is one.
        self.first_length = 0  # How long its first value stays.
        self.since = 0
        self.values_inside = 0

    @property
    def length(self) -> int:
        return self.stretches[-1][1] - self.stretches[0][0]


Order = Callable[[BufferInterval], tuple[int, ...]]


def spatial(interval: BufferInterval) -> tuple[int, ...]:
    return -interval.size, -interval.first_length, interval.buffers[0].rank


def temporal(interval: BufferInterval) -> tuple[int, ...]:
    return -interval.length, -interval.size, interval.buffers[0].rank


def by_start(interval: BufferInterval) -> tuple[int, ...]:
    return interval.stretches[0]


class Heap(NamedTuple):
    size: int
    offsets: dict[BufferInterval, int]
    is_exact: bool = True  # Whether every gap was considered, as XLA does.


class HeapSimulator:
    """Replays the schedule for the temporaries of one memory space."""

    def __init__(self, buffers: Sequence[Buffer], may_overwrite: MayOverwrite) -> None:
        self.intervals: list[BufferInterval] = []
        self.overwritten: set[HloValue] = set()  # What the step of its last read writes a result over.
        self.peak = self._live = self._now = 0
        self._count = self._most = 0  # Of live intervals.
        self._may_overwrite = may_overwrite
        self._interval_of: dict[HloValue, BufferInterval] = {}
        starting: dict[int, list[Buffer]] = {}
        ending: dict[int, list[Buffer]] = {}
        stays = [
            (start, end, buffer.rank, number)
            for number, buffer in enumerate(paced(buffers))
            for start, end, _ in buffer.stays
            if buffer.size
        ]
        for start, end, _, number in paced(sorted(stays)):
            starting.setdefault(start, []).append(buffers[number])
            ending.setdefault(end, []).append(buffers[number])
        for step in paced(sorted(starting.keys() | ending.keys())):
            self._run(starting.get(step, ()), ending.get(step, ()))

    def pack(self, orders: Sequence[Order], alignment: int) -> Heap:
        """The smallest heap that one of the orders gives."""
        negligible = int(self.peak * _NEGLIGIBLE) if len(self.intervals) > _FEW_INTERVALS else 0
        small = _in_rows(self.intervals, alignment, negligible)
        large = [interval for interval in self.intervals if interval not in small.offsets]
        heaps = []
        # In a crowd the order by size leaves the most gaps to search, and another may leave none to gain.
        for order in orders[::-1] if self._most > _CROWDED else orders:
            heaps.append(self._packed(large, order, alignment))
            if heaps[-1].size <= self.peak + negligible:
                break
        size, offsets, _ = min(heaps, key=lambda heap: heap.size)
        if small.size:
            base = rounded_up(size, alignment)
            size = base + small.size
            offsets |= {each: base + at for each, at in small.offsets.items()}
        return Heap(size, offsets, all(heap.is_exact for heap in heaps))

    def _run(self, starting: Sequence[Buffer], ending: Sequence[Buffer]) -> None:
        dying: dict[Instruction, Buffer] = {}
        for buffer in ending if starting else ():
            if len(buffer.stays) == 1 and not buffer.first.path and buffer.first in self._interval_of:
                dying[buffer.first.instruction] = buffer
        for buffer in starting:
            interval = self._interval_of.get(buffer.first)
            if interval is None:
                interval = self._interval_of[buffer.first] = self._place_for(buffer, dying)
            self._enter(interval)
        for buffer in ending:
            if buffer.first not in self.overwritten:
                self._leave(self._interval_of[buffer.first])

    def _place_for(self, buffer: Buffer, dying: dict[Instruction, Buffer]) -> BufferInterval:
        """Only buffers of one value share, and only if the result names its operand directly."""
        for source in buffer.first.instruction.operands if dying and len(buffer.stays) == 1 else ():
            operand = dying.get(source)
            if operand and operand.size == buffer.size and self._may_overwrite(source, buffer.first):
                del dying[source]
                self.overwritten.add(operand.first)
                interval = self._interval_of[operand.first]
                interval.buffers.append(buffer)
                self._leave(interval)
                return interval
        self.intervals.append(BufferInterval(buffer))
        return self.intervals[-1]

    def _enter(self, interval: BufferInterval) -> None:
        if not interval.values_inside:
            was_just_left = interval.stretches and interval.stretches[-1][1] == self._now - 1
            interval.since = interval.stretches.pop()[0] if was_just_left else self._now
            self._live += interval.size
            self._count += 1
            self.peak, self._most = max(self.peak, self._live), max(self._most, self._count)
        interval.values_inside += 1
        self._now += 1

    def _leave(self, interval: BufferInterval) -> None:
        interval.first_length = interval.first_length or self._now - interval.since
        interval.values_inside -= 1
        if not interval.values_inside:
            interval.stretches.append((interval.since, self._now))
            self._live -= interval.size
            self._count -= 1
        self._now += 1

    def _packed(self, intervals: list[BufferInterval], order: Order, alignment: int) -> Heap:
        taken, offsets, size = TakenAddresses(self._now), {}, 0
        for interval in paced(sorted(intervals, key=order)):
            offset = offsets[interval] = taken.best_fit(interval.stretches, interval.size)
            size = max(size, offset + interval.size)
            for first, last in interval.stretches:
                taken.add(first, last, offset, rounded_up(offset + interval.size, alignment))
        return Heap(size, offsets, taken.is_exact)


def _in_rows(intervals: list[BufferInterval], alignment: int, budget: int) -> Heap:
    """Places as many of the smallest as `budget` bytes allow, each in a row that holds only its size."""
    offsets, top = dict[BufferInterval, int](), 0
    by_size = grouped(intervals if budget else (), lambda interval: rounded_up(interval.size, alignment))
    for size in sorted(by_size):
        rows: list[tuple[int, int]] = []  # When each is free again, and its offset.
        placed = {}
        for interval in paced(by_size[size]):
            is_free = rows and rows[0][0] < interval.stretches[0][0]
            placed[interval] = heappop(rows)[1] if is_free else top + len(rows) * size
            heappush(rows, (interval.stretches[-1][1], placed[interval]))
        if top + len(rows) * size > budget:
            break
        offsets |= placed
        top += len(rows) * size
    return Heap(top, offsets)

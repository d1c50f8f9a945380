"""What the live bytes are: whose they are, in which memory space, and how much padding they carry.

memory = program.derived(Memory)
memory.whole.live_at(memory.whole.peak_step), memory.device.padded_peak
"""

from functools import cache
from operator import attrgetter

from hlo_lsp.analysis.hlo_value import HloValue, make, shape_of_value
from hlo_lsp.analysis.memory.buffer_assignment import buffer_assignment
from hlo_lsp.analysis.memory.buffers import BufferKind, kinds_of_ends, space_and_size
from hlo_lsp.analysis.memory.concatenations import concatenations, spans_counted_once
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL, pool_of_space, spaces_in_header
from hlo_lsp.analysis.peak import Sweep
from hlo_lsp.analysis.peak_edits import live_bytes
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import capped
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation

_CONSTANT, _TEMPORARY = BufferKind.CONSTANT, BufferKind.TEMPORARY  # Looking up a member of an enum is slow.


class Holding(NamedTuple):
    """A buffer is in use from `start` to `end`, both included. `value` is the first to fill it."""

    value: HloValue
    start: int
    end: int
    kind: BufferKind
    space: int
    bytes: int
    padded: int
    # The steps in which it takes memory of its own, which `_holdings` explains. There may be none.
    first: int
    last: int


def _highest(sweep: Sweep, preferred: int) -> tuple[int, int]:
    """Its peak and the step of that, which is `preferred` if that is one of several."""
    return sweep.peak_bytes, preferred if sweep.by_step[preferred] == sweep.peak_bytes else sweep.peak_step


class Timeline(Sweep):
    """Some holdings over the steps of the schedule.

    As a `Sweep` it is XLA's live ranges. `padded_peak` and `live_at` are the memory that is really taken.
    """

    def __init__(self, holdings: list[Holding], length: int) -> None:
        starts, ends = [each.start for each in holdings], [each.end for each in holdings]
        super().__init__([each.bytes for each in holdings], starts, ends, length)
        self.holdings = holdings
        self._padded_peak: tuple[int, int] | None = None

    @property
    def padded_peak(self) -> tuple[int, int]:
        """The most bytes with padding, and their step: `peak_step` if that is one of several."""
        if self._padded_peak is None:
            firsts, lasts = [each.first for each in self.holdings], [each.last for each in self.holdings]
            padded = Sweep([each.padded for each in self.holdings], firsts, lasts, len(self.by_step))
            self._padded_peak = _highest(padded, self.peak_step)
        return self._padded_peak

    def live_at(self, step: int) -> list[Holding]:
        """Largest first, with padding."""
        live = [holding for holding in paced(self.holdings) if holding.first <= step <= holding.last]
        return sorted(live, key=lambda holding: (-holding.padded, holding.start))

    def guests_at(self, step: int) -> list[Holding]:
        """What is live, but only borrows the memory of an output or a parameter."""
        return [
            each
            for each in paced(self.holdings)
            if each.last < 0 and each.start <= step <= each.end and each.kind is _TEMPORARY
        ]


class Memory:
    """The timelines of the entry's program, whole, by space and by pool. Use through `Program.derived`."""

    def __init__(self, program: Program) -> None:
        length = program.calls.length
        holdings = _holdings(program)
        self.whole = Timeline(holdings, length)
        by_space = grouped(paced(holdings), attrgetter("space"))
        self.spaces = {
            space: Timeline(by_space[space], length) if len(by_space) > 1 else self.whole
            for space in sorted(by_space)
        }
        self.pools = {n: t for n, t in self.spaces.items() if pool_of_space(n, program.module) != DEVICE_POOL}
        self.device_spaces = [space for space in self.spaces if space not in self.pools]
        if len(self.device_spaces) == 1:
            self.device = self.spaces[self.device_spaces[0]]
        else:
            self.device = Timeline([held for space in self.device_spaces for held in by_space[space]], length)
        if self.device_spaces:
            self.pools = {DEVICE_POOL: self.device, **self.pools}


class PoolPeak(NamedTuple):
    bytes: int
    step: int
    padded: int  # The most bytes with padding.
    padded_step: int


def peaks(program: Program) -> dict[int, PoolPeak]:
    """By pool. Use through `Program.derived`."""
    if not program.module.scheduled and _is_plain(program):
        usage = live_bytes(program) if program.is_entry else program.usage
        size, step = capped(usage.peak_bytes), usage.peak_step
        return {DEVICE_POOL: PoolPeak(size, step, size, step)}
    pools = program.derived(Memory).pools
    return {pool: PoolPeak(t.peak_bytes, t.peak_step, *t.padded_peak) for pool, t in pools.items()}


def _is_plain(program: Program) -> bool:
    """Whether no layout names a space or pads, so that the live ranges are all there is to know."""
    shapes = {i.shape for c in paced(list(program.calls.frames_of)) for i in c.instructions}
    for shape in paced(list(shapes)):
        if shape and any(leaf.layout and leaf.layout.attributes for _, leaf in shape.leaves()):
            return False
    return not program.derived(spaces_in_header) and not program.derived(concatenations)


def inner_steps(program: Program) -> dict[Computation, int]:
    """The step that runs each fusion's or reducer's body."""
    steps: dict[Computation, int] = {}
    for computation in paced(program.module.computations[::-1]):  # Callers first.
        if computation.callers and not program.frames(computation):
            caller = computation.callers[0]
            if frames := program.frames(caller.computation):
                steps[computation] = frames[0].step(caller)
            elif caller.computation in steps:
                steps[computation] = steps[caller.computation]
    return steps


def _holdings(program: Program) -> list[Holding]:
    final, kinds, firsts = program.calls.length - 1, program.derived(kinds_of_ends), _first_values(program)
    in_header, aliasing = program.derived(spaces_in_header), program.aliasing
    assigned = program.derived(buffer_assignment) if program.module.scheduled else None
    uncounted = {buffer.first for buffer in assigned.owners} if assigned else set()
    layouts, holdings = cache(space_and_size), []
    for leader, size, start, end in program.derived(spans_counted_once):
        value = firsts[leader].get(start, leader) if leader in firsts else leader
        space, padded = layouts(shape_of_value(value))
        if in_header and not space:
            space = in_header.get(leader, 0)
        is_constant = value.instruction.kind == "constant" and not aliasing.is_shared(value)
        kind = kinds.get(leader, _CONSTANT if is_constant else _TEMPORARY)
        end = end if end < final else final
        first, last = start, end
        # This counts memory as JAX's `peak_memory_in_bytes` does. A parameter, a constant or an output takes
        # its memory for the whole run, and what borrows that takes none. A value that a result is written
        # over gives up its memory at that step.
        if assigned and leader in assigned.number_of:
            first, last = 0, final if leader in uncounted else -1
            uncounted.discard(leader)
        elif assigned and leader in assigned.overwritten:
            last -= 1
        padded = size if padded < size else padded
        holdings.append(make(Holding, (value, start, end, kind, space, size, padded, first, last)))
    return holdings


def _first_values(program: Program) -> dict[HloValue, dict[int, HloValue]]:
    """For a shared buffer's first value and a step, the value that starts there. A phi is the last choice."""
    firsts: dict[HloValue, dict[int, HloValue]] = {}
    for buffer in paced(program.aliasing.shared):
        ranges, by_start = program.live_ranges.of_values(buffer), firsts.setdefault(buffer.values[0], {})
        for value in paced(sorted(buffer.values, key=attrgetter("is_phi"))):
            by_start.setdefault(ranges[value].start, value)
    return firsts

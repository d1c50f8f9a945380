"""What the live bytes are: whose they are, in which memory space, and how much padding they carry.

memory = program.derived(Memory)
memory.whole.live_at(memory.whole.peak_step), memory.device.padded_peak
"""

from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue, indices
from hlo_lsp.analysis.memory.concatenations import concatenations, spans_counted_once
from hlo_lsp.analysis.memory.overwritten import overwritten
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL, pool_of_space, spaces_in_header
from hlo_lsp.analysis.peak import Sweep
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import MOST_BYTES, capped, memory_space, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.syntax.shape import Shape


class BufferKind(StrEnum):
    PARAMETER = "parameter"  # A donated one too, though an output ends up in it.
    OUTPUT = "output"
    CONSTANT = "constant"
    TEMPORARY = "temporary"


class Holding(NamedTuple):
    """A buffer is in use from `start` to `end`, both included. `value` is the first to fill it."""

    value: HloValue
    start: int
    end: int
    kind: BufferKind
    space: int
    bytes: int
    padded: int
    is_overwritten: bool  # Whether the step at `end` writes its result over it.

    @property
    def last(self) -> int:
        """The last step at which it takes memory of its own."""
        return self.end - 1 if self.is_overwritten else self.end


def _highest(sweep: Sweep, preferred: int) -> tuple[int, int]:
    """Its peak and the step of that, which is `preferred` if that is one of several."""
    return sweep.peak_bytes, preferred if sweep.by_step[preferred] == sweep.peak_bytes else sweep.peak_step


class Timeline(Sweep):
    """Some holdings over the steps of the schedule.

    As a `Sweep` it is XLA's live ranges. `padded_peak` and `live_at` are the memory that is really taken.
    """

    def __init__(self, holdings: list[Holding], length: int) -> None:
        super().__init__(((h.bytes, h.start, h.end) for h in paced(holdings)), length)
        self.holdings = holdings

    @cached_property
    def padded_peak(self) -> tuple[int, int]:
        """The most bytes with padding, and their step: `peak_step` if that is one of several."""
        padded = Sweep(((h.padded, h.start, h.last) for h in paced(self.holdings)), len(self.by_step))
        return _highest(padded, self.peak_step)

    def live_at(self, step: int) -> list[Holding]:
        """Largest first, with padding."""
        live = [holding for holding in paced(self.holdings) if holding.start <= step <= holding.last]
        return sorted(live, key=lambda holding: (-holding.padded, holding.start))


class Memory:
    """The timelines of the entry's program, whole, by space and by pool. Use through `Program.derived`."""

    def __init__(self, program: Program) -> None:
        length = program.calls.length
        holdings = _holdings(program)
        self.whole = Timeline(holdings, length)
        by_space: dict[int, list[Holding]] = {}
        for holding in paced(holdings):
            by_space.setdefault(holding.space, []).append(holding)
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
    """By pool. Quicker than `Memory` where no layout names a space or pads. Use through `derived`."""
    shapes = {i.shape for c in paced(list(program.calls.frames_of)) for i in c.instructions}
    layouts = (leaf.layout for shape in paced(list(shapes)) if shape for _, leaf in shape.leaves())
    is_plain = not any(layout and layout.attributes for layout in layouts)
    if is_plain and not program.derived(spaces_in_header) and not program.derived(concatenations):
        usage, reused = program.usage, program.derived(overwritten)
        taken: Sweep = usage
        if reused:
            spans = ((size, start, end - (value in reused)) for value, size, start, end in usage.spans)
            taken = Sweep(spans, program.calls.length)
        size, step = _highest(taken, usage.peak_step)
        return {DEVICE_POOL: PoolPeak(capped(usage.peak_bytes), usage.peak_step, capped(size), step)}
    pools = program.derived(Memory).pools
    return {pool: PoolPeak(t.peak_bytes, t.peak_step, *t.padded_peak) for pool, t in pools.items()}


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


def output_buffers(program: Program) -> set[HloBuffer]:
    """Use through `Program.derived`."""
    frame = program.calls.root
    root = frame.computation.root
    assert root  # An empty computation has no program.
    values = (v for index in paced(indices(root)) for v in program.dataflow.values_at(frame, root, index))
    return set(map(program.aliasing.buffer_of, values))


def _holdings(program: Program) -> list[Holding]:
    last, kinds, firsts = program.calls.length - 1, _kinds(program), _first_values(program)
    layouts: dict[Shape | None, tuple[int, int]] = {None: (0, 0)}
    holdings = []
    in_header, reused = program.derived(spaces_in_header), program.derived(overwritten)
    for leader, size, start, end in spans_counted_once(program):
        value = firsts.get((leader, start), leader)
        shape = value.shape
        if shape is not None and shape not in layouts:
            layouts[shape] = memory_space(shape), padded_bytes(shape)
        space, padded = layouts[shape]
        space = space or in_header.get(leader, 0)
        if padded < size or padded > MOST_BYTES:
            size, padded = capped(size), capped(max(size, padded))
        is_constant = value.instruction.kind == "constant" and not program.aliasing.is_shared(value)
        kind = kinds.get(leader, BufferKind.CONSTANT if is_constant else BufferKind.TEMPORARY)
        holdings.append(Holding(value, start, min(end, last), kind, space, size, padded, leader in reused))
    return holdings


def _kinds(program: Program) -> dict[HloValue, BufferKind]:
    """Marks the buffers of outputs and parameters, each under its first value."""
    kinds = {buffer.values[0]: BufferKind.OUTPUT for buffer in program.derived(output_buffers)}
    for parameter in paced(program.calls.root.computation.parameters):
        for value in program.dataflow.defined_by(program.calls.root, parameter):
            kinds[program.aliasing.buffer_of(value).values[0]] = BufferKind.PARAMETER
    return kinds


def _first_values(program: Program) -> dict[tuple[HloValue, int], HloValue]:
    """For a shared buffer's first value and a step, the value that starts there. A phi is the last choice."""
    firsts: dict[tuple[HloValue, int], HloValue] = {}
    for buffer in paced(program.aliasing.shared):
        for value in paced(sorted(buffer.values, key=lambda value: value.is_phi)):
            firsts.setdefault((buffer.values[0], program.live_ranges.of(value).start), value)
    return firsts

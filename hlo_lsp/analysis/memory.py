"""What the live bytes are: whose they are, in which memory space, and how much padding they carry.

memory = program.derived(Memory)
memory.whole.live_at(memory.whole.peak_step), memory.spaces[0].peak_bytes
"""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.analysis.aliasing import Buffer
from hlo_lsp.analysis.padding import memory_space, padded_bytes
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.values import Value, indices
from hlo_lsp.cancellation import paced
from hlo_lsp.syntax.shape import Shape

_LARGEST = 2**63


class Kind(StrEnum):
    PARAMETER = "parameter"  # A donated one too, though an output ends up in it.
    OUTPUT = "output"
    CONSTANT = "constant"
    TEMPORARY = "temporary"


class Holding(NamedTuple):
    """A buffer is in use from `start` to `end`, both included. `value` is the first to fill it."""

    buffer: Buffer
    value: Value
    start: int
    end: int
    kind: Kind
    space: int
    bytes: int
    padded: int


class Timeline:
    """Some holdings over the steps of the schedule."""

    def __init__(self, holdings: list[Holding], length: int) -> None:
        self.holdings = holdings
        self._length = length
        by_step = self._totals((h.start, h.end, h.bytes) for h in paced(holdings))
        self.peak_bytes = max(by_step)
        self.peak_step = by_step.index(self.peak_bytes)  # The first such step.

    @cached_property
    def padded_peak(self) -> tuple[int, int]:
        """Its bytes and its step, which need not be `peak_step`."""
        by_step = self._totals((h.start, h.end, h.padded) for h in paced(self.holdings))
        most = max(by_step)
        return most, self.peak_step if by_step[self.peak_step] == most else by_step.index(most)

    def live_at(self, step: int) -> list[Holding]:
        """Largest first."""
        live = [holding for holding in paced(self.holdings) if holding.start <= step <= holding.end]
        return sorted(live, key=lambda holding: (-holding.bytes, holding.start))

    def _totals(self, stretches: Iterable[tuple[int, int, int]]) -> list[int]:
        changes = [0] * (self._length + 1)
        for start, end, size in stretches:
            changes[start] += size
            changes[end + 1] -= size
        return list(accumulate(changes[:-1]))


class Memory:
    """Of the entry's program. Use through `Program.derived`."""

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


def capped(size: int) -> int:
    """XLA refuses a larger shape, whose size may have too many digits to print."""
    return min(size, _LARGEST)


def output_buffers(program: Program) -> set[Buffer]:
    """Use through `Program.derived`."""
    frame = program.calls.root
    root = frame.computation.root
    assert root  # An empty computation has no program.
    values = (v for index in paced(indices(root)) for v in program.dataflow.values_at(frame, root, index))
    return set(map(program.aliasing.buffer_of, values))


def _holdings(program: Program) -> list[Holding]:
    last = program.calls.length - 1
    kinds = dict.fromkeys(program.derived(output_buffers), Kind.OUTPUT)
    for parameter in paced(program.calls.root.computation.parameters):
        inputs = program.dataflow.defined_by(program.calls.root, parameter)
        kinds.update((program.aliasing.buffer_of(value), Kind.PARAMETER) for value in inputs)
    firsts = _first_values(program)
    sizes: dict[Shape | None, tuple[int, int, int]] = {None: (0, 0, 0)}
    holdings = []
    for buffer, start, end in paced(program.usage.occupancies):
        alone = len(buffer.values) == 1
        value = buffer.values[0] if alone else firsts[buffer, start]
        shape = value.shape
        if shape is not None and shape not in sizes:
            sizes[shape] = memory_space(shape), capped(shape.byte_size), capped(padded_bytes(shape))
        space, size, padded = sizes[shape]
        if not alone:
            size = capped(buffer.bytes)
            padded = max(padded, size)
        usual = Kind.CONSTANT if alone and value.instruction.kind == "constant" else Kind.TEMPORARY
        holdings.append(
            Holding(buffer, value, start, min(end, last), kinds.get(buffer, usual), space, size, padded)
        )
    return holdings


def _first_values(program: Program) -> dict[tuple[Buffer, int], Value]:
    """Of the shared buffers, by the step at which they start; a phi only if nothing else starts there."""
    firsts: dict[tuple[Buffer, int], Value] = {}
    for buffer in paced(program.aliasing.shared):
        for value in paced(sorted(buffer.values, key=lambda value: value.is_phi)):
            firsts.setdefault((buffer, program.live_ranges.of(value).start), value)
    return firsts

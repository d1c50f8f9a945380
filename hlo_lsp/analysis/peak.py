"""The bytes live at each step. A buffer is as large as its largest value, and counts once."""

from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.analysis.aliasing import Aliasing, Buffer
from hlo_lsp.analysis.dataflow import Dataflow
from hlo_lsp.analysis.live_range import LiveRanges
from hlo_lsp.cancellation import paced


class Occupancy(NamedTuple):
    """A buffer is in use from `start` to `end`, both included. A shared buffer may have several."""

    buffer: Buffer
    start: int
    end: int


class Usage:
    def __init__(self, dataflow: Dataflow, aliasing: Aliasing, ranges: LiveRanges) -> None:
        self.buffers = list(dict.fromkeys(map(aliasing.buffer_of, paced(dataflow.values()))))
        self.occupancies = [
            Occupancy(buffer, start, end)
            for buffer in paced(self.buffers)
            for start, end in ranges.of_buffer(buffer)
        ]
        length = dataflow.calls.length
        changes = [0] * (length + 2)
        for buffer, start, end in paced(self.occupancies):
            changes[start] += buffer.bytes
            changes[end + 1] -= buffer.bytes
        self.by_step: list[int] = list(accumulate(changes[:length]))
        self.peak_bytes: int = max(self.by_step, default=0)
        self.peak_step: int = self.by_step.index(self.peak_bytes) if length else 0  # The first such step.

    def live_at(self, step: int) -> list[Occupancy]:
        """Largest first; their bytes add up to `by_step[step]`."""
        live = [item for item in paced(self.occupancies) if item.start <= step <= item.end]
        return sorted(live, key=lambda item: -item.buffer.bytes)

"""The bytes live at each step. A buffer is as large as its largest value, and counts once."""

from collections.abc import Iterable
from itertools import accumulate

from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis
from hlo_lsp.analysis.hlo_live_range import HloLiveRange
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.base.cancellation import paced

Span = tuple[HloValue, int, int, int]  # A buffer's first value, its bytes, and its first and last step.


class Sweep:
    """The total size of some spans at each step. A span may end one step past the schedule."""

    def __init__(self, spans: Iterable[Span], length: int) -> None:
        changes = [0] * (length + 2)
        for _, size, start, end in spans:
            changes[start] += size
            changes[end + 1] -= size
        self.by_step: list[int] = list(accumulate(changes[:length]))
        self.peak_bytes: int = max(self.by_step, default=0)
        self.peak_step: int = self.by_step.index(self.peak_bytes) if length else 0  # The first such step.


class Usage(Sweep):
    def __init__(
        self, dataflow: HloDataflowAnalysis, aliasing: HloAliasAnalysis, ranges: HloLiveRange
    ) -> None:
        self.spans: list[Span] = []  # A shared buffer may have several.
        for value in dataflow.values():
            if value not in aliasing.links:
                start, end = ranges.bounds(value)
                self.spans.append((value, value.bytes, start, end))
        for buffer in paced(aliasing.shared):
            self.spans += [
                (buffer.values[0], buffer.bytes, start, end) for start, end in ranges.of_buffer(buffer)
            ]
        super().__init__(paced(self.spans), dataflow.calls.length)

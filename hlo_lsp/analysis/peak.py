"""The bytes live at each step. A buffer is as large as its largest value, and counts once."""

from collections.abc import Sequence
from itertools import accumulate

from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis
from hlo_lsp.analysis.hlo_live_range import HloLiveRange
from hlo_lsp.analysis.hlo_value import bytes_of
from hlo_lsp.analysis.spans import Spans
from hlo_lsp.base.cancellation import checkpoint, paced


class Sweep:
    """The total at each step of some sizes, each with a first and a last step (at most `length`)."""

    def __init__(self, sizes: list[int], starts: Sequence[int], ends: Sequence[int], length: int) -> None:
        changes = [0] * (length + 2)
        for size, start, end in zip(sizes, starts, ends):  # noqa: B905 (mypyc is slower with `strict`.)
            changes[start] += size
            changes[end + 1] -= size
        checkpoint()
        self.by_step: list[int] = list(accumulate(changes[:length]))
        self.peak_bytes: int = max(self.by_step, default=0)
        self.peak_step: int = self.by_step.index(self.peak_bytes) if length else 0  # The first such step.


def spans_of(dataflow: HloDataflowAnalysis, aliasing: HloAliasAnalysis, ranges: HloLiveRange) -> Spans:
    """A shared buffer may have several."""
    spans, shared = Spans(), {value for buffer in paced(aliasing.shared) for value in buffer.values}
    sharing = {value.instruction for value in shared}  # It is quicker to look up than a value.
    for value in dataflow.values():
        if value.instruction not in sharing or value not in shared:
            start, end = ranges.bounds(value)
            spans.add(value, bytes_of(value), start, end)
    for buffer in paced(aliasing.shared):
        for start, end in ranges.of_buffer(buffer):
            spans.add(buffer.values[0], buffer.bytes, start, end)
    return spans

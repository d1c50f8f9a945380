"""The time during which any of some events runs."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from itertools import accumulate, chain
from operator import sub

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.workspace.recordings.programs import EventSpans


class Cover:
    """Starts and ends are sorted apart, which pairs them anew but leaves the covered time as it was."""

    def __init__(self, spans: Collection[EventSpans]) -> None:
        checkpoint()
        self.starts = sorted(chain.from_iterable(each.starts for each in spans))
        self.ends = sorted(chain.from_iterable(each.ends() for each in spans))
        # Each pair adds only what lies after the end of the pair before it.
        self._news = list(map(max, self.starts, chain(self.starts[:1], self.ends)))
        self._sums = [0.0, *accumulate(map(sub, self.ends, self._news))]

    def within(self, start: float, end: float) -> float:
        return self._before(end) - self._before(start)

    def _before(self, time: float) -> float:
        ended = bisect_right(self.ends, time)
        running = time - self._news[ended] if ended < len(self.ends) else 0.0
        return self._sums[ended] + max(running, 0.0)

    def last_end(self, before: float) -> float:
        """Of the events that start before that time, but no later than it."""
        begun = bisect_left(self.starts, before)
        return min(self.ends[begun - 1], before) if begun else before

    def after_longest_pause(self, after: float, until: float) -> float:
        """The start of an event between the two times. `until` must be the start of one."""
        between = range(bisect_right(self.starts, after), bisect_right(self.starts, until))
        return self.starts[max(between, key=lambda place: self.starts[place] - self.ends[place - 1])]

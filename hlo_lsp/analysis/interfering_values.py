"""The largest values that interfere with one value, found without trying them all."""

from collections.abc import Iterable
from itertools import chain, islice

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.spans import Spans
from hlo_lsp.base.cancellation import paced

_SMALL = 400  # Arrays in a program.
_MOST_LARGEST, _MOST_OVERLAPPING = 24, 80  # That are tried.


def interfering_values(program: Program, value: HloValue, wanted: int) -> tuple[list[HloValue], bool]:
    """Arrays only, largest first, and whether those are all. A large program gives up to `wanted`."""
    arrays = program.derived(arrays_by_size)
    complete = len(arrays) <= _SMALL
    tried: Iterable[int] = range(len(arrays))
    if not complete:
        # Without a schedule, values far apart in the text may interfere too.
        largest = 0 if program.module.scheduled else _MOST_LARGEST
        start, end = program.live_ranges.untrimmed(value)
        starts, ends = arrays.starts, arrays.ends
        overlapping = (n for n in range(largest, len(arrays)) if starts[n] <= end and ends[n] >= start)
        tried = chain(range(largest), islice(overlapping, _MOST_OVERLAPPING))
    others = (other for other in map(arrays.value, tried) if other != value)
    found = (other for other in others if program.interference.may_interfere(value, other).interfere)
    return list(islice(found, None if complete else wanted)), complete


def arrays_by_size(program: Program) -> Spans:
    """Each array's untrimmed range. Once this is derived, `interfering_values` visits only what is near."""
    program.ordering.prepare(program.calls.frames_of)
    aliasing = program.aliasing  # The peak already has the ranges of the values that share no buffer.
    own = (span for span in program.spans if not aliasing.is_shared(span[0]))
    shared = [value for buffer in paced(aliasing.shared) for value in buffer.values]
    others = ((value, value.bytes, *program.live_ranges.untrimmed(value)) for value in paced(shared))
    arrays = Spans()
    for value, size, start, end in chain(own, others):
        if (shape := value.shape) and shape.is_array:
            arrays.add(value, size, start, end)
    arrays.sort_by_size()
    return arrays

"""The largest values that interfere with one value, found without trying them all."""

from collections.abc import Iterable
from itertools import chain, islice
from operator import itemgetter

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.peak import Span
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced

_SMALL = 400  # Arrays in a program.
_MOST_LARGEST, _MOST_OVERLAPPING = 24, 80  # That are tried.


def interfering_values(program: Program, value: HloValue, wanted: int) -> tuple[list[HloValue], bool]:
    """Arrays only, largest first, and whether those are all. A large program gives up to `wanted`."""
    arrays = program.derived(arrays_by_size)
    complete = len(arrays) <= _SMALL
    tried: Iterable[Span] = arrays
    if not complete:
        # Without a schedule, values far apart in the text may interfere too.
        largest = [] if program.module.scheduled else arrays[:_MOST_LARGEST]
        start, end = program.live_ranges.untrimmed(value)
        rest = islice(arrays, len(largest), None)
        overlapping = (span for span in rest if span[2] <= end and span[3] >= start)
        tried = chain(largest, islice(overlapping, _MOST_OVERLAPPING))
    others = (other for other, _, _, _ in tried if other != value)
    found = (other for other in others if program.interference.may_interfere(value, other).interfere)
    return list(islice(found, None if complete else wanted)), complete


def arrays_by_size(program: Program) -> list[Span]:
    """Each array's untrimmed range. Once this is derived, `interfering_values` visits only what is near."""
    program.ordering.prepare(program.calls.frames_of)
    shared = program.aliasing.links  # The peak already has the ranges of the others.
    found = [span for span in paced(program.usage.spans) if span[0] not in shared]
    found += [(value, value.bytes, *program.live_ranges.untrimmed(value)) for value in shared]
    arrays = [span for span in paced(found) if (shape := span[0].shape) and shape.is_array]
    return sorted(arrays, key=itemgetter(1), reverse=True)

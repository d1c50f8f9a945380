"""The largest values that interfere with one value, found without trying them all."""

from itertools import islice
from operator import itemgetter

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.peak import Span
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced

_SMALL = 400  # Arrays in a program.
_MOST_TRIED = 80


def interfering_values(program: Program, value: HloValue, wanted: int) -> tuple[list[HloValue], bool]:
    """Arrays only, largest first, and whether those are all. A large program gives up to `wanted`."""
    arrays = program.derived(_arrays_by_size)
    tried, complete = arrays, len(arrays) <= _SMALL
    if not complete:
        # Without a schedule, values far apart in the text may interfere too.
        tried = [] if program.module.scheduled else arrays[:_MOST_TRIED]
        start, end = program.live_ranges.untrimmed(value)
        overlapping = (
            span for span in islice(arrays, len(tried), None) if span[2] <= end and span[3] >= start
        )
        tried += islice(overlapping, _MOST_TRIED)
    others = (other for other, _, _, _ in tried if other != value)
    found = (other for other in others if program.interference.may_interfere(value, other).interfere)
    return list(islice(found, None if complete else wanted)), complete


def _arrays_by_size(program: Program) -> list[Span]:
    """Each array's untrimmed range. The peak already has these, except in shared buffers."""
    shared = program.aliasing.links
    found = [span for span in paced(program.usage.spans) if span[0] not in shared]
    found += [(value, value.bytes, *program.live_ranges.untrimmed(value)) for value in shared]
    arrays = [span for span in paced(found) if (shape := span[0].shape) and shape.is_array]
    return sorted(arrays, key=itemgetter(1), reverse=True)

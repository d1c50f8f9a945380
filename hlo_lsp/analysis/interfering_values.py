"""The largest values that interfere with one value, found without trying them all."""

from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.peak import Span
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced

_SMALL = 400  # Arrays in a program.
_MOST_TRIED = 80


class InterferingValues(NamedTuple):
    values: list[HloValue]  # Largest first.
    complete: bool  # If not, there may be more.


def interfering_values(program: Program, value: HloValue, wanted: int) -> InterferingValues:
    """Arrays only. All of them in a small program; in a large one, up to `wanted`."""
    arrays = program.derived(_arrays_by_size)
    if len(arrays) <= _SMALL:
        return InterferingValues(list(_interfering(program, value, map(itemgetter(0), arrays))), True)
    # Without a schedule, values far apart in the text may interfere too.
    largest = [] if program.module.scheduled else arrays[:_MOST_TRIED]
    start, end = program.live_ranges.untrimmed(value)
    rest = islice(arrays, len(largest), None)
    overlapping = (other for other, _, first, last in rest if first <= end and last >= start)
    candidates = chain((other for other, _, _, _ in largest), islice(overlapping, _MOST_TRIED))
    return InterferingValues(list(islice(_interfering(program, value, candidates), wanted)), False)


def _interfering(program: Program, value: HloValue, candidates: Iterator[HloValue]) -> Iterator[HloValue]:
    return (
        other
        for other in candidates
        if other != value and program.interference.may_interfere(value, other).interfere
    )


def _arrays_by_size(program: Program) -> list[Span]:
    """Each array's untrimmed range. The peak already has these, except in shared buffers."""
    shared = program.aliasing.links
    found = [span for span in paced(program.usage.spans) if span[0] not in shared]
    found += [(value, value.bytes, *program.live_ranges.untrimmed(value)) for value in shared]
    arrays = [span for span in paced(found) if (shape := span[0].shape) and shape.is_array]
    return sorted(arrays, key=itemgetter(1), reverse=True)

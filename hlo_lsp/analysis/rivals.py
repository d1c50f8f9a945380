"""The largest values that interfere with one value, found without trying them all."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.values import Value
from hlo_lsp.cancellation import paced

_MOST_TRIED = 250


class Rivals(NamedTuple):
    values: list[Value]  # Largest first.
    complete: bool  # If not, there may be more.


def rivals(program: Program, value: Value, wanted: int) -> Rivals:
    """Arrays only. All of them in a small program; in a large one, up to `wanted`."""
    arrays = program.derived(_arrays_by_size)
    if len(arrays) <= _MOST_TRIED:
        return Rivals(list(_interfering(program, value, (other for other, _, _ in arrays))), True)
    # Without a schedule, values far apart in the text may interfere too.
    largest = [] if program.module.scheduled else arrays[:_MOST_TRIED]
    start, end = program.live_ranges.untrimmed(value)
    rest = islice(arrays, len(largest), None)
    overlapping = (other for other, first, last in rest if first <= end and last >= start)
    candidates = chain((other for other, _, _ in largest), islice(overlapping, _MOST_TRIED))
    return Rivals(list(islice(_interfering(program, value, candidates), wanted)), False)


def _interfering(program: Program, value: Value, candidates: Iterator[Value]) -> Iterator[Value]:
    return (
        other
        for other in candidates
        if other != value and program.interference.between(value, other).interfere
    )


def _arrays_by_size(program: Program) -> list[tuple[Value, int, int]]:
    """Each with its untrimmed range, which the peak has already found for all but shared buffers."""
    found = [
        (b.values[0], start, end) for b, start, end in paced(program.usage.occupancies) if len(b.values) == 1
    ]
    found += [(value, *program.live_ranges.untrimmed(value)) for value in program.aliasing.links]
    arrays = [item for item in paced(found) if (shape := item[0].shape) and shape.is_array]
    return sorted(arrays, key=lambda item: -item[0].bytes)

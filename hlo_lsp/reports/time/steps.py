"""Cuts one device's events into steps."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import pairwise
from math import inf
from statistics import median_low

from hlo_lsp.reports.time.cover import Cover
from hlo_lsp.workspace.recordings.programs import EventSpans, Kernel, RecordedStep, Track


def whole_steps(track: Track, busy: Cover, entry: Mapping[str, int]) -> list[RecordedStep]:
    """A profile may begin and end in the middle of a step. Such steps are left out, unless there is no other.

    `entry` has the places of the entry computation's instructions in the schedule, if they are known.
    """
    kernels = {
        kernel: spans for kernel, spans in track.kernels.items() if kernel.instruction in entry
    } or track.kernels
    steps = sorted(track.steps)
    if not steps:
        busy = busy if busy.starts else Cover(track.kernels.values())
        starts = sorted(set(_inferred_starts(kernels, busy, entry)))
        steps = [
            RecordedStep(start, max(busy.last_end(later), start)) for start, later in pairwise([*starts, inf])
        ]

    def is_cut(step: RecordedStep, neighbour: RecordedStep) -> bool:
        """It lacks some of the entry's instructions, or a good part of the iterations of a loop."""
        lacks = any(spans.between(*neighbour) and not spans.between(*step) for spans in kernels.values())
        own, usual = (
            sum(len(spans.between(*each)) for spans in track.kernels.values()) for each in (step, neighbour)
        )
        return lacks or own < 0.9 * usual

    if len(steps) > 1 and is_cut(steps[-1], steps[-2]):
        del steps[-1]
    if len(steps) > 1 and is_cut(steps[0], steps[1]):
        del steps[0]
    return steps


def _inferred_starts(
    kernels: Mapping[Kernel, EventSpans], busy: Cover, entry: Mapping[str, int]
) -> list[float]:
    """A GPU's profile does not mark steps. One begins just before the first kernel that runs once in each."""
    runs = run_counts({kernel: len(spans.starts) for kernel, spans in kernels.items()})
    # Only the entry's instructions are sure to run in no loop.
    steps = median_low(runs.values()) if entry.keys() & runs.keys() else min(runs.values())
    once = [
        (entry.get(kernel.instruction, 0), spans.starts)
        for kernel, spans in kernels.items()
        if len(spans.starts) == runs[kernel.instruction] and abs(len(spans.starts) - steps) <= 1
    ]
    marks = sorted(start for _, starts in once for start in starts)
    found = []
    for first in min(once)[1]:
        earlier = bisect_left(marks, first)
        found.append(busy.after_longest_pause(marks[earlier - 1], first) if earlier else busy.starts[0])
    return found


def run_counts(launches: Mapping[Kernel, int]) -> dict[str, int]:
    """One run of an instruction may launch some of its kernels several times, so the rarest one tells."""
    counts: dict[str, int] = {}
    for kernel, count in launches.items():
        if count:
            counts[kernel.instruction] = min(count, counts.get(kernel.instruction, count))
    return counts

"""Reads a TPU's plane. It may have millions of events, so they are handled a column at a time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, compress, count, filterfalse, groupby, pairwise, repeat
from operator import add, eq, lt

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.profiles import XSPACE_CLASSES, program_named
from hlo_lsp.workspace.recordings.planes import Line, Plane, number_in
from hlo_lsp.workspace.recordings.programs import EventSpans, Kernel, RecordedProgram, RecordedStep, Recording

_STEP_LINES = {"XLA Ops": "XLA Modules", "Sparse Core Ops": "Sparse Core Modules"}
_DEVICE_STATS = ("device_offset_ps", "device_duration_ps")
_BATCH = 256


class _Columns(NamedTuple):
    keys: list[int]  # Of each event's metadata.
    offsets: list[int]  # On the host's clock, which is off by 13% or more within a step.
    starts: list[int]  # This and the next are on the device's clock, where the events give it.
    lengths: list[int]


def read_tpu(plane: Plane, device: str, recording: Recording) -> None:
    """Each event of the modules' line is a step, and that step's operations lie within it."""
    lines = {line.name: line for line in plane.lines((*_STEP_LINES, *_STEP_LINES.values()))}
    for operations, steps in _STEP_LINES.items():
        if operations in lines:
            reader = _Operations(plane, device, recording)
            reader.read(lines[operations], lines.get(steps, Line("", 0, b"")))


class _Operations:
    def __init__(self, plane: Plane, device: str, recording: Recording) -> None:
        self._plane, self._device, self._recording = plane, device, recording
        self._program_names: dict[int | None, str] = {}

    def read(self, line: Line, step_line: Line) -> None:
        keys, offsets, starts, lengths = _Batches(self._plane, line).columns()
        ends = list(map(add, starts, lengths))
        self_times = _self_times(starts, ends, lengths)
        steps, shift = step_line.events(), step_line.origin - line.origin
        step_keys = [step.metadata_id for step in steps]
        named = {key: program_named(self._plane.event_names.get(key, "")) for key in set(step_keys)}
        self._program_names = {program_id: name for name, program_id in named.values()}
        bounds = [0, *sorted(bisect_left(offsets, step.offset_ps + shift) for step in steps), len(keys)]
        # The first events may be the rest of a step that began before the profile did.
        stretches = zip([None, *step_keys], pairwise(bounds), strict=True)
        for key, group in groupby(stretches, lambda stretch: stretch[0]):
            checkpoint()
            ranges = [(first, end) for _, (first, end) in group if first < end]
            if ranges:
                program = None if key is None else self._recording.program(*named[key])
                part = slice(ranges[0][0], ranges[-1][1])
                self._add(program, keys[part], starts[part], self_times[part])
                if program:
                    own = (RecordedStep(starts[first], max(ends[first:end])) for first, end in ranges)
                    program.tracks[self._device].steps += own

    def _add(
        self, program: RecordedProgram | None, keys: list[int], starts: list[int], times: list[int]
    ) -> None:
        places: defaultdict[int, list[int]] = defaultdict(list)
        for place, key in enumerate(paced(keys)):
            places[key].append(place)
        for key, own in places.items():
            spans = self._spans(key, program)
            spans.starts.fromlist([starts[place] for place in own])
            spans.lengths.fromlist([times[place] for place in own])

    def _spans(self, key: int, program: RecordedProgram | None) -> EventSpans:
        stated = number_in(self._plane.event_stats(key), "program_id")
        if stated is not None:
            program = self._recording.program(self._program_names.get(stated, ""), stated)
        if program is None:
            return EventSpans()
        track = program.tracks[self._device]
        track.is_serial = True
        text = self._plane.event_names.get(key, "")  # The whole instruction.
        return track.kernels[Kernel(text.partition(" = ")[0].removeprefix("%"))]


class _Batches:
    """Reads many events at once, or fewer where their values do not line up because one lacks a field."""

    def __init__(self, plane: Plane, line: Line) -> None:
        self._plane, self._origin = plane, line.origin
        self._events = XSPACE_CLASSES["RawLine"].FromString(line.data).events
        self._offset, self._duration = map(plane.stat_key, _DEVICE_STATS)
        self._of_other_types: set[int] = set()  # Stats that have been seen to hold no unsigned number.

    def columns(self) -> _Columns:
        found, total = _Columns([], [], [], []), len(self._events)
        pending = [(first, min(first + _BATCH, total)) for first in range(0, total, _BATCH)][::-1]
        while pending:
            checkpoint()
            first, end = pending.pop()
            data = b"".join(self._events[first:end])
            if batch := self._one(data) if end - first == 1 else self._many(data, end - first):
                for values, column in zip(found, batch, strict=True):
                    values += column
            else:
                middle = (first + end) // 2
                pending += [(middle, end), (first, middle)]
        return found

    def _many(self, data: bytes, size: int) -> _Columns | None:
        merged = XSPACE_CLASSES["MergedEvent"].FromString(data)
        keys, numbers = merged.stats.metadata_id[:], merged.stats.uint64_value[:]
        offsets, offset, duration = merged.offset_ps[:], self._offset, self._duration
        if self._of_other_types:
            keys = list(filterfalse(self._of_other_types.__contains__, keys))
        if offset not in keys:
            starts, lengths = [self._origin + each for each in offsets], merged.duration_ps[:]
        elif len(keys) != len(numbers):
            return None
        elif keys == [offset, duration] * size:
            starts, lengths = numbers[::2], numbers[1::2]
        else:
            starts, lengths = (
                list(compress(numbers, map(eq, keys, repeat(key)))) for key in (offset, duration)
            )
        batch = _Columns(merged.metadata_id[:], offsets, starts, lengths)
        return batch if all(len(column) == size for column in batch) else None

    def _one(self, data: bytes) -> _Columns:
        event = XSPACE_CLASSES["XEvent"].FromString(data)
        for stat in map(XSPACE_CLASSES["MergedStat"].FromString, event.stats):
            if not stat.uint64_value:
                self._of_other_types |= set(stat.metadata_id) - {self._offset, self._duration}
        stats = self._plane.values(event.stats)
        start, length = (number_in(stats, name) for name in _DEVICE_STATS)
        if start is None or length is None:
            start, length = self._origin + event.offset_ps, event.duration_ps
        return _Columns([event.metadata_id], [event.offset_ps], [start], [length])


def _self_times(starts: Sequence[int], ends: Sequence[int], lengths: list[int]) -> list[int]:
    """An event that holds others, as a loop does its body's, loses the time of those directly inside it."""
    overlapping = compress(count(), map(lt, starts[1:], ends))
    holders = [place for place in overlapping if ends[place + 1] <= ends[place]]
    if not holders:
        return lengths
    sums, found = [0, *accumulate(lengths)], lengths.copy()
    later: list[
        tuple[int, int]
    ] = []  # Each holder that is in no other so far, and the time of all inside it.
    for place in paced(holders[::-1]):
        end = bisect_left(starts, ends[place], place + 1)
        directly = inside = sums[end] - sums[place + 1]
        while later and later[-1][0] < end:
            directly -= later.pop()[1]
        later.append((place, inside))
        found[place] = max(lengths[place] - directly, 0)
    return found

"""Reads a TPU's plane. It may have millions of events, so they are handled a column at a time."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, compress, count, groupby, pairwise
from operator import add, lt
from typing import NamedTuple

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.workspace.profiles import XSPACE_CLASSES, program_named
from hlo_lsp.workspace.recordings.planes import Line, Plane, number_in
from hlo_lsp.workspace.recordings.programs import Kernel, RecordedProgram, Recording, Spans, Step

_STEP_LINES = {"XLA Ops": "XLA Modules", "Sparse Core Ops": "Sparse Core Modules"}
_BATCH = 128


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
        keys, offsets, starts, lengths = _columns(self._plane, line)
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
                    own = (Step(starts[first], max(ends[first:end])) for first, end in ranges)
                    program.tracks[self._device].steps += own

    def _add(
        self, program: RecordedProgram | None, keys: list[int], starts: list[int], times: list[int]
    ) -> None:
        spans = {key: self._spans(key, program) for key in dict.fromkeys(keys)}
        for own, start, time in zip(map(spans.__getitem__, paced(keys)), starts, times, strict=True):
            own.starts.append(start)
            own.lengths.append(time)

    def _spans(self, key: int, program: RecordedProgram | None) -> Spans:
        stated = number_in(self._plane.event_stats(key), "program_id")
        if stated is not None:
            program = self._recording.program(self._program_names.get(stated, ""), stated)
        if program is None:
            return Spans()
        track = program.tracks[self._device]
        track.is_serial = True
        text = self._plane.event_names.get(key, "")  # The whole instruction.
        return track.kernels[Kernel(text.partition(" = ")[0].removeprefix("%"))]


def _columns(plane: Plane, line: Line) -> _Columns:
    """A batch's values line up only if each event has each field. If they do not, the batch is halved."""
    events, found = XSPACE_CLASSES["RawLine"].FromString(line.data).events, _Columns([], [], [], [])
    wanted = plane.beginnings("device_offset_ps"), plane.beginnings("device_duration_ps")
    pending = [(first, min(first + _BATCH, len(events))) for first in range(0, len(events), _BATCH)][::-1]
    while pending:
        checkpoint()
        first, end = pending.pop()
        batch = _batch(b"".join(events[first:end]), wanted, line.origin)
        if end - first == 1 or all(len(column) == end - first for column in batch):
            for values, column in zip(found, batch, strict=True):
                values += column[: end - first] or [0]  # Protobuf leaves out a zero.
        else:
            middle = (first + end) // 2
            pending += [(middle, end), (first, middle)]
    return found


def _batch(data: bytes, wanted: tuple[tuple[bytes, ...], ...], origin: int) -> _Columns:
    merged = XSPACE_CLASSES["MergedEvent"].FromString(data)
    stats, offsets = merged.stats[:], merged.offset_ps[:]
    picked = (b"".join([stat for stat in stats if stat.startswith(beginnings)]) for beginnings in wanted)
    starts, lengths = (XSPACE_CLASSES["MergedStat"].FromString(each).uint64_value[:] for each in picked)
    if not starts:
        starts, lengths = [origin + offset for offset in offsets], merged.duration_ps[:]
    return _Columns(merged.metadata_id[:], offsets, starts, lengths)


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

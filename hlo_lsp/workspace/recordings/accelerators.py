"""Reads the plane of a TPU or a GPU. A large profile has millions of events, so each must cost little."""

from bisect import bisect_left
from operator import attrgetter
from typing import Any

from hlo_lsp.base.cancellation import paced
from hlo_lsp.workspace.profiles import program_named
from hlo_lsp.workspace.recordings.planes import Line, Plane, Stats, number_in, read_stat
from hlo_lsp.workspace.recordings.programs import Kernel, RecordedProgram, Recording, Spans

_STEP_LINES = {"XLA Ops": "XLA Modules", "Sparse Core Ops": "Sparse Core Modules"}
# An AMD GPU's plane has no name. These go by its compute capability, its cores and its GiB.
_AMD_MODELS = {(9, 4, 304, 192): "AMD MI300X"}


def model_name(plane: Plane) -> str:
    stats = plane.stats
    if name := stats.get("gpu_device_name") or stats.get("device_type_string"):
        return str(name)
    keys = "compute_cap_major", "compute_cap_minor", "core_count", "memory_size"
    major, minor, cores, size = (number_in(stats, key) or 0 for key in keys)
    kind = "TPU" if "TPU" in plane.name else f"{stats.get('device_vendor', '')} GPU".strip()
    return _AMD_MODELS.get((major, minor, cores, round(size / 2**30)), kind)


def read_gpu(plane: Plane, device: str, recording: Recording) -> None:
    """The other lines are those that a viewer derives from the streams."""
    wanted = plane.beginnings("hlo_op", "hlo_module", "program_id")
    known: dict[tuple[object, ...], Spans] = {}
    for _, origin, events in plane.lines(("Stream",)):
        for event in paced(events):
            stats = [stat for stat in event.stats if stat.startswith(wanted)]
            key = event.metadata_id, *stats
            if (spans := known.get(key)) is None:
                name = plane.event_names.get(event.metadata_id, "")
                spans = known[key] = _gpu_spans(name, plane.values(stats), device, recording)
            start = origin + event.offset_ps
            spans.starts.append(start)
            spans.ends.append(start + event.duration_ps)


def _gpu_spans(kernel: str, stats: Stats, device: str, recording: Recording) -> Spans:
    if not stats.get("hlo_op"):  # It is no part of a program, as with the copy of an argument.
        return Spans()
    program = recording.program(str(stats.get("hlo_module", "")), number_in(stats, "program_id"))
    instruction = str(stats["hlo_op"]).rpartition("::")[2]  # As in `while.3::fusion.7`.
    return program.tracks[device].kernels[Kernel(instruction, kernel)]


def read_tpu(plane: Plane, device: str, recording: Recording) -> None:
    """Each event of the modules' line is a step, and that step's operations lie within it."""
    lines = {line.name: line for line in plane.lines((*_STEP_LINES, *_STEP_LINES.values()))}
    for operations, steps in _STEP_LINES.items():
        if operations in lines:
            _TpuLine(plane, lines[operations], device, recording).read(lines.get(steps, Line("", 0, ())))


class _TpuLine:
    def __init__(self, plane: Plane, line: Line, device: str, recording: Recording) -> None:
        self._plane, self._line, self._device, self._recording = plane, line, device, recording
        self._known: dict[RecordedProgram | None, dict[int, Spans]] = {}
        self._names: dict[int | None, str] = {}  # Of programs.
        # An event's own times are on the host's clock, and off by 13% or more.
        self._offset = plane.beginnings("device_offset_ps")
        self._duration = plane.beginnings("device_duration_ps")

    def read(self, steps: Line) -> None:
        events, first, program = self._line.events, 0, None
        named = [program_named(self._plane.event_names.get(step.metadata_id, "")) for step in steps.events]
        self._names = {program_id: name for name, program_id in named}
        for step, key in zip(steps.events, named, strict=True):
            start = steps.origin + step.offset_ps - self._line.origin
            end = bisect_left(events, start, first, key=attrgetter("offset_ps"))
            self._read_step(events[first:end], program)
            first, program = end, self._recording.program(*key)
        self._read_step(events[first:], program)

    def _read_step(self, events: list[Any], program: RecordedProgram | None) -> None:
        """`program` is None for the rest of a step that began before the profile did."""
        known, offset, duration = self._known.setdefault(program, {}), self._offset, self._duration
        around: list[tuple[int, int, Spans, int]] = []  # The events that the next one may lie inside.
        for event in paced(events):
            start = length = None
            for stat in event.stats:
                if stat.startswith(offset):
                    start = read_stat(stat).uint64_value
                elif stat.startswith(duration):
                    length = read_stat(stat).uint64_value
            if start is None or length is None:
                start, length = self._line.origin + event.offset_ps, event.duration_ps
            if (spans := known.get(event.metadata_id)) is None:
                spans = known[event.metadata_id] = self._spans(event.metadata_id, program)
            end = start + length
            if program and not around:
                program.tracks[self._device].step_starts.append(start)
            while around and (around[-1][1] < end or start < around[-1][0]):
                around.pop()
            if around:
                _, _, outer, place = around[-1]
                outer.held[place] = outer.held.get(place, 0) + length
            around.append((start, end, spans, len(spans.starts)))
            spans.starts.append(start)
            spans.ends.append(end)

    def _spans(self, metadata_id: int, program: RecordedProgram | None) -> Spans:
        stated = number_in(self._plane.event_stats(metadata_id), "program_id")
        if stated is not None:
            program = self._recording.program(self._names.get(stated, ""), stated)
        if program is None:
            return Spans()
        text = self._plane.event_names.get(metadata_id, "")  # The whole instruction.
        return program.tracks[self._device].kernels[Kernel(text.partition(" = ")[0].removeprefix("%"))]

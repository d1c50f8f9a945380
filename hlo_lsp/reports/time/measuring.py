"""From a program's events to the time of each instruction and of a step. Results are in microseconds."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import compress, pairwise
from operator import sub
from statistics import fmean

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.reports.time.cover import Cover
from hlo_lsp.reports.time.records import DeviceTime
from hlo_lsp.reports.time.steps import Step, run_counts, whole_steps
from hlo_lsp.workspace.recordings.programs import COMMAND_BUFFER, Kernel, RecordedProgram, Spans, Track

_PICOSECONDS = 1e6  # In a microsecond.


class Role(Enum):
    COMPUTE = auto()
    TRANSFER = auto()  # It moves data between devices or to the host, or waits for that.
    CONTROL = auto()  # Its event holds those of its callees.


@dataclass
class Sums:
    """Of one instruction, over all devices."""

    recorded_us: float = 0  # Its self time in the whole profile. The others are of whole steps only.
    self_us: float = 0
    exposed_us: float = 0  # For a transfer, the part of that with no compute beside it. Otherwise all of it.
    runs: int = 0
    by_device: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # Of `self_us`.


class Measurement:
    def __init__(
        self, program: RecordedProgram, role: Callable[[Kernel], Role], entry: Mapping[str, int]
    ) -> None:
        """`entry` is as for `whole_steps`."""
        self.sums: defaultdict[str, Sums] = defaultdict(Sums)
        self.devices: list[DeviceTime] = []
        self.lengths_us: list[float] = []  # Of each step on each device.
        self.periods_us: list[float] = []  # From the start of each step to that of the next.
        for device, track in program.tracks.items():
            if track.kernels:
                self._add(device, track, role, entry)

    def _add(
        self, device: str, track: Track, role: Callable[[Kernel], Role], entry: Mapping[str, int]
    ) -> None:
        parts: dict[Role, dict[Kernel, Spans]] = {each: {} for each in Role}
        for kernel, spans in track.kernels.items():
            parts[role(kernel)][kernel] = spans
        computing, moving, loops = parts[Role.COMPUTE], parts[Role.TRANSFER], parts[Role.CONTROL]
        compute = Cover(computing.values())
        busy = Cover([*computing.values(), *moving.values()]) if moving else compute
        steps = whole_steps(track, busy if busy.starts else Cover(loops.values()), entry)
        loop_times, launches = _self_times(loops, busy), {}
        for kernel, spans in track.kernels.items():
            checkpoint()
            own = loop_times.get(kernel) or _less_what_they_hold(spans)
            kept = _in_steps(spans, steps)
            sums, launches[kernel] = self.sums[row_name(kernel)], sum(kept)
            in_steps, hidden = sum(compress(own, kept)), 0.0
            if kernel in moving:
                hidden = sum(compress(map(compute.within, spans.starts, spans.ends), kept))
            sums.recorded_us += sum(own) / _PICOSECONDS
            sums.self_us += in_steps / _PICOSECONDS
            sums.exposed_us += max(in_steps - hidden, 0) / _PICOSECONDS
            sums.by_device[device] += in_steps / _PICOSECONDS
        named = {Kernel(row_name(kernel), kernel.name): count for kernel, count in launches.items()}
        for name, count in run_counts(named).items():
            self.sums[name].runs += count
        self._add_steps(device, steps, compute, busy)

    def _add_steps(self, device: str, steps: list[Step], compute: Cover, busy: Cover) -> None:
        lengths = [(end - start) / _PICOSECONDS for start, end in steps]
        self.lengths_us += lengths
        self.periods_us += [(later.start - step.start) / _PICOSECONDS for step, later in pairwise(steps)]
        computing, working = (
            fmean(cover.within(*step) for step in paced(steps)) / _PICOSECONDS for cover in (compute, busy)
        )
        total = fmean(lengths)
        figures = total, computing, max(working - computing, 0), max(total - working, 0)
        self.devices.append(DeviceTime(*figures, device, len(steps)))


def row_name(kernel: Kernel) -> str:
    """The kernels of a command buffer are kept apart, since their names are all that is known of them."""
    is_in_graph = kernel.name and kernel.instruction.startswith(COMMAND_BUFFER)
    return f"{kernel.instruction}/{kernel.name}" if is_in_graph else kernel.instruction


def _in_steps(spans: Spans, steps: list[Step]) -> list[bool]:
    low, high = steps[0].start, steps[-1].end
    if low <= min(spans.starts) and max(spans.ends) <= high:
        return [True] * len(spans.starts)
    return [low <= start < high for start in spans.starts]


def _less_what_they_hold(spans: Spans) -> list[float]:
    lengths = list(map(sub, spans.ends, spans.starts))
    for place, held in spans.held.items():
        lengths[place] = max(lengths[place] - held, 0)
    return lengths


def _self_times(loops: dict[Kernel, Spans], busy: Cover) -> dict[Kernel, list[float]]:
    """Each run of control flow has the time in which nothing else runs, less that of the ones inside it."""
    found = {kernel: [0.0] * len(spans.starts) for kernel, spans in loops.items()}
    runs = [
        (start, -end, kernel, place)
        for kernel, spans in loops.items()
        for place, (start, end) in enumerate(zip(spans.starts, spans.ends, strict=True))
    ]
    around: list[tuple[float, list[float], int]] = []
    for start, negated_end, kernel, place in paced(sorted(runs)):
        end = -negated_end
        while around and around[-1][0] < end:
            around.pop()
        found[kernel][place] = alone = max(end - start - busy.within(start, end), 0)
        if around:
            _, times, outer = around[-1]
            times[outer] = max(times[outer] - alone, 0)
        around.append((end, found[kernel], place))
    return found

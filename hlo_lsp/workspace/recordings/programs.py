"""A profile's events, sorted by program, device and instruction. Times are in picoseconds."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import add, gt
from typing import TYPE_CHECKING

from hlo_lsp.base.records import Mutable, field
from hlo_lsp.base.tuples import NamedTuple

if TYPE_CHECKING:
    from hlo_lsp.workspace.recordings.outline import Outline

CPU = "CPU"
# XLA's name for a CUDA or HIP graph. Its kernels do not say which instruction they are for.
COMMAND_BUFFER = "command_buffer"


class Kernel(NamedTuple):
    """On a GPU, one run of an instruction may launch several."""

    instruction: str
    name: str = ""


class EventSpans:
    """When each run of a kernel began, and how long it took. Arrays take 16 bytes for an event."""

    __slots__ = ("lengths", "starts")

    def __init__(self) -> None:
        self.starts, self.lengths = array("d"), array("d")

    def sort(self) -> None:
        """A kernel that ran on several streams or threads has the runs of each in turn."""
        if any(map(gt, self.starts, self.starts[1:])):
            starts, lengths = zip(*sorted(zip(self.starts, self.lengths, strict=True)), strict=True)
            self.starts, self.lengths = array("d", starts), array("d", lengths)

    def ends(self) -> Iterator[float]:
        return map(add, self.starts, self.lengths)

    def between(self, low: float, high: float) -> range:
        """The places of the runs that began from `low` on, and before `high`."""
        return range(bisect_left(self.starts, low), bisect_left(self.starts, high))


class RecordedStep(NamedTuple):
    """One run of a program."""

    start: float
    end: float


class Track(Mutable):
    """One program's events on one device."""

    kernels: defaultdict[Kernel, EventSpans] = field(default_factory=lambda: defaultdict(EventSpans))
    steps: list[RecordedStep] = field(default_factory=list)  # A GPU's profile does not give them.
    is_serial: bool = False  # One thing runs at a time, as on a TPU, and the lengths are self times already.


class RecordedProgram(Mutable):
    name: str
    program_id: int | None  # Only a TPU's `trace.json.gz` has one.
    tracks: defaultdict[str, Track] = field(default_factory=lambda: defaultdict(Track))  # By device.
    hlo_proto: bytes = b""
    holder: str = ""  # The host's file that `hlo_proto` is from.

    @cached_property
    def instruction_names(self) -> set[str]:
        return {kernel.instruction for track in self.tracks.values() for kernel in track.kernels}

    @cached_property
    def outline(self) -> "Outline":
        """Empty unless the profile holds the module."""
        from hlo_lsp.workspace.recordings.outline import outline_of  # It loads protobuf.

        return outline_of(self.hlo_proto)


class Recording(Mutable):
    """One run of the profiler, on all its hosts."""

    path: str  # The file, or the folder of the hosts' files.
    device: str = ""  # As in `TPU v6 Lite`, `NVIDIA H100 80GB HBM3` or `CPU`.
    programs: dict[tuple[str, int | None], RecordedProgram] = field(default_factory=dict)

    def program(self, name: str, program_id: int | None) -> RecordedProgram:
        if (name, program_id) not in self.programs:
            self.programs[name, program_id] = RecordedProgram(name, program_id)
        return self.programs[name, program_id]

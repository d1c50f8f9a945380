"""The time report's data. Each field is a key of `hlo-lsp time --format json`.

Times are in microseconds, on one device. What is not known is None.
"""

from collections.abc import Iterator, Mapping

from hlo_lsp.analysis.device_table import DEVICES, Device, device_named
from hlo_lsp.analysis.scopes import Phase
from hlo_lsp.analysis.time.figures import Bound
from hlo_lsp.base.records import Record, replace
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.report import Options, option
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.source import PythonLine


def _device(name: str) -> Device:
    if device := device_named(name):
        return device
    raise Refused(f"'{shortened(name)}' is none of {listed(list(DEVICES), len(DEVICES))}")


class TimeOptions(Options):
    profile: str | None = option("PROFILE", "a profile or a log folder, if none lies near", str)
    device: Device | None = option("NAME", "what to estimate for, such as h100 or v5e", _device)


class StepPart(Record):
    """What all the runs of some instructions add to one step. Of a transfer, only what is exposed counts."""

    measured_step_us: float | None
    estimated_step_us: float | None

    @property
    def step_us(self) -> float:
        """The measured one, where there is a profile."""
        return (self.estimated_step_us or 0) if self.measured_step_us is None else self.measured_step_us


class InstructionTime(StepPart):
    runs: int | None  # In one step. Where the trip count is unknown, it is the profile's.
    measured_us: float | None  # This, the next and the estimate are of one run.
    slowest_device_us: float | None
    recorded_us: float | None  # Its self time in the whole profile, on all devices.
    opcode: str
    # These need the module.
    estimated_us: float | None = None
    bound: Bound | None = None
    doubt: str = ""  # Why the estimate cannot be trusted.
    is_xlas_estimate: bool = False
    line: int | None = None
    scope: str = ""
    phase: Phase = "other"
    python: PythonLine | None = None


class TimeRow(NamedTuple):
    time: InstructionTime  # It lacks its line, so that instructions that are alike share it.
    line: int | None = None
    step: Instruction | None = None


class InstructionTimes(Mapping[str, InstructionTime]):
    """Longest first. It makes a record when asked, since most of a model's instructions are alike."""

    def __init__(self, rows: dict[str, TimeRow]) -> None:
        self.rows = dict(sorted(rows.items(), key=lambda item: -item[1].time.step_us))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __getitem__(self, name: str) -> InstructionTime:
        time, line, _ = self.rows[name]
        return replace(time, line=line)


class CollectiveTime(StepPart):
    """One run of one transfer."""

    names: tuple[str, ...]
    kind: str
    bytes: int
    runs: int | None
    estimated_us: float | None
    exposed_us: float | None  # Also an estimate.
    measured_us: float | None  # A TPU's profile has only the time spent starting it and waiting for it.
    measured_exposed_us: float | None
    doubt: str
    line: int
    python: PythonLine | None  # The line that asks for it, as `cost` gives it.


class ScopeTime(StepPart):
    scope: str
    phase: Phase


class PhaseTime(StepPart):
    phase: Phase


class LineTime(StepPart):
    python: PythonLine | None


class StepTime(Record):
    total_us: float
    compute_us: float
    exposed_us: float  # Only transfers run.
    idle_us: float  # Nothing of the program runs.


class DeviceTime(StepTime):
    """The mean of its steps."""

    device: str
    steps: int


class MeasuredStep(StepTime):
    """The mean of the whole steps on all devices."""

    shortest_us: float
    longest_us: float
    period_us: float | None  # The median time from the start of one step to that of the next.
    device: str
    devices: tuple[DeviceTime, ...]


class TimeReport(Result):
    """Parts come longest first."""

    __slots__ = ("_basis",)  # See `basis.py`.

    module: str
    program_id: str | None
    device: str | None  # What the estimates are for, or else what was measured.
    device_assumed: bool
    profile: str | None
    estimated_us: float | None  # This and the next are of one step.
    measured_us: float | None
    estimated: StepTime | None
    measured: MeasuredStep | None
    instructions: InstructionTimes
    collectives: tuple[CollectiveTime, ...]
    by_scope: tuple[ScopeTime, ...]
    by_phase: tuple[PhaseTime, ...]
    by_python_line: tuple[LineTime, ...]
    notes: tuple[str, ...]

    @property
    def step_us(self) -> float:
        return (self.estimated_us or 0) if self.measured_us is None else self.measured_us

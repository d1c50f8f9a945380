"""The records of `memory --format json`, which docs/memory.md describes. Lines count from 1."""

from collections.abc import Mapping

from hlo_lsp.analysis.memory.buffers import BufferKind
from hlo_lsp.base.byte_counts import parse_size
from hlo_lsp.base.records import LazyRecord, Record
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.reports.report import Options, option, switch, whole_number
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.source import PythonLine
from hlo_lsp.workspace.devices import Capacity
from hlo_lsp.workspace.memory_logs import Failure, failures_in

GIVEN_LIMIT = "--limit"


class Log(NamedTuple):
    path: str
    failures: tuple[Failure, ...]


def _limit(text: str) -> Capacity:
    if (size := parse_size(text)) is None:
        raise Refused("expected a size such as 16GiB, 80GB or 1000000")
    return Capacity(size, GIVEN_LIMIT)


def _log(path: str) -> Log:
    return Log(path, failures_in(path))


class MemoryOptions(Options):
    limit: Capacity | None = option("SIZE", "exit with 1 if it needs more, as in 16GiB or 80GB", _limit)
    log: Log | None = option("FILE", "explain this out-of-memory log (default: logs beside the dump)", _log)
    space: int | None = option("N", "show memory space S(N) in place of device memory", whole_number)
    advice: bool = switch("work out what would save memory, even if the program fits")


class PeakInstruction(Record):
    name: str
    line: int
    op_name: str
    python: PythonLine | None


class AllocatedAt(Record):
    number: int
    offset: int


class Writer(Record):
    name: str
    line: int


class LiveBuffer(Record):
    name: str
    line: int
    shape: str
    bytes: int
    padded_bytes: int
    kind: BufferKind
    space: int
    range: tuple[int, int]
    op_name: str
    python: PythonLine | None
    allocation: AllocatedAt | None
    scope: str
    phase: str
    saved_for_backward: bool
    written_by: Writer | None  # For a loop's stack. The `op_name` and `python` are then those of its slices.


class LineGroup(Record):
    """Buffers without a line are grouped by their kind, so that the groups add up to the peak."""

    python: PythonLine | None
    kind: str | None
    bytes: int
    padded_bytes: int
    buffers: int
    borrowed_bytes: int  # Those of `padded_bytes` whose instructions only borrow the line.


class ScopeGroup(Record):
    scope: str
    phase: str
    kind: str | None  # Parameters have no scope, and are a group of their own.
    bytes: int
    padded_bytes: int
    buffers: int
    saved_bytes: int


class StackGroup(Record):
    """The buffers that come from one Python line, or from what it calls, on one way to that line."""

    depth: int  # From 0. Its caller is the nearest earlier group that is one less deep.
    python: PythonLine
    padded_bytes: int
    buffers: int


class ParameterGroup(Record):
    path: str  # It is empty for parameters that have no name.
    bytes: int
    padded_bytes: int
    buffers: int
    parts: "tuple[ParameterGroup, ...]"


class KernelVmem(Record):
    """Both figures are XLA's."""

    name: str
    line: int
    bytes: int | None
    limit_bytes: int | None
    python: PythonLine | None


class PaddedDimension(Record):
    dimensions: tuple[int, ...]
    size: int
    padded_size: int


class ShapePadding(Record):
    """What the buffers of one shape waste. The name and line are those of the first."""

    name: str
    line: int
    shape: str
    buffers: int
    wasted_bytes: int
    dimensions: tuple[PaddedDimension, ...]
    reason: str


class PaddedPeak(LazyRecord):
    """The step at which some memory is fullest. Sizes and orders here include padding."""

    bytes: int
    data_bytes: int
    step: int
    instruction: PeakInstruction
    split: Mapping[str, int]
    saved_bytes: int
    buffers: tuple[LiveBuffer, ...]
    by_scope: tuple[ScopeGroup, ...]
    by_python_line: tuple[LineGroup, ...]
    by_call_stack: tuple[StackGroup, ...]
    padding: tuple[ShapePadding, ...]


class SpacePeak(Record):
    space: int
    name: str
    on_device: bool  # Whether it is part of device memory.
    peak_bytes: int  # Without padding.
    padded_peak: PaddedPeak


class XlaSpace(Record):
    space: int
    total_bytes: int
    split: Mapping[str, int]


class XlaTotals(Record):
    report: str
    total_bytes: int
    spaces: tuple[XlaSpace, ...]
    device: XlaSpace  # Those of them that are device memory, added up.


class XlaMismatch(Record):
    report: str
    mismatch: str


class Donatable(Record):
    name: str
    line: int
    parameter: int
    index: tuple[int, ...]
    shape: str
    bytes: int
    padded_bytes: int
    op_name: str
    output: tuple[int, ...]


class Advice(Record):
    """A change to the program. The figures are our estimates."""

    kind: str  # "donate", "drop-alias", "recompute", "offload", "move", or "together" for several.
    saved_bytes: int  # It may be 0, which shows that a likely change does not help.
    makes_it_fit: bool | None  # None if the program is not over its limit, or that is too close to call.
    copied_bytes: int  # By the copies that XLA would add.
    name: str
    line: int
    python: PythonLine | None
    change: str


class ExplainedCopy(LazyRecord):
    name: str
    line: int
    shape: str
    bytes: int
    padded_bytes: int  # Of the larger of its source and its result.
    runs: int | None
    why: str
    reason: str
    op_name: str
    python: PythonLine | None
    from_space: int
    to_space: int

    @property
    def moved_bytes(self) -> int:
        """A loop with an unknown trip count is counted once."""
        return self.padded_bytes * (1 if self.runs is None else self.runs)


class FitVerdict(Record):
    fits: bool
    needed_bytes: int
    judged_by: str  # As `MemoryReport.needed_by`.
    too_close_to_call: bool  # The limit is within our error, so `fits` is only the likelier answer.
    limit_bytes: int
    limit_source: str
    gpu: bool


class BufferInLog(Record):
    name: str  # A TPU's log has the instruction's name, and a GPU's only its opcode.
    shape: str
    bytes: int
    padded_bytes: int
    padding: str  # Why it is padded.
    op_name: str
    python: PythonLine | None
    is_parameter: bool


class OutOfMemory(Record):
    log: str
    line: int
    request: str
    needed_bytes: int
    available_bytes: int | None
    matches: str | None  # Which of the program's figures that is; None if it is near none of them.
    matched_bytes: int | None
    space: str  # "hbm" for any device's main memory, or a TPU's "vmem" or "smem".
    named: str | None  # The instruction that the message blames.
    instruction: Writer | None  # The module's instruction that a message about on-chip memory leads to.
    split: Mapping[str, int]
    buffers: tuple[BufferInLog, ...]


class LogReport(Result):
    """For a log without its module."""

    out_of_memory: OutOfMemory
    other_messages: tuple[OutOfMemory, ...]


class MemoryReport(Result):
    module: str
    scheduled: bool
    estimate: tuple[str, ...]
    steps: int
    needed_bytes: int  # Of device memory.
    needed_by: str  # "xla", our own "assignment", or "device_bytes" for a module without a schedule.
    error_bytes: int  # How far XLA's allocation may be from our assignment.
    allocation: XlaSpace | None  # What `needed_bytes` consists of, unless that is the peak.
    device_bytes: int  # The peak of device memory, with padding.
    by_scope: tuple[ScopeGroup, ...]  # Their `padded_bytes` add up to `device_bytes`.
    device: PaddedPeak
    by_parameter: tuple[ParameterGroup, ...]
    scoped_vmem: tuple[KernelVmem, ...]
    # These six are of all spaces together, without padding, as XLA's `HloLiveRange` counts.
    peak_bytes: int
    peak_step: int
    peak_instruction: PeakInstruction
    split: Mapping[str, int]
    at_peak: tuple[LiveBuffer, ...]
    by_python_line: tuple[LineGroup, ...]
    spaces: tuple[SpacePeak, ...]
    xla: XlaTotals | XlaMismatch | None
    donatable_bytes: int
    donatable: tuple[Donatable, ...]
    advice: tuple[Advice, ...] | None  # None unless it was asked for, or the program may not fit.
    copies: tuple[ExplainedCopy, ...]
    verdict: FitVerdict | None
    out_of_memory: OutOfMemory | None

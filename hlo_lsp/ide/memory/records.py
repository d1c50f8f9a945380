"""The records of `memory --format json`, which docs/memory.md describes. Lines count from 1."""

from collections.abc import Mapping

from hlo_lsp.analysis.memory.timeline import BufferKind
from hlo_lsp.base.records import Record


class PythonLine(Record):
    file: str
    line: int
    function: str


class PythonOrigin(PythonLine):
    borrowed: bool  # The instruction has no line of its own, and this is a neighbour's.


class PeakInstruction(Record):
    name: str
    line: int
    op_name: str
    python: PythonOrigin | None


class Placement(Record):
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
    python: PythonOrigin | None
    allocation: Placement | None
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


class PaddedDimension(Record):
    dimensions: tuple[int, ...]
    size: int
    padded_size: int


class Padding(Record):
    """What the buffers of one shape waste. The name and line are those of the first."""

    name: str
    line: int
    shape: str
    buffers: int
    wasted_bytes: int
    dimensions: tuple[PaddedDimension, ...]
    reason: str


class PaddedPeak(Record):
    """The step at which one memory space is fullest. Sizes and orders here include padding."""

    bytes: int
    data_bytes: int
    step: int
    instruction: PeakInstruction
    split: Mapping[str, int]
    saved_bytes: int
    buffers: tuple[LiveBuffer, ...]
    by_scope: tuple[ScopeGroup, ...]
    by_python_line: tuple[LineGroup, ...]
    padding: tuple[Padding, ...]


class Peak(Record):
    peak_bytes: int
    peak_step: int
    peak_instruction: PeakInstruction
    padded_bytes: int
    padded_peak_bytes: int
    padded_peak_step: int
    split: Mapping[str, int]
    at_peak: tuple[LiveBuffer, ...]
    by_python_line: tuple[LineGroup, ...]


class _InSpace(Record):
    space: int
    name: str


class SpacePeak(Peak, _InSpace):
    """The fields of the last base come first."""

    padded_peak: PaddedPeak


class XlaSpace(Record):
    space: int
    total_bytes: int
    split: Mapping[str, int]


class XlaTotals(Record):
    report: str
    total_bytes: int
    spaces: tuple[XlaSpace, ...]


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
    op_name: str
    output: tuple[int, ...]


class ExplainedCopy(Record):
    name: str
    line: int
    shape: str
    bytes: int
    runs: int | None
    why: str
    reason: str
    op_name: str
    python: PythonOrigin | None
    from_space: int
    to_space: int


class Verdict(Record):
    fits: bool
    needed_bytes: int
    judged_by: str  # "xla" or "device_bytes".
    limit_bytes: int
    limit_source: str
    gpu: bool


class OutOfMemory(Record):
    log: str
    line: int
    request: str
    needed_bytes: int
    available_bytes: int | None
    matches: str | None  # Which of the program's figures that is; None if it is near none of them.
    matched_bytes: int | None


class _Heading(Record):
    module: str
    scheduled: bool
    estimate: tuple[str, ...]
    steps: int
    device_bytes: int


class MemoryReport(Peak, _Heading):
    spaces: tuple[SpacePeak, ...]
    xla: XlaTotals | XlaMismatch | None
    donatable_bytes: int
    donatable: tuple[Donatable, ...]
    copies: tuple[ExplainedCopy, ...]
    by_scope: tuple[ScopeGroup, ...]  # Their `padded_bytes` add up to `device_bytes`.
    verdict: Verdict | None
    out_of_memory: OutOfMemory | None

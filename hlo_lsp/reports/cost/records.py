"""The cost report's data. Each field is a key of `hlo-lsp cost --format json`."""

from collections.abc import Mapping
from typing import Literal

from hlo_lsp.analysis.resharding.reasons import Kind
from hlo_lsp.analysis.scopes import Phase
from hlo_lsp.base.records import Record
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.source import PythonLine

Groups = tuple[tuple[int, ...], ...]


class CostFigures(Record):
    flops: int
    transcendentals: int
    bytes: int


class InstructionCost(CostFigures):
    """XLA's figures for one run."""

    runs: int | None  # None inside a loop whose trip count is unknown.
    corrected: CostFigures | None  # What the totals count instead, where XLA's are plainly wrong.


class Share(CostFigures):
    """A part of the total: all the runs of some instructions."""

    estimated_cycles: int | None


class InstructionShare(Share):
    name: str
    opcode: str
    line: int
    runs: int | None
    scope: str
    phase: Phase
    python: PythonLine | None


class ScopeShare(Share):
    scope: str
    phase: Phase


class LineShare(Share):
    python: PythonLine | None


class Frame(Record):
    file: str
    line: int
    function: str


class CollectiveCause(Record):
    """Why a transfer is there."""

    kind: Kind | Literal["involuntary"]  # The last if only XLA's log tells of it.
    forced: bool  # Whether a stated sharding, or the lack of a direct way, brings it about.
    operation: str  # What asked for it, by JAX's name if that is known.
    before: str | None  # The sharding in mesh axes, as in `[fsdp, -, tp]`.
    after: str | None
    python: PythonLine | None  # The operation's line; of a constraint, that of the helper's caller.
    stack: tuple[Frame, ...]  # Innermost first, without installed packages.
    set_by: PythonLine | None  # A constraint that gave the array its sharding just before.
    combined: bool  # Whether XLA joined several collectives, so that this is the cause of only one.
    involuntary: str | None  # Where a log has XLA's warning about it.


class Collective(Record):
    """One transfer."""

    names: tuple[str, ...]
    kind: str
    bytes: int  # On one device, in one run.
    runs: int | None
    replica_groups: Groups | None  # None if there are too many devices to write out.
    devices: Groups | None  # Of a collective-permute, each source with its target.
    axes: tuple[str, ...]
    overlapped: bool  # Whether, by our estimate, the work beside it hides it.
    overlapped_share: float  # Of its time, from 0 to 1.
    overlapped_flops: int
    total_bytes: int
    line: int
    scope: str
    phase: Phase
    python: PythonLine | None
    cause: CollectiveCause | None  # None unless the files settle it.

    @property
    def asking_line(self) -> PythonLine | None:
        """`python` is that of the value that moves, which is seldom the line to change."""
        return (self.cause and self.cause.python) or self.python


class Traffic(Record):
    """The transfers of one kind in one loop, or in one phase outside loops."""

    kind: str
    loop: str | None
    phase: Phase
    transfers: int
    bytes: int  # In one iteration.
    overlapped_bytes: int
    runs: int | None
    total_bytes: int
    axes: tuple[str, ...]


class CostReport(Result):
    """FLOPs, bytes and collectives of one run of a module. Shares come costliest first."""

    module: str
    scheduled: bool
    instructions: Mapping[str, InstructionCost]
    total: CostFigures
    unknown: tuple[str, ...]
    unknown_trip_counts: tuple[str, ...]
    complete: bool  # Whether every trip count, and the cost of everything that runs a kernel, is known.
    collectives: tuple[Collective, ...]
    traffic: tuple[Traffic, ...]
    costliest: tuple[InstructionShare, ...]
    by_scope: tuple[ScopeShare, ...]
    by_python_line: tuple[LineShare, ...]
    estimated_cycles: int | None
    device: str  # What overlap is estimated for.
    device_assumed: bool
    notes: tuple[str, ...]  # What the figures leave out, in sentences.

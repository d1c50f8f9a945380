"""The cost report's data. Each field is a key of `hlo-lsp cost --format json`."""

from collections.abc import Mapping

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

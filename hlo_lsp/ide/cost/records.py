"""The cost report's data. Each field is a key of `hlo-lsp cost --format json`."""

from collections.abc import Mapping

from hlo_lsp.analysis.scopes import Phase
from hlo_lsp.base.records import Record

Groups = tuple[tuple[int, ...], ...]


class Figures(Record):
    flops: int
    transcendentals: int
    bytes: int


class InstructionCost(Figures):
    """XLA's figures for one run."""

    runs: int | None  # None inside a loop whose trip count is unknown.
    corrected: Figures | None  # What the totals count instead, where XLA's are plainly wrong.


class PythonLine(Record):
    file: str
    line: int
    function: str
    borrowed: bool  # Whether it is a neighbouring instruction's.


class Share(Figures):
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


class CostReport(Record):
    """FLOPs, bytes and collectives of one run of a module. Shares come costliest first."""

    module: str
    scheduled: bool
    instructions: Mapping[str, InstructionCost]
    total: Figures
    unknown: tuple[str, ...]
    unknown_trip_counts: tuple[str, ...]
    collectives: tuple[Collective, ...]
    traffic: tuple[Traffic, ...]
    costliest: tuple[InstructionShare, ...]
    by_scope: tuple[ScopeShare, ...]
    by_python_line: tuple[LineShare, ...]
    estimated_cycles: int | None
    device: str  # What overlap is estimated for.
    device_assumed: bool
    notes: tuple[str, ...]  # What the figures leave out, in sentences.

    def __str__(self) -> str:
        from hlo_lsp.ide.cost.tables import summary

        return "\n".join(summary(self))

    def __repr__(self) -> str:
        return f"<cost of {self.module}: {self.total.flops:,} FLOPs, {self.total.bytes:,} bytes>"

    def _repr_html_(self) -> str:
        from hlo_lsp.ide.cost.html import cost_html

        return cost_html(self)

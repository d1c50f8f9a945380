"""The records of `analyze --format json`. A place is `computation/instruction{index}`."""

from abc import abstractmethod

from hlo_lsp.base.records import LazyRecords, Record
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.reports.report import Options, switch
from hlo_lsp.reports.result import Result


class ValueOptions(Options):
    interference: bool = switch("add the pairs of values that interfere")


class ValueRecord(Record):
    phi: bool
    live_out: bool
    bytes: int
    buffer: int
    range: tuple[int, int] | None
    positions: tuple[str, ...]
    uses: tuple[tuple[str, int, tuple[int, ...]], ...]  # The user, its operand's number, and the index.


class NamedValue(ValueRecord, Result):
    name: str


class ValueRow(NamedTuple):
    """A value in brief, for the view."""

    name: str
    line: int
    shape: str
    bytes: int
    buffer: int
    range: tuple[int, int] | None
    last_use: str
    notes: list[str]


class ValuesByName(LazyRecords[ValueRecord]):
    """It works out a value's record or row when asked, since a model has tens of thousands of each."""

    buffer_count: int

    @abstractmethod
    def row(self, number: int) -> ValueRow: ...


class ValueReport(Result):
    module: str
    scheduled: bool
    merged_call_sites: bool
    peak_bytes: int
    peak_step: int
    schedule: tuple[str, ...]
    values: ValuesByName


class ValueReportWithPairs(ValueReport):
    interference: tuple[tuple[str, str], ...] | None  # None if there are too many values to pair.

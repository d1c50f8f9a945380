"""What a time report was worked out from. The report has sums, and a picture of the step needs more."""

from hlo_lsp.analysis.time.estimates import Estimates
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.reports.time.measured import MeasuredTimes
from hlo_lsp.reports.time.records import TimeReport


class TimeBasis(NamedTuple):
    estimates: Estimates | None
    measured: MeasuredTimes | None


def resting_on(report: TimeReport, basis: TimeBasis) -> TimeReport:
    object.__setattr__(report, "_basis", basis)
    return report


def basis_of(report: TimeReport) -> TimeBasis:
    return getattr(report, "_basis", TimeBasis(None, None))

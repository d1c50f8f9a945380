"""The times of an open module. Until a profile is found, this loads none of the code that reads one."""

from typing import TYPE_CHECKING

from hlo_lsp.base.records import Record
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.report import Subject, has_entry
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.recordings.finding import Run, runs_around

if TYPE_CHECKING:
    from hlo_lsp.analysis.time.estimates import Estimates
    from hlo_lsp.reports.time.measured import MeasuredTimes

_MOST_LINES = 5_000  # An estimate takes a pass over the whole module.


class Times(NamedTuple):
    measured: "MeasuredTimes | None" = None
    estimates: "Estimates | None" = None
    device: str = ""  # That of the estimates.


class _RunsAround(Record):
    """Use through `Module.derived`, so that the disk is not searched again for each request."""

    path: str | None

    def __call__(self, module: Module) -> list[Run]:
        return runs_around(self.path)


class TimesOf(Record):
    """Use through `Module.derived`. Another profile makes another one of these."""

    subject: Subject
    profile: object

    def _compared(self) -> object:
        return self.profile

    @classmethod
    def if_profiled(cls, subject: Subject) -> "TimesOf | None":
        module, file, profile = subject.module, subject.file, subject.profile
        if not module.scheduled or file.host or not has_entry(module):
            return None
        if profile:
            return cls(subject, (profile, disk.version(profile[0])))
        return cls(subject, None) if module.derived(_RunsAround(file.path)) else None

    def __call__(self, module: Module) -> Times:
        from hlo_lsp.analysis.time.estimates import Estimates
        from hlo_lsp.reports.time.estimated import target_of
        from hlo_lsp.reports.time.joining import attached
        from hlo_lsp.reports.time.measured import MeasuredTimes

        if not (joined := attached(self.subject, None, [])):
            return Times()
        measured, evidence = MeasuredTimes(joined, module), self.subject.evidence()
        if target := target_of(self.subject, evidence, measured):
            return Times(measured, Estimates(module, target.device, evidence.cycles), target.device.name)
        return Times(measured)


def times_of(subject: Subject) -> Times:
    """Empty unless a profile of the module is attached or lies near."""
    wanted = TimesOf.if_profiled(subject)
    return subject.module.derived(wanted) if wanted else Times()


def estimates_of(subject: Subject) -> Times:
    """Empty unless the module is small, and the files beside it name its device."""
    module, evidence = subject.module, subject.evidence()
    is_small = has_entry(module) and module.end_line - module.first_line <= _MOST_LINES
    if not is_small or not (device := evidence.device()):
        return Times()
    from hlo_lsp.analysis.time.estimates import Estimates

    return Times(None, Estimates(module, device, evidence.cycles), device.name)

"""The reports on one module. An entry named `memory` gives all of these:

- the command `hlo-lsp memory`, as text, Markdown, JSON or a page;
- the Python method `Module.memory()`;
- the LSP command `hlo-lsp.report.memory`.

An entry imports its report when it is called, so that a report costs nothing until it is used.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from hlo_lsp.base.tuples import NamedTuple

if TYPE_CHECKING:
    from hlo_lsp.reports.report import Report

AnyReport: TypeAlias = "Report[Any, Any]"


class RegisteredReport(NamedTuple):
    summary: str  # As `--help` lists it.
    load: Callable[[], AnyReport]


def _memory() -> AnyReport:
    from hlo_lsp.reports.memory import build, out_of_memory, records, view
    from hlo_lsp.reports.report import Ranking, Report

    ranking: Ranking[Any, Any] = Ranking(view.size, view.brief)
    return Report(
        records.MemoryOptions,
        build.build,
        view.view,
        ranking,
        view.complaints,
        out_of_memory.logs_alone,
    )


def _cost() -> AnyReport:
    from hlo_lsp.reports.cost import build, view
    from hlo_lsp.reports.report import Options, Ranking, Report

    return Report(Options, build.build, view.view, Ranking(lambda report: report.total.flops, view.brief))


def _time() -> AnyReport:
    from hlo_lsp.reports.report import Ranking, Report
    from hlo_lsp.reports.time import build, records, survey, view

    ranking = Ranking(lambda report: report.step_us, view.brief, "longest")
    return Report(records.TimeOptions, build.build, view.view, ranking, survey=survey.survey)


def _analyze() -> AnyReport:
    from hlo_lsp.reports.report import Report
    from hlo_lsp.reports.values import build, records, view

    return Report(records.ValueOptions, build.build, view.view, complaints=view.complaints)


REPORTS = {
    "analyze": RegisteredReport("list values, buffers and live ranges", _analyze),
    "memory": RegisteredReport("show whether a program fits, its peak of memory, and what holds it", _memory),
    "cost": RegisteredReport("show FLOPs, bytes and collectives", _cost),
    "time": RegisteredReport("show where a step's time goes, measured and estimated", _time),
}

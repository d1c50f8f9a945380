"""The slowest instructions, as a list to step through."""

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import time_text
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.source import python_text
from hlo_lsp.reports.time.build import build
from hlo_lsp.reports.time.records import InstructionTime, TimeOptions, TimeReport
from hlo_lsp.reports.words import estimate_basis, percent_text, short_name

_MOST_LISTED = 200


def slowest(subject: Subject) -> tuple[str, list[tuple[Span, str]]]:
    """A title, and the items. Without a profile they go by the estimates."""
    report = build(subject, TimeOptions())
    if report.measured:
        basis = "measured"
    elif report.device:
        basis = estimate_basis(report.device, report.device_assumed)
    else:
        raise Refused(" ".join(["There are no estimates for a CPU, so attach a profile.", *report.notes]))
    on_line = {each.line + 1: each for each in subject.module.instructions() if type(each) is Instruction}
    rows = [(on_line[row.line], row) for row in report.instructions.values() if row.step_us and row.line]
    items = [(each.name_span, _text(each.name, row, report)) for each, row in rows[:_MOST_LISTED]]
    return f"Slowest in a step of {time_text(report.step_us)} ({basis})", items


def _text(name: str, row: InstructionTime, report: TimeReport) -> str:
    is_compared = report.measured and row.estimated_step_us
    parts = [
        time_text(row.step_us),
        percent_text(row.step_us, report.step_us),
        short_name(name, 60),
        f"estimated {time_text(row.estimated_step_us or 0)}" if is_compared else "",
        python_text(row.python),
        row.scope,
    ]
    return "  ".join(" ".join(part.split()) for part in parts if part)

"""The cost report as sentences and tables, which a terminal or a page lays out."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.ide.cost.records import (
    Collective,
    CostReport,
    InstructionShare,
    LineShare,
    PythonLine,
    ScopeShare,
    Share,
    Traffic,
)
from hlo_lsp.ide.cost.words import (
    amount,
    estimate_basis,
    figures_text,
    intensity,
    runs_text,
    share_text,
    transfer_text,
)
from hlo_lsp.ide.python_source import line_text

R = TypeVar("R")
Columns = dict[str, Callable[[R], str]]

NUMERIC = frozenset(
    {
        "FLOPs",
        "% FLOPs",
        "bytes",
        "% bytes",
        "FLOP/B",
        "cycles",
        "runs",
        "line",
        "total",
        "transfers",
        "devices",
    }
)
BORROWED = "~ marks a line that is borrowed from a neighbouring instruction."
_WIDTH = 40


class Table(NamedTuple):
    title: str
    rows: list[tuple[str, ...]]  # The headings first.
    more: int  # How many rows are not shown.


def summary(report: CostReport) -> Iterator[str]:
    total, at_least = report.total, "at least " * bool(report.unknown_trip_counts)
    yield f"Total: {at_least}{figures_text(total.flops, total.transcendentals, total.bytes)}"
    if report.estimated_cycles:
        yield f"Estimated cycles: {at_least}{amount(report.estimated_cycles)} (XLA's, for fusions only)"
    if moved := sum(each.total_bytes for each in report.collectives):
        overlapped = sum(each.total_bytes * each.overlapped_share for each in report.collectives)
        whole = f"{at_least}{size_text(moved)} in {counted(len(report.collectives), 'transfer')}"
        most = report.traffic[0]
        basis = f" ({estimate_basis(report.device, report.device_assumed)})" if _knows_overlap(report) else ""
        yield f"Collectives: {whole}{_overlap_text(report, overlapped / moved)}{basis}"
        yield f"Most traffic: {_traffic_text(most)}{_overlap_text(report, _share(most))}"


def _knows_overlap(report: CostReport) -> bool:
    """Before XLA schedules a module, a collective that blocks may yet be overlapped."""
    return report.scheduled or any(each.overlapped_share for each in report.collectives)


def _overlap_text(report: CostReport, share: float) -> str:
    if not _knows_overlap(report):
        return ""
    return (
        f", {share_text(share)} overlapped with compute" if share >= 0.01 else ", not overlapped with compute"
    )


def _traffic_text(traffic: Traffic) -> str:
    """`388 MiB of all-to-all over 'data' in each of 4 backward iterations of 'while.3'`"""
    phase, runs = "" if traffic.phase == "other" else f"{traffic.phase} ", traffic.runs
    if traffic.loop:
        each = f"each of {runs:,} {phase}iterations" if runs and runs > 1 else f"each {phase}iteration"
        when = f" in {each} of '{_short(traffic.loop)}'"
    else:
        when = f" in the {phase}phase" * bool(phase) + f", {runs_text(runs)} times" * (runs != 1)
    return transfer_text(traffic.kind, traffic.bytes, traffic.axes) + when


def tables(report: CostReport, most: int | None) -> list[Table]:
    """`most` is the number of rows in each."""
    shares = _share_columns(report)
    has_scopes = any(each.scope or each.phase != "other" for each in report.by_scope)
    has_lines = any(each.python for each in report.by_python_line)
    blank: Columns[object] = {} if _knows_overlap(report) else {"overlapped": lambda _: ""}
    found = [
        _table("Collectives by kind and loop", report.traffic, {**_TRAFFIC, **blank}, most),
        _table("Largest transfers", report.collectives, {**_TRANSFERS, **blank}, most),
        _table(
            "Costliest fusions and instructions", report.costliest[:most], {**shares, **_INSTRUCTIONS}, most
        ),
        _table("By scope", report.by_scope if has_scopes else (), {**shares, **_SCOPES}, most),
        _table("By Python line", report.by_python_line if has_lines else (), {**shares, **_LINES}, most),
    ]
    return [table for table in found if table.rows]


def has_borrowed_lines(shown: list[Table]) -> bool:
    return any(cell.startswith("~") for table in shown for row in table.rows for cell in row)


def _table(title: str, records: Sequence[R], columns: Columns[R], most: int | None) -> Table:
    """A column with nothing in it is left out."""
    shown = records[:most]
    filled = [[heading, *map(cell, shown)] for heading, cell in columns.items()]
    rows = zip(*(column for column in filled if any(column[1:])), strict=True)
    return Table(title, list(rows), len(records) - len(shown))


def _share_columns(report: CostReport) -> Columns[Share]:
    total = report.total
    return {
        "FLOPs": lambda row: amount(row.flops) if row.flops else "",
        "% FLOPs": lambda row: f"{row.flops / total.flops:.1%}" if row.flops else "",
        "bytes": lambda row: size_text(row.bytes),
        "% bytes": lambda row: f"{row.bytes / total.bytes:.1%}" if row.bytes else "",
        "FLOP/B": lambda row: intensity(row.flops, row.bytes),
        "cycles": lambda row: amount(row.estimated_cycles) if row.estimated_cycles else "",
    }


def _short(name: str) -> str:
    """Without its computation, which the line gives."""
    return shortened(name.rpartition("/")[2], _WIDTH)


def _scope(path: str, width: int = _WIDTH) -> str:
    return path if len(path) <= width else f"…{path[1 - width :]}"


def _phase(phase: str) -> str:
    return "" if phase == "other" else phase


def _python(line: PythonLine | None) -> str:
    return "~" * line.borrowed + line_text(line.file, line.line) if line else ""


def _axes(axes: tuple[str, ...]) -> str:
    return shortened(",".join(axes), _WIDTH)


def _share(traffic: Traffic) -> float:
    return traffic.overlapped_bytes / (traffic.bytes or 1)


def _overlap(share: float) -> str:
    return share_text(share) if share >= 0.01 else "no"


def _devices(row: Collective) -> str:
    """The size of a group."""
    return f"{max(map(len, row.devices)):,}" if row.devices and row.kind != "collective-permute" else ""


_TRAFFIC: Columns[Traffic] = {
    "total": lambda row: size_text(row.total_bytes),
    "kind": lambda row: row.kind,
    "transfers": lambda row: f"{row.transfers:,}",
    "bytes": lambda row: size_text(row.bytes),
    "runs": lambda row: runs_text(row.runs),
    "axis": lambda row: _axes(row.axes),
    "overlapped": lambda row: _overlap(_share(row)),
    "phase": lambda row: _phase(row.phase),
    "loop": lambda row: _short(row.loop or ""),
}
_TRANSFERS: Columns[Collective] = {
    "total": lambda row: size_text(row.total_bytes),
    "kind": lambda row: row.kind,
    "bytes": lambda row: size_text(row.bytes),
    "runs": lambda row: runs_text(row.runs),
    "devices": _devices,
    "axis": lambda row: _axes(row.axes),
    "overlapped": lambda row: _overlap(row.overlapped_share),
    "phase": lambda row: _phase(row.phase),
    "name": lambda row: _short(row.names[0]),
    "line": lambda row: str(row.line),
    "python": lambda row: _python(row.python),
}
_INSTRUCTIONS: Columns[InstructionShare] = {
    "runs": lambda row: "" if row.runs == 1 else runs_text(row.runs),
    "name": lambda row: _short(row.name),
    "line": lambda row: str(row.line),
    "scope": lambda row: _scope(row.scope),
    "phase": lambda row: _phase(row.phase),
    "python": lambda row: _python(row.python),
}
_SCOPES: Columns[ScopeShare] = {
    "scope": lambda row: _scope(row.scope, 72) or "(none)",
    "phase": lambda row: _phase(row.phase),
}
_LINES: Columns[LineShare] = {
    "python": lambda row: _python(row.python) or "(none)",
    "function": lambda row: shortened(row.python.function, _WIDTH) if row.python else "",
}

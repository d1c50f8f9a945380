"""The cost report as blocks: the totals, the collectives, and what costs most."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.reports.blocks import (
    Block,
    Column,
    Detail,
    Note,
    Row,
    Sentence,
    Strong,
    Table,
    count_column,
    line_column,
    paragraph,
    size_column,
    sparse_column,
    table,
)
from hlo_lsp.reports.cost.causes import cause_text, stack_text
from hlo_lsp.reports.cost.records import (
    Collective,
    CollectiveCause,
    CostReport,
    InstructionShare,
    LineShare,
    ScopeShare,
    Share,
    Traffic,
)
from hlo_lsp.reports.report import Brief, Options
from hlo_lsp.reports.source import function_column, python_column
from hlo_lsp.reports.words import (
    amount,
    estimate_basis,
    figures_text,
    intensity,
    path_end,
    runs_column,
    runs_text,
    share_text,
    short_name,
    transfer_text,
)

_USUAL_ROWS, _FEW_ROWS = 10, 5
_WIDTH = 40
_LEAST_OVERLAP = 0.01

_Moved = TypeVar("_Moved", Traffic, Collective)


class _Caused(NamedTuple):
    """The transfers that have one cause."""

    cause: CollectiveCause
    kinds: list[str]
    total_bytes: int


def view(report: CostReport, options: Options, most_costliest: int | None = None) -> Iterator[Block]:
    """`most_costliest` limits the one table that has a row for every instruction."""
    most = options.rows(_USUAL_ROWS)
    yield paragraph([*_summary(report), *map(Note, report.notes)])
    yield paragraph(_forced(report, options.rows(_FEW_ROWS)))
    yield _traffic(report, most)
    yield _transfers(report, most)
    yield _ordinary(report, most)
    yield _costliest(report, most_costliest or most)
    if any(each.scope or each.phase != "other" for each in report.by_scope):
        scope = Column[ScopeShare]("scope", lambda row: path_end(row.scope, 72) or "(none)")
        by_scope: list[Column[ScopeShare]] = [*_shares(report), scope, _phase(lambda row: row.phase)]
        yield table("By scope", report.by_scope, by_scope, most, ranking=_ranking(report))
    if any(each.python for each in report.by_python_line):
        columns: list[Column[LineShare]] = [
            *_shares(report),
            python_column(lambda row: row.python, lambda _: "(none)"),
            function_column(lambda row: row.python),
        ]
        yield table("By Python line", report.by_python_line, columns, most, ranking=_ranking(report))


def brief(report: CostReport, options: Options) -> Brief:
    total, moved = report.total, sum(each.total_bytes for each in report.collectives)
    return Brief(
        figures={
            "FLOPs": (amount(total.flops), total.flops),
            "bytes": (size_text(total.bytes), total.bytes),
            "collectives": (size_text(moved) if moved else "", moved),
        },
        remarks={"notes": "not compiled" if not report.scheduled else "" if report.complete else "at least"},
        notes=[],
        blocks=[paragraph([*_summary(report), *map(Note, report.notes)]), _costliest(report, _FEW_ROWS)],
    )


def _summary(report: CostReport) -> Iterator[Sentence]:
    total, at_least = report.total, "at least " if report.unknown_trip_counts else ""
    figures = figures_text(total.flops, total.transcendentals, total.bytes)
    yield Sentence("Total: ", Strong(figures if report.complete else f"at least {figures}"), ", by our count")
    if report.estimated_cycles:
        cycles = amount(report.estimated_cycles)
        yield Sentence(f"Estimated cycles: {at_least}{cycles} (XLA's, for fusions only)")
    if moved := sum(each.total_bytes for each in report.collectives):
        overlapped = sum(each.total_bytes * each.overlapped_share for each in report.collectives)
        whole = f"{at_least}{size_text(moved)} in {counted(len(report.collectives), 'transfer')}"
        most = report.traffic[0]
        basis = f" ({estimate_basis(report.device, report.device_assumed)})" if _knows_overlap(report) else ""
        yield Sentence(f"Collectives: {whole}{_overlap_text(report, overlapped / moved)}{basis}")
        yield Sentence(f"Most traffic: {_traffic_text(most)}{_overlap_text(report, _overlapped_share(most))}")


def _knows_overlap(report: CostReport) -> bool:
    """Before XLA schedules a module, a collective that blocks may yet be overlapped."""
    return report.scheduled or any(each.overlapped_share for each in report.collectives)


def _overlap_text(report: CostReport, share: float) -> str:
    if not _knows_overlap(report):
        return ""
    return f", {share_text(share) if share >= _LEAST_OVERLAP else 'not'} overlapped with compute"


def _overlapped_share(traffic: Traffic) -> float:
    return traffic.overlapped_bytes / (traffic.bytes or 1)


def _traffic_text(traffic: Traffic) -> str:
    """`388 MiB of all-to-all over 'data' in each of 4 backward iterations of 'while.3'`"""
    text = transfer_text(traffic.kind, traffic.bytes, traffic.axes)
    phase, runs = "" if traffic.phase == "other" else f"{traffic.phase} ", traffic.runs
    if traffic.loop:
        each = f"each of {runs:,} {phase}iterations" if runs and runs > 1 else f"each {phase}iteration"
        return f"{text} in {each} of '{short_name(traffic.loop, _WIDTH)}'"
    if phase:
        text += f" in the {phase}phase"
    return text if runs == 1 else f"{text}, {runs_text(runs)} times"


def _traffic(report: CostReport, most: int) -> Table:
    columns: list[Column[Traffic]] = [
        size_column("total", lambda row: row.total_bytes),
        Column("kind", lambda row: row.kind),
        count_column("transfers", lambda row: row.transfers),
        size_column("bytes", lambda row: row.bytes),
        runs_column(lambda row: row.runs),
        *_circumstances(report, _overlapped_share),
        Column("loop", lambda row: short_name(row.loop or "", _WIDTH), is_name=True),
    ]
    return table("Collectives by kind and loop", report.traffic, columns, most)


def _transfers(report: CostReport, most: int) -> Table:
    def group_size(row: Collective) -> int:
        return max(map(len, row.devices)) if row.devices and row.kind != "collective-permute" else 0

    columns: list[Column[Collective]] = [
        size_column("total", lambda row: row.total_bytes),
        Column("kind", lambda row: row.kind),
        size_column("bytes", lambda row: row.bytes),
        runs_column(lambda row: row.runs),
        sparse_column("devices", group_size, "{:,}".format),
        *_circumstances(report, _transfer_share),
        Column("name", lambda row: short_name(row.names[0], _WIDTH), line=lambda row: row.line),
        line_column(lambda row: row.line),
        python_column(lambda row: row.asking_line),
    ]
    return table("Largest transfers", report.collectives, columns, most)


def _forced(report: CostReport, most: int) -> Iterator[Sentence]:
    """They come first, because a person can change what forces them."""
    groups = [group for group in _by_cause(report) if group.cause.forced]
    for group in groups[: most or None]:
        moved = transfer_text(listed(group.kinds), group.total_bytes, ())
        yield Sentence("Forced: ", Strong(moved), f": {cause_text(group.cause)}")
        if len(group.cause.stack) > 1:
            yield Detail(stack_text(group.cause))
    if 0 < most < len(groups):
        yield Detail(f"and {len(groups) - most:,} more")


def _ordinary(report: CostReport, most: int) -> Table:
    columns: list[Column[_Caused]] = [
        size_column("total", lambda row: row.total_bytes),
        Column("kind", lambda row: ", ".join(row.kinds)),
        Column("cause", lambda row: cause_text(row.cause)),
    ]
    groups = [group for group in _by_cause(report) if not group.cause.forced]
    return table("Why the other transfers are there", groups, columns, most)


def _by_cause(report: CostReport) -> list[_Caused]:
    """The most bytes first."""
    groups = grouped(report.collectives, lambda each: each.cause)
    found = [
        _Caused(
            cause, list(dict.fromkeys(each.kind for each in rows)), sum(each.total_bytes for each in rows)
        )
        for cause, rows in groups.items()
        if cause
    ]
    return sorted(found, key=lambda each: -each.total_bytes)


def _transfer_share(transfer: Collective) -> float:
    return transfer.overlapped_share


def _circumstances(report: CostReport, share: Callable[[_Moved], float]) -> Iterator[Column[_Moved]]:
    yield Column("axis", lambda row: shortened(",".join(row.axes), _WIDTH))
    if _knows_overlap(report):
        yield Column(
            "overlapped", lambda row: share_text(share(row)) if share(row) >= _LEAST_OVERLAP else "no", share
        )
    yield _phase(lambda row: row.phase)


def _costliest(report: CostReport, most: int) -> Table:
    columns: list[Column[InstructionShare]] = [
        *_shares(report),
        runs_column(lambda row: row.runs),
        Column("name", lambda row: short_name(row.name, _WIDTH), line=lambda row: row.line),
        line_column(lambda row: row.line),
        Column("scope", lambda row: path_end(row.scope, _WIDTH)),
        _phase(lambda row: row.phase),
        python_column(lambda row: row.python),
    ]
    # The report holds only the first so many, so it cannot say how many more there are.
    rows = report.costliest[: most or None]
    return table("Costliest fusions and instructions", rows, columns, ranking=_ranking(report))


def _ranking(report: CostReport) -> str:
    figures = "FLOPs, bytes or cycles" if report.estimated_cycles else "FLOPs or bytes"
    return f"ranked by the largest share of {figures}"


def _shares(report: CostReport) -> list[Column[Share]]:
    total = report.total
    return [
        sparse_column("FLOPs", lambda row: row.flops, amount),
        sparse_column("% FLOPs", lambda row: row.flops, lambda flops: f"{flops / total.flops:.1%}"),
        size_column("bytes", lambda row: row.bytes),
        sparse_column("% bytes", lambda row: row.bytes, lambda size: f"{size / total.bytes:.1%}"),
        Column(
            "FLOP/B", lambda row: intensity(row.flops, row.bytes), lambda row: row.flops / (row.bytes or 1)
        ),
        sparse_column("cycles", lambda row: row.estimated_cycles or 0, amount),
    ]


def _phase(phase: Callable[[Row], str]) -> Column[Row]:
    return Column("phase", lambda row: "" if phase(row) == "other" else phase(row))

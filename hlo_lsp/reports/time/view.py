"""The time report as blocks: where a step goes, what is slower than it should be, and what is slowest."""

from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import islice

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened, time_text
from hlo_lsp.reports.blocks import (
    Block,
    Column,
    Detail,
    Link,
    Note,
    Row,
    Sentence,
    Strong,
    Table,
    paragraph,
    size_column,
    table,
)
from hlo_lsp.reports.report import Brief
from hlo_lsp.reports.source import function_column, python_column, python_text
from hlo_lsp.reports.time.records import (
    CollectiveTime,
    DeviceTime,
    InstructionTime,
    LineTime,
    MeasuredStep,
    PhaseTime,
    ScopeTime,
    StepPart,
    StepTime,
    TimeOptions,
    TimeReport,
)
from hlo_lsp.reports.words import estimate_basis, path_end, percent_text, runs_column, short_name

_USUAL_ROWS, _FEW_ROWS = 10, 5
_WIDTH = 36
# Within this factor, a difference may as well be the estimate's own error.
_LEAST_EXCESS = 1.25
_LEAST_SHARE = 0.005  # Of a step.
_NOTABLE = 1.1  # A ratio between two times.


class NamedTime(NamedTuple):
    name: str
    time: InstructionTime

    @property
    def excess_us(self) -> float:
        return self.time.step_us - (self.time.estimated_step_us or 0)


def view(report: TimeReport, options: TimeOptions, most_slowest: int | None = None) -> Iterator[Block]:
    """`most_slowest` limits the one table that has a row for every instruction."""
    most = options.rows(_USUAL_ROWS)
    yield paragraph([*_summary(report), *map(Note, report.notes)])
    yield _over_estimates(report, options.rows(_FEW_ROWS))
    yield _slowest(report, most_slowest or most)
    yield _collectives(report, most)
    phase = Column[ScopeTime | PhaseTime]("phase", lambda row: "" if row.phase == "other" else row.phase)
    if any(each.scope for each in report.by_scope):
        scope = Column[ScopeTime]("scope", lambda row: path_end(row.scope, 72) or "(none)")
        yield table("By scope", report.by_scope, [*_parts(report), scope, phase], most)
    if len(report.by_phase) > 1:
        yield table(
            "By phase", report.by_phase, [*_parts(report), Column("phase", lambda row: row.phase)], most
        )
    yield _python_lines(report, most)
    yield _devices(report.measured, most)


def brief(report: TimeReport, options: TimeOptions) -> Brief:
    step, most = report.measured, options.rows(_FEW_ROWS)
    steps = max(each.steps for each in step.devices) if step else 0
    figures = {
        "measured": (_optional(report.measured_us), report.measured_us or 0),
        "steps": (f"{steps:,}" if steps else "", steps),
        "estimated": (_optional(report.estimated_us), report.estimated_us or 0),
    }
    line = next((each.python for each in report.by_python_line if each.python), None)
    summary = paragraph([*_summary(report), *map(Note, report.notes)])
    blocks: list[Block] = [summary, _over_estimates(report, most), _slowest(report, most)]
    return Brief(figures, {"slowest line": python_text(line)}, [], [*blocks, _python_lines(report, most)])


def step_sentences(report: TimeReport) -> Iterator[Sentence]:
    """The first says how long a step takes, and the second how that splits, if either is known."""
    if report.measured:
        yield from _measured(report.measured, report.profile or "")
    if report.estimated and report.device:
        basis = estimate_basis(report.device, report.device_assumed)
        if any(each.time.is_xlas_estimate for each in report.instructions.rows.values()):
            basis += ", from XLA's cycles where it gives them"
        total = Strong(time_text(report.estimated.total_us))
        yield Sentence("It should take " if report.measured else "A step should take ", total, f" ({basis}).")
        yield Detail(_split_text(report.estimated, with_idle=False))
    elif not report.measured:
        yield Sentence("There are no estimates for a CPU, and no profile of this program lies near.")
        yield Detail("`hlo-lsp time` takes one with --profile, or another device with --device.")


def _summary(report: TimeReport) -> Iterator[Sentence]:
    yield from step_sentences(report)
    if (slowest := next(iter(_named(report)), None)) and slowest.time.step_us:
        name, time = short_name(slowest.name, _WIDTH), slowest.time
        source = f" from {python_text(time.python)}" if time.python else ""
        share = f"{time_text(time.step_us)}, {percent_text(time.step_us, report.step_us)} of the step"
        yield Sentence("Slowest: ", Link(name, time.line) if time.line else name, f"{source}, with {share}.")


def _measured(step: MeasuredStep, profile: str) -> Iterator[Sentence]:
    devices, steps = step.devices, max(each.steps for each in step.devices)
    model = shortened(step.device, 40)
    where = f"{len(devices):,} devices ({model})" if len(devices) > 1 else f"the {model}"
    yield Sentence(
        "A step takes ",
        Strong(time_text(step.total_us)),
        f" (measured, {counted(steps, 'step')} on {where}).",
    )
    yield Detail(_split_text(step, with_idle=True))
    facts = []
    if step.longest_us > _NOTABLE * step.shortest_us:
        facts.append(f"Steps take from {time_text(step.shortest_us)} to {time_text(step.longest_us)}.")
    if step.period_us and step.period_us > _NOTABLE * step.total_us:
        facts.append(f"One starts only every {time_text(step.period_us)}.")
    if len(devices) > 1:
        least, most = (pick(devices, key=lambda each: each.compute_us) for pick in (min, max))
        low, high = time_text(least.compute_us), time_text(most.compute_us)
        spread = f"Compute ranges from {low} on {least.device} to {high} on {most.device}."
        facts.append(spread if low != high else "All devices compute equally long.")
    if facts:
        yield Detail(" ".join(facts))
    yield Detail(f"Profile: {profile}")


def _split_text(step: StepTime, with_idle: bool) -> str:
    parts = [("Compute", step.compute_us), ("exposed transfers", step.exposed_us), ("idle", step.idle_us)]
    shown = parts if with_idle else parts[:2]
    return (
        ", ".join(f"{name} {time_text(us)} ({percent_text(us, step.total_us)})" for name, us in shown) + "."
    )


def _named(report: TimeReport) -> Iterator[NamedTime]:
    return (NamedTime(*item) for item in report.instructions.items())


def over_estimates(report: TimeReport) -> list[NamedTime]:
    """The furthest first."""

    def is_over(row: NamedTime) -> bool:
        time = row.time
        return (
            bool(time.measured_step_us and (time.estimated_step_us or time.estimated_us))
            and time.step_us > _LEAST_EXCESS * (time.estimated_step_us or 0)
            and row.excess_us > _LEAST_SHARE * report.step_us
        )

    return sorted(filter(is_over, _named(report)), key=lambda row: -row.excess_us) if report.measured else []


def _over_estimates(report: TimeReport, most: int) -> Table:
    def factor(row: NamedTime) -> float:
        return row.time.step_us / row.time.estimated_step_us if row.time.estimated_step_us else 0

    def factor_text(row: NamedTime) -> str:
        times = factor(row)
        return f"{times:,.0f}x" if times >= 9.95 else f"{times:.1f}x" if times else ""

    columns: list[Column[NamedTime]] = [
        _time_column("excess", lambda row: row.excess_us),
        _time_column("measured", lambda row: row.time.measured_step_us),
        _estimate_column("estimated", lambda row: row.time.estimated_step_us, lambda row: row.time.doubt),
        Column("factor", factor_text, factor),
        *_identity(),
    ]
    return table("Furthest over their estimates, in one step", over_estimates(report), columns, most)


def _slowest(report: TimeReport, most: int) -> Table:
    def share(row: NamedTime) -> str:
        return percent_text(row.time.step_us, report.step_us)

    columns: list[Column[NamedTime]] = [
        _time_column("in a step", lambda row: row.time.step_us),
        Column("share", share, lambda row: row.time.step_us),
        runs_column(lambda row: row.time.runs),
        _time_column("measured", lambda row: row.time.measured_us),
        _estimate_column("estimated", lambda row: row.time.estimated_us, lambda row: row.time.doubt),
        *_identity(),
    ]
    count = bisect(list(report.instructions.rows.values()), False, key=lambda row: not row.time.step_us)
    rows = list(islice(_named(report), min(most or count, count)))
    filled = table("Slowest instructions, in a step and for each run", rows, columns)
    return filled._replace(rest=f"and {count - len(rows):,} more" if len(rows) < count else "")


def _identity() -> list[Column[NamedTime]]:
    return [
        Column("bound", lambda row: row.time.bound or ""),
        Column("name", lambda row: short_name(row.name, _WIDTH), line=lambda row: row.time.line or 0),
        Column("line", lambda row: str(row.time.line or ""), lambda row: row.time.line or 0),
        python_column(lambda row: row.time.python),
    ]


def _collectives(report: TimeReport, most: int) -> Table:
    columns: list[Column[CollectiveTime]] = [
        _time_column("in a step", lambda row: row.measured_step_us if report.measured else row.step_us),
        runs_column(lambda row: row.runs),
        _time_column("measured", lambda row: row.measured_us),
        _time_column("exposed", lambda row: row.measured_exposed_us),
        _estimate_column("estimated", lambda row: row.estimated_us, lambda row: row.doubt),
        _time_column("est. exposed" if report.measured else "exposed", lambda row: row.exposed_us),
        size_column("bytes", lambda row: row.bytes),
        Column("kind", lambda row: row.kind),
        Column("name", lambda row: short_name(row.names[0], 28), line=lambda row: row.line),
        python_column(lambda row: row.python),
    ]
    return table(
        "Collectives, by the time that nothing hides",
        report.collectives if report.device else (),
        columns,
        most,
    )


def _python_lines(report: TimeReport, most: int) -> Table:
    columns: list[Column[LineTime]] = [
        *_parts(report),
        python_column(lambda row: row.python, lambda _: "(none)"),
        function_column(lambda row: row.python),
    ]
    has_lines = any(each.python for each in report.by_python_line)
    return table("By Python line", report.by_python_line if has_lines else (), columns, most)


def _devices(step: MeasuredStep | None, most: int) -> Table:
    columns: list[Column[DeviceTime]] = [
        _time_column("step", lambda row: row.total_us),
        _time_column("compute", lambda row: row.compute_us),
        _time_column("exposed", lambda row: row.exposed_us),
        _time_column("idle", lambda row: row.idle_us),
        Column("device", lambda row: shortened(row.device, 60)),
    ]
    rows = sorted(step.devices, key=lambda row: -row.compute_us) if step and len(step.devices) > 1 else []
    return table("By device, measured", rows, columns, most, ranking="ranked by compute, longest first")


def _parts(report: TimeReport) -> list[Column[StepPart]]:
    return [
        Column("share", lambda row: percent_text(row.step_us, report.step_us), lambda row: row.step_us),
        _time_column("measured", lambda row: row.measured_step_us),
        _time_column("estimated", lambda row: row.estimated_step_us),
    ]


def _optional(us: float | None) -> str:
    return "" if us is None else time_text(us)


def _time_column(heading: str, us: Callable[[Row], float | None]) -> Column[Row]:
    return Column(heading, lambda row: _optional(us(row)), lambda row: us(row) or 0)


def _estimate_column(
    heading: str, us: Callable[[Row], float | None], doubt: Callable[[Row], str]
) -> Column[Row]:
    return Column(
        heading,
        lambda row: f"? {_optional(us(row))}" if doubt(row) else _optional(us(row)),
        lambda row: us(row) or 0,
        footnote=lambda row: doubt(row) and f"? marks an estimate that cannot be trusted: {doubt(row)}.",
    )

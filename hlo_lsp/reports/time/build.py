"""Builds the time report of a module, or of a program that is known only from a profile."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from statistics import fmean, median
from typing import TypeVar

from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.time.estimates import estimates_for
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.records import replace
from hlo_lsp.base.wording import listed, shortened, time_text
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.report import Subject, require_entry
from hlo_lsp.reports.time.basis import TimeBasis, resting_on
from hlo_lsp.reports.time.estimated import Target, target_of
from hlo_lsp.reports.time.joining import Joined, attached
from hlo_lsp.reports.time.measured import MeasuredTimes
from hlo_lsp.reports.time.records import (
    CollectiveTime,
    InstructionTime,
    InstructionTimes,
    LineTime,
    MeasuredStep,
    PhaseTime,
    ScopeTime,
    StepPart,
    StepTime,
    TimeOptions,
    TimeReport,
    TimeRow,
)
from hlo_lsp.reports.time.rows import Rows, rows_by_name
from hlo_lsp.reports.words import percent_text
from hlo_lsp.workspace.recordings.programs import COMMAND_BUFFER, CPU

K = TypeVar("K")
P = TypeVar("P", bound=StepPart)


def build(subject: Subject, options: TimeOptions) -> TimeReport:
    require_entry(subject.module, "time")
    problems: list[str] = []
    joined = attached(subject, options.profile, problems)
    return report_on(subject, joined and MeasuredTimes(joined, subject.module), options, problems)


def report_on(
    subject: Subject, measured: MeasuredTimes | None, options: TimeOptions, problems: Iterable[str] = ()
) -> TimeReport:
    module, evidence = subject.module, subject.evidence()
    target = Target(options.device) if options.device else target_of(subject, evidence, measured)
    estimates = target and estimates_for(module, target.device, evidence.cycles)
    rows = Rows(module, evidence, estimates, measured)
    report = _report(module.name, measured, rows.instructions(), rows.collectives())
    notes = [*report.notes, *problems, *evidence.problems]
    if not target or not estimates or (measured and not estimates.step.total_us):
        if not target and report.measured and report.device != CPU:
            notes.append(
                f"There are no estimates for this {report.device}. --device picks one to estimate for."
            )
        return resting_on(replace(report, notes=tuple(notes)), TimeBasis(None, measured))
    step = estimates.step
    report = replace(
        report,
        device=target.device.name,
        device_assumed=target.is_assumed,
        estimated_us=step.total_us,
        estimated=StepTime(step.total_us, step.compute_us, step.exposed_us, idle_us=0.0),
        notes=(*notes, *estimates.doubts, *_unknown_loops(module)),
    )
    return resting_on(report, TimeBasis(estimates, measured))


def report_by_name(joined: Joined, reason: str) -> TimeReport:
    """`reason` says why there is no module."""
    measured = MeasuredTimes(joined, None)
    report = _report(joined.program.name, measured, rows_by_name(measured), [])
    report = replace(report, notes=(f"Times are by name only: {reason}.", *report.notes))
    return resting_on(report, TimeBasis(None, measured))


def _report(
    name: str,
    measured: MeasuredTimes | None,
    instructions: dict[str, TimeRow],
    collectives: list[CollectiveTime],
) -> TimeReport:
    """Without the estimate of a step."""
    step = _measured_step(measured) if measured else None
    alike = grouped([row.time for row in instructions.values()], id).values()

    def groups(key: Callable[[InstructionTime], K]) -> dict[K, list[list[InstructionTime]]]:
        return grouped(alike, lambda own: key(own[0]))

    program_id = measured.program.program_id if measured else None
    return TimeReport(
        module=name,
        program_id=None if program_id is None else str(program_id),
        device=step.device if step else None,
        device_assumed=False,
        profile=measured.recording.path if measured else None,
        estimated_us=None,
        measured_us=step.total_us if step else None,
        estimated=None,
        measured=step,
        instructions=InstructionTimes(instructions),
        collectives=_longest_first(collectives),
        by_scope=_longest_first(
            ScopeTime(*_sums(own), *key) for key, own in groups(attrgetter("scope", "phase")).items()
        ),
        by_phase=_longest_first(
            PhaseTime(*_sums(own), phase) for phase, own in groups(attrgetter("phase")).items()
        ),
        by_python_line=_longest_first(map(_line_time, groups(_line_key).values())),
        notes=tuple(_profile_notes(measured)) if measured else (),
    )


def _longest_first(parts: Iterable[P]) -> tuple[P, ...]:
    return tuple(sorted(parts, key=lambda part: -part.step_us))


def _sums(alike: list[list[InstructionTime]]) -> tuple[float | None, float | None]:
    measured = [us * len(own) for own in alike if (us := own[0].measured_step_us) is not None]
    estimated = [us * len(own) for own in alike if (us := own[0].estimated_step_us) is not None]
    return sum(measured) if measured else None, sum(estimated) if estimated else None


def _line_key(row: InstructionTime) -> object:
    return row.python and (row.python.file, row.python.line)


def _line_time(alike: list[list[InstructionTime]]) -> LineTime:
    """The line counts as borrowed if its slowest instruction borrows it."""
    return LineTime(*_sums(alike), max(alike, key=lambda own: own[0].step_us)[0].python)


def _measured_step(measured: MeasuredTimes) -> MeasuredStep:
    whole = measured.whole

    def mean(figure: Callable[[StepTime], float]) -> float:
        return fmean(list(map(figure, whole.devices)), [each.steps for each in whole.devices])

    return MeasuredStep(
        total_us=mean(lambda device: device.total_us),
        compute_us=mean(lambda device: device.compute_us),
        exposed_us=mean(lambda device: device.exposed_us),
        idle_us=mean(lambda device: device.idle_us),
        shortest_us=min(whole.lengths_us),
        longest_us=max(whole.lengths_us),
        period_us=median(whole.periods_us) if whole.periods_us else None,
        device=measured.recording.device,
        devices=tuple(whole.devices),
    )


def _profile_notes(measured: MeasuredTimes) -> Iterator[str]:
    yield from islice(_cut_loops(measured), 1)
    total = sum(each.step_us for each in measured.by_name.values())
    if total > 1.05 * measured.step_us:
        whole = percent_text(total, measured.step_us)
        yield f"Instructions run side by side, so their shares add up to {whole}."
    if measured.module and not measured.program.outline:
        yield "The profile holds no module, so only names, and not shapes, show that it is of this program."
    if in_graphs := sum(
        each.step_us for name, each in measured.by_name.items() if name.startswith(COMMAND_BUFFER)
    ):
        yield (
            f"{time_text(in_graphs)} of a step is in command buffers, whose kernels name no instruction. "
            "To join those too, profile with XLA_FLAGS=--xla_gpu_enable_command_buffer="
        )


def _cut_loops(measured: MeasuredTimes) -> Iterator[str]:
    """For a profile that is shorter than one step."""
    module = measured.module
    for loop, trips in module.derived(Runs).trip_counts.items() if module else ():
        ran = measured.runs_of(loop.callees[0])
        if trips and 0 < ran < 0.9 * trips and module and loop.computation is module.entry:
            name = shortened(loop.name, 40)
            yield (
                f"The profile has only {ran:,.0f} of the {trips:,} iterations of '{name}', "
                "so a whole step takes longer than this. The time of each run holds."
            )


def _unknown_loops(module: Module) -> Iterator[str]:
    if loops := [loop for loop, trips in module.derived(Runs).trip_counts.items() if trips is None]:
        names = listed([f"'{shortened(loop.name, 40)}' on line {loop.line + 1}" for loop in loops], 3)
        yield f"The trip count of {names} is unknown. The step's estimate counts one iteration."

"""Times in an inlay hint, a hover, a lens and a list."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hlo_lsp.analysis.cost.hlo_cost_analysis import has_own_steps
from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import counted, time_text
from hlo_lsp.ide.cost_notes import with_cost_lens
from hlo_lsp.ide.inlay_hints import Hint, HintKind
from hlo_lsp.ide.time.times import Times, estimates_of, times_of
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.words import estimate_basis, percent_text

if TYPE_CHECKING:
    from hlo_lsp.reports.time.measured import MeasuredTimes

_HOT = 0.05  # Of a step.


def heat_text(us: float, step_us: float) -> str:
    """`███ 12 ms, 31%`. What is hot has a block for each fifth of the step."""
    share = us / step_us if step_us else 0
    bar = "█" * min(max(round(5 * share), 1), 5) + " " if share >= _HOT else ""
    return f"{bar}{time_text(us)}, {percent_text(us, step_us)}"


def time_hints(subject: Subject, first_line: int, last_line: int) -> Iterator[Hint]:
    """Each instruction's measured time in one step, after its name. Control flow's has its callees' in it."""
    measured = times_of(subject).measured
    if not measured:
        return
    for each in paced(subject.file.document.statements_between(first_line, last_line)):
        if type(each) is not Instruction or each.computation.module is not subject.module:
            continue
        if us := measured.with_callees(each):
            yield *each.name_span.range.end, heat_text(us, measured.step_us), HintKind.FIGURE


def time_note(subject: Subject, instruction: Instruction, profiled: Times | None) -> str:
    """Without a profile, only a small dump that names its device gets an estimate, since that is quick."""
    times = profiled if profiled and profiled.measured else estimates_of(subject)
    if not times.measured and not times.estimates:
        return ""
    measured, estimates = times.measured, times.estimates
    if instruction.computation not in instruction.computation.module.derived(Runs).callers:
        return ""
    basis = estimate_basis(times.device, is_assumed=False)
    parts, us = [], measured.with_callees(instruction) if measured else 0
    if has_own_steps(instruction) and not instruction.kind.startswith("async-"):
        if estimates:
            parts.append(f"{time_text(estimates.of_caller(instruction).total_us)} for one run by {basis}")
    else:
        parts += _of_one_run(instruction, times, basis)
    if measured and us:
        parts.append(f"{time_text(us)} measured in a step, or {percent_text(us, measured.step_us)} of it")
    return "; ".join(parts)


def _of_one_run(step: Instruction, times: Times, basis: str) -> Iterator[str]:
    found = times.measured.of(step) if times.measured else None
    time = times.estimates.of(step) if times.estimates else None
    both = []
    if found and found.run_us is not None:
        slowest, text = found.slowest_device_us or 0, f"{time_text(found.run_us)} measured for one run"
        is_uneven = slowest > 1.1 * found.run_us
        both.append(f"{text} ({time_text(slowest)} on the slowest device)" if is_uneven else text)
    if time:
        source = "XLA's estimated cycles" if time.is_xlas else basis
        both.append(f"{time_text(time.us)} by {source}, bound by {time.bound}")
    if both:
        yield ", against ".join(both)
    if time and time.doubt:
        yield f"the estimate cannot be trusted, as {time.doubt}"


def time_lenses(subject: Subject) -> list[tuple[Computation, str]]:
    """The entry and each loop's body, with their titles."""
    measured = times_of(subject).measured
    return (
        [(each, _lens_title(each, measured)) for each in with_cost_lens(subject.module)] if measured else []
    )


def _lens_title(computation: Computation, measured: "MeasuredTimes") -> str:
    module, step_us = computation.module, measured.step_us
    if computation is module.entry:
        return f"measured {time_text(step_us)} a step"
    us, runs = measured.of_computation(computation), measured.runs_of(computation)
    whole = f"measured {time_text(us)} a step, {percent_text(us, step_us)}"
    return (
        f"{whole}: {time_text(us / runs)} in each of {counted(round(runs), 'iteration')}"
        if runs > 1
        else whole
    )

"""Which device the estimates are for, and what each instruction should add to a step."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hlo_lsp.analysis.cost.figures import MOST
from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import transfers
from hlo_lsp.analysis.device_table import Device, device_named
from hlo_lsp.analysis.time.estimates import Estimates, assumed_device
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.time.measured import MeasuredTimes
from hlo_lsp.workspace.evidence import Evidence


class Target(NamedTuple):
    device: Device
    is_assumed: bool = False


def target_of(subject: Subject, evidence: Evidence, measured: MeasuredTimes | None) -> Target | None:
    """None for a CPU, and for a profiled device that is not in our table."""
    if device := (measured and device_named(measured.recording.device)) or evidence.device():
        return Target(device)
    if measured or (subject.file.dump and subject.file.dump.backend == "cpu"):
        return None
    return Target(assumed_device(subject.module), is_assumed=True)


def step_parts(
    module: Module, estimates: Estimates, measured: MeasuredTimes | None
) -> dict[Instruction, float]:
    """With a profile, each instruction counts as often as it ran there, so that the two times compare."""
    counts = _runs_by_slowest_branches(module.derived(Runs), estimates)

    def runs(step: Instruction) -> float:
        if measured is None:
            return counts[step.computation]
        return found.runs if (found := measured.of(step)) else 0

    def waited(carrier: Instruction) -> float:
        return found.step_us if measured and (found := measured.of(carrier)) else 0

    parts, of_transfers = defaultdict[Instruction, float](float), set()
    for transfer in paced(module.derived(transfers)):
        if transfer.step.computation in counts:
            exposure = estimates.exposure(transfer)
            of_transfers.add((transfer.step, exposure.time))
            # A GPU's profile has the time at the start, and a TPU's at the done.
            ends = [each for each in transfer.carriers if each.kind != "fusion" or each is transfer.last_step]
            waiter = max([transfer.step, *ends], key=waited)
            parts[waiter] += exposure.exposed_us * runs(waiter)
    for computation in counts:
        for step in paced(computation.instructions):
            if (time := estimates.of(step)) and (step, time) not in of_transfers:
                parts[step] += time.us * runs(step)
    return dict(parts)


def _runs_by_slowest_branches(runs: Runs, estimates: Estimates) -> Counter[Computation]:
    counts = Counter(list(runs.callers)[:1])  # The entry comes first.
    for computation, callers in runs.callers.items():
        for caller in paced(callers):
            repeats = runs.repeats(caller)
            if caller.kind == "conditional":
                slowest = max(caller.callees, key=lambda each: estimates.of_computation(each).total_us)
                repeats = [int(each is slowest) for each in caller.callees]
            for callee, count in zip(caller.callees, repeats, strict=True):
                counts[callee] = min(counts[callee] + count * counts[computation], MOST)
    return counts

"""Which device the estimates are for, and what each instruction should add to a step."""

from collections import Counter
from collections.abc import Collection

from hlo_lsp.analysis.cost.figures import MOST
from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import chain_from, transfers
from hlo_lsp.analysis.device_table import Device, device_named
from hlo_lsp.analysis.time.estimates import Estimates, assumed_device
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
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
    once: dict[Instruction, float] = {}
    for home in counts:
        once |= estimates.added_us(home)

    def measured_us(step: Instruction) -> float:
        return found.step_us if measured and (found := measured.of(step)) else 0

    # The estimate waits at a done. That time goes to the start, unless the profile has it elsewhere.
    for chain in _chains(module, once):
        once[max(chain, key=measured_us)] = sum([once.pop(each, 0) for each in chain])
    if measured is None:
        return {step: us * counts[step.computation] for step, us in once.items()}
    return {step: us * found.runs if (found := measured.of(step)) else 0 for step, us in once.items()}


def _chains(module: Module, steps: Collection[Instruction]) -> list[list[Instruction]]:
    """The instructions that only begin or end one transfer or copy, its start first."""
    chains = [chain_from(step) for step in steps if step.kind == "copy-start"]
    for transfer in module.derived(transfers):
        if transfer.step in steps:
            ends = [each for each in transfer.carriers if each.kind != "fusion" or each is transfer.last_step]
            chains.append(list(dict.fromkeys([transfer.step, *ends])))
    return chains


def _runs_by_slowest_branches(runs: Runs, estimates: Estimates) -> Counter[Computation]:
    counts = Counter(list(runs.callers)[:1])  # The entry comes first.
    for computation, callers in runs.callers.items():
        for caller in paced(callers):
            for callee, count in zip(caller.callees, estimates.repeats(caller), strict=True):
                counts[callee] = min(counts[callee] + count * counts[computation], MOST)
    return counts

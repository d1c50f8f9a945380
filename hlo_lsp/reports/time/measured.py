"""A profile's times, on the instructions of the module that it was joined with."""

from functools import cached_property
from statistics import median_high

from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import Transfer
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.reports.time.joining import Joined
from hlo_lsp.reports.time.measuring import EventRole, Measurement, Sums
from hlo_lsp.reports.time.roles import Roles, named_instructions
from hlo_lsp.workspace.recordings.programs import Kernel, RecordedProgram


class Measured(NamedTuple):
    """Of one instruction."""

    run_us: float | None  # None if it ran in no whole step.
    slowest_device_us: float | None
    step_us: float
    recorded_us: float
    runs: float  # In one step.


class MeasuredTimes:
    """`module` is None where the profile's names are all that there is."""

    def __init__(self, joined: Joined, module: Module | None) -> None:
        self.recording, self.program = joined
        self.roles = Roles(self.program, module)
        # By the names that the profile gives them.
        self.instructions = _recorded_instructions(self.program, module) if module else {}
        self._names = {instruction: name for name, instruction in self.instructions.items()}
        entry = module.entry.instructions if module and module.entry else []
        order = {self._names[each]: place for place, each in enumerate(entry) if each in self._names}
        self.whole = Measurement(self.program, self.roles.of, order)
        self.module, self._steps = module, len(self.whole.lengths_us)
        self._steps_by_device = {each.device: each.steps for each in self.whole.devices}
        self.step_us = sum(self.whole.lengths_us) / self._steps

    @cached_property
    def by_name(self) -> dict[str, Measured]:
        return {name: self._measured(name, sums) for name, sums in paced(list(self.whole.sums.items()))}

    def of(self, instruction: Instruction) -> Measured | None:
        return self.by_name.get(self._names.get(instruction, ""))

    def unjoined(self) -> dict[str, Measured]:
        """What has no line in the module."""
        return {name: each for name, each in self.by_name.items() if name not in self.instructions}

    def of_transfer(self, transfer: Transfer) -> list[Measured]:
        """Of each of its carriers that ran in a whole step, and not to do other work."""
        carriers = (
            each for each in transfer.carriers if self.roles.of(Kernel(each.name)) is EventRole.TRANSFER
        )
        return [found for found in map(self.of, carriers) if found and found.runs]

    def _measured(self, name: str, sums: Sums) -> Measured:
        # One run may have several events that look alike, as a CPU's sort has.
        runs = min(sums.runs, self._most_runs.get(self._home(name)) or sums.runs)
        run_us = slowest = None
        if runs:
            run_us = sums.self_us / runs
            each_step = max(time / self._steps_by_device[device] for device, time in sums.by_device.items())
            slowest = each_step * self._steps / runs
        return Measured(run_us, slowest, sums.exposed_us / self._steps, sums.recorded_us, runs / self._steps)

    def _home(self, name: str) -> str:
        """The name of its computation, or "" if that is not known."""
        if instruction := self.instructions.get(name):
            return instruction.computation.name
        return outlined.computation if (outlined := self.program.outline.get(name)) else ""

    @cached_property
    def _usual_runs(self) -> dict[str, int]:
        """How often most instructions of each computation ran, in all whole steps."""
        homes = grouped(self.whole.sums, self._home)
        return {
            home: median_high(self.whole.sums[n].runs for n in names) for home, names in homes.items() if home
        }

    @cached_property
    def _most_runs(self) -> dict[str, int]:
        """The same, but by the trip counts where they are known."""
        if not self.module:
            return self._usual_runs
        runs = self.module.derived(Runs)
        counts = {home.name: runs.of(home) for home in runs.callers}
        return self._usual_runs | {home: count * self._steps for home, count in counts.items() if count}

    def runs_of(self, computation: Computation) -> float:
        """In one step."""
        return (
            min(each.get(computation.name, 0) for each in (self._usual_runs, self._most_runs)) / self._steps
        )

    def of_computation(self, computation: Computation) -> float:
        """What it adds to a step, with all that it calls."""
        return self._with_callees.get(computation, 0)

    def with_callees(self, instruction: Instruction) -> float:
        """What it adds to a step. A computation's time is shared equally by its callers."""
        return self._with(instruction, self._with_callees)

    def _with(self, instruction: Instruction, known: dict[Computation, float]) -> float:
        own = self.of(instruction)
        inside = sum(known[each] / len(each.callers) for each in instruction.callees if each in known)
        return (own.step_us if own else 0) + inside

    @cached_property
    def _with_callees(self) -> dict[Computation, float]:
        found: dict[Computation, float] = {}
        for computation in reversed(self.module.derived(Runs).callers if self.module else {}):
            found[computation] = sum(self._with(each, found) for each in paced(computation.instructions))
        return found


def _recorded_instructions(program: RecordedProgram, module: Module) -> dict[str, Instruction]:
    """A GPU records what an async start wraps. In shorthand that has no line, so the start stands for it."""
    named, recorded, found = module.derived(named_instructions), program.instruction_names, {}
    unrecorded = named.keys() - recorded
    for name in sorted(recorded):
        if name in named:
            found[name] = named[name]
        elif (outlined := program.outline.get(name)) and outlined.wrapper in unrecorded:
            found[name] = named[outlined.wrapper]
            unrecorded.remove(outlined.wrapper)
    return found

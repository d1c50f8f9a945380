"""The time of each instruction, of each transfer, and of a whole step, by following the schedule.

Kernels run one after another. Transfers run beside them, and the device waits at a done for what is left.
"""

from collections import defaultdict
from functools import cached_property

from hlo_lsp.analysis.cost.figures import MOST, first_result
from hlo_lsp.analysis.cost.hlo_cost_analysis import has_own_steps
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.cost.transfers import Transfer, transfers
from hlo_lsp.analysis.device_table import DEVICES, Device
from hlo_lsp.analysis.time.figures import Duration, Exposure, Time
from hlo_lsp.analysis.time.kernels import Cycles, Kernels
from hlo_lsp.analysis.time.links import Links
from hlo_lsp.analysis.time.streams import Streams
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_START = opcodes_with(Trait.START)
_NO_KERNEL = opcodes_with(Family.STRUCTURE) | opcodes_with(Trait.DONE)


def assumed_device(module: Module) -> Device:
    """For a module that does not say what it is for. Only a TPU tiles its arrays."""
    shapes = (first_result(each) for each in (module.entry.instructions if module.entry else ()))
    return DEVICES["v5e" if any(shape.layout and shape.layout.tiles for shape in shapes) else "h100"]


class Estimates:
    """Each figure is worked out when it is first asked for. `cycles` is `Evidence.cycles`."""

    def __init__(self, module: Module, device: Device, cycles: Cycles | None = None) -> None:
        self._module, self._runs, self._device = module, module.derived(Runs), device
        self._kernels = Kernels(module, device, cycles)
        links, found = Links(device), module.derived(transfers)
        self._transfer_times = {each.collective: links.time(each) for each in paced(found)}
        self._starting: dict[Instruction, list[Transfer]] = defaultdict(list)
        self._carriers = {carrier for each in found for carrier in each.carriers}
        for transfer in found:
            self._starting[transfer.step].append(transfer)
        self._followed: dict[Computation, tuple[dict[Instruction, Exposure], Duration]] = {}

    def of(self, instruction: Instruction) -> Time | None:
        """Of one run of a step of the schedule. A transfer's whole time is given to the step that starts it.

        None for control flow, and for what runs no kernel.
        """
        starting = [self._transfer_times[each.collective] for each in self._starting.get(instruction, ())]
        return max(filter(None, [self._kernel(instruction), *starting]), default=None)

    def exposure(self, transfer: Transfer) -> Exposure:
        exposures, _ = self._follow(transfer.step.computation)
        return exposures[transfer.collective]

    def of_caller(self, caller: Instruction) -> Duration:
        """Of one run of a loop, a call or a conditional. An unknown trip count counts as 1."""
        return self._of_callees(caller, self._durations)

    def of_computation(self, computation: Computation) -> Duration:
        return self._durations.get(computation, Duration())

    @property
    def step(self) -> Duration:
        return self.of_computation(self._module.entry) if self._module.entry else Duration()

    @property
    def doubts(self) -> list[str]:
        """Sentences on why the whole estimate cannot be trusted."""
        return []

    def _kernel(self, step: Instruction) -> Time | None:
        """A fusion in the middle of a TPU's chain of carriers is there to do other work."""
        if (
            step.kind in _NO_KERNEL
            or has_own_steps(step)
            or (step in self._carriers and step.kind != "fusion")
        ):
            return None
        return self._kernels.time(step)

    @cached_property
    def _kernel_sums(self) -> dict[Computation, Duration]:
        """Without any waiting."""
        sums: dict[Computation, Duration] = {}
        for computation in reversed(self._runs.callers):
            own = Duration(
                sum(time.us for time in map(self._kernel, paced(computation.instructions)) if time)
            )
            sums[computation] = self._with_callees(computation, own, sums)
        return sums

    @cached_property
    def _durations(self) -> dict[Computation, Duration]:
        found: dict[Computation, Duration] = {}
        for computation in reversed(self._runs.callers):
            _, waits = self._follow(computation)
            work = sum(time.us for time in map(self._kernel, paced(computation.instructions)) if time)
            own = waits._replace(compute_us=waits.compute_us + work)
            found[computation] = self._with_callees(computation, own, found)
        return found

    def _with_callees(
        self, computation: Computation, own: Duration, known: dict[Computation, Duration]
    ) -> Duration:
        return _summed(
            [own, *(self._of_callees(caller, known) for caller in self._runs.callers[computation])]
        )

    def _of_callees(self, caller: Instruction, known: dict[Computation, Duration]) -> Duration:
        callees = [known.get(callee, Duration()) for callee in caller.callees]
        if caller.kind == "conditional":
            return max(callees, key=lambda each: each.total_us)
        pairs = zip(callees, self._runs.repeats(caller), strict=True)
        return _summed([Duration(each.compute_us * count, each.exposed_us * count) for each, count in pairs])

    def _follow(self, home: Computation) -> tuple[dict[Instruction, Exposure], Duration]:
        """Gives the exposure of each transfer that starts in it, and how long it waits in all."""
        if home not in self._followed:
            self._followed[home] = self._followed_anew(home)
        return self._followed[home]

    def _followed_anew(self, home: Computation) -> tuple[dict[Instruction, Exposure], Duration]:
        totals, streams = self._module.derived(Totals), Streams()
        ending: dict[Instruction, list[Instruction]] = defaultdict(list)
        flops_at_start: dict[Instruction, int] = {}
        flops, waited, found = 0, 0.0, {}

        def finish(collective: Instruction) -> None:
            nonlocal waited
            waited += streams.wait("links", collective)
            beside = flops - flops_at_start.pop(collective)
            found[collective] = Exposure(
                self._transfer_times[collective], streams.exposed_us[collective], beside
            )

        for step in paced(home.instructions):
            for collective in ending.get(step, ()):
                finish(collective)
            if flops_at_start and (us := self._work_us(step)):
                streams.work(us)
                flops += totals.of(step).flops
            for transfer in self._starting.get(step, ()):
                streams.start("links", transfer.collective, self._transfer_times[transfer.collective].us)
                flops_at_start[transfer.collective] = flops
                if not _runs_beside(transfer):
                    finish(transfer.collective)
                elif transfer.last_step.kind not in _START:
                    ending[transfer.last_step].append(transfer.collective)
        # A start without its done is still under way when the computation ends.
        for collective in list(flops_at_start):
            finish(collective)
        return found, Duration(0, waited)

    def _work_us(self, step: Instruction) -> float:
        if has_own_steps(step) and step not in self._carriers:
            return self._of_callees(step, self._kernel_sums).compute_us
        time = self._kernel(step)
        return time.us if time else 0


def _runs_beside(transfer: Transfer) -> bool:
    is_split = transfer.last_step is not transfer.step or transfer.step.kind in _START
    return is_split and config_of(transfer.step).find("is_sync") is not True


def _summed(durations: list[Duration]) -> Duration:
    return Duration(*(min(sum(figures), MOST) for figures in zip(*durations, strict=True)))

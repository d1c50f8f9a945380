"""The time of each instruction, of each transfer, and of a whole step, by following the schedule.

Kernels run one after another. Beside them, on streams of their own, run the collectives, the copies to and
from the host, and a TPU's copies between its memories. At a done, the device waits for what is left.
"""

from collections import defaultdict

from hlo_lsp.analysis.cost.figures import MOST, shape_of
from hlo_lsp.analysis.cost.hlo_cost_analysis import has_own_steps
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.cost.transfers import Transfer, chain_from, transfers
from hlo_lsp.analysis.device_table import DEVICES, Device
from hlo_lsp.analysis.memory.partitioning import is_unpartitioned
from hlo_lsp.analysis.memory.spaces import is_for_tpu
from hlo_lsp.analysis.sizes import HOST_SPACE, memory_space
from hlo_lsp.analysis.time.figures import Duration, Exposure, Time
from hlo_lsp.analysis.time.kernels import Cycles, Kernels, spaces_of
from hlo_lsp.analysis.time.links import Interconnect
from hlo_lsp.analysis.time.streams import Stream, StreamEvent, Streams
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_START, _DONE = opcodes_with(Trait.START), opcodes_with(Trait.DONE)
_COPY_STARTS = _START - _DONE - opcodes_with(Family.TRANSFER)


def assumed_device(module: Module) -> Device:
    """For a module that does not say what it is for."""
    return DEVICES["v5e" if is_for_tpu(module) else "h100"]


def estimates_for(module: Module, device: Device, cycles: Cycles) -> "Estimates":
    """A GPU's depend on nothing but the module, so its reports share them."""
    if not device.is_gpu:
        return Estimates(module, device, cycles)
    known = module.derived(_on_gpus)
    found = known.get(device.name)
    if not found or found.device != device:
        found = known[device.name] = Estimates(module, device)
    return found


def _on_gpus(module: Module) -> dict[str, "Estimates"]:
    return {}


class _Followed(NamedTuple):
    """One computation's schedule."""

    exposures: dict[Instruction, Exposure]  # By each transfer's `collective`.
    waits: Duration
    waits_at: dict[Instruction, float]  # By the step at which the device waits.
    events: list[StreamEvent]


class Estimates:
    """Each figure is worked out when it is first asked for. `cycles` is `Evidence.cycles`."""

    def __init__(self, module: Module, device: Device, cycles: Cycles | None = None) -> None:
        self._module, self._runs, self.device = module, module.derived(Runs), device
        self._kernels = Kernels(module, device, cycles)
        links, found = Interconnect(device), module.derived(transfers)
        self._starting: dict[Instruction, list[tuple[Transfer, Time]]] = defaultdict(list)
        for transfer in paced(found):
            self._starting[transfer.step].append((transfer, links.time(transfer)))
        self._only_carrying = {each for transfer in found for each in _only_carrying(transfer)}
        self._kernel_times: dict[Instruction, Time | None] = {}
        self._kernel_sums: dict[Computation, Duration] = {}
        self._followed: dict[Computation, _Followed] = {}
        self._known_durations: dict[Computation, Duration] | None = None

    def of(self, instruction: Instruction) -> Time | None:
        """Of one run of a step of the schedule. A transfer's whole time is given to the step that starts it.

        None for control flow, and for what runs no kernel.
        """
        if instruction not in self._starting:
            return self._kernel(instruction)
        starting = [time for _, time in self._starting[instruction]]
        return max(filter(None, [self._kernel(instruction), *starting]), default=None)

    def added_us(self, home: Computation) -> dict[Instruction, float]:
        """What one run of each of its steps adds to the time of the program: its kernel, and any waiting.

        Control flow adds nothing of its own, nor does a copy on another stream.
        """
        if any(map(self._copy_stream, home.callers[:1])):
            return dict.fromkeys(home.instructions, 0.0)
        added = {step: self.kernel_us(step) for step in paced(home.instructions)}
        for step, us in self._follow(home).waits_at.items():
            added[step] += us
        return added

    def kernel_us(self, step: Instruction) -> float:
        """How long one run of it keeps the cores busy."""
        time = None if step.kind in _COPY_STARTS and self._copy_stream(step) else self._kernel(step)
        return time.us if time else 0.0

    def stream_events(self, home: Computation) -> list[StreamEvent]:
        """Of one run of it, in order. A copy goes by its start, and any other transfer by its collective."""
        return self._follow(home).events

    def repeats(self, caller: Instruction) -> list[int]:
        """As `Runs.repeats`, but a conditional takes only its slowest branch."""
        if caller.kind != "conditional":
            return self._runs.repeats(caller)
        times = [self.of_computation(each).total_us for each in caller.callees]
        slowest = times.index(max(times))
        return [int(place == slowest) for place in range(len(times))]

    def exposure(self, transfer: Transfer) -> Exposure:
        return self._follow(transfer.step.computation).exposures[transfer.collective]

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
        found = []
        if not self.device.is_checked:
            found.append(f"Our estimates are checked against no trace of the {self.device.name}.")
        if not self.device.is_gpu and not any(map(self._has_xlas_times, self._runs.callers)):
            found.append("Without XLA's cycles from after_codegen.txt, a TPU's times are likely too low.")
        if is_unpartitioned(self._module):
            found.append("The module is not partitioned yet, so one device is taken to do the work of all.")
        if not self._module.scheduled:
            found.append(
                "The module is not compiled yet, so each instruction is taken as a kernel of its own."
            )
        return found

    def _has_xlas_times(self, home: Computation) -> bool:
        return any((time := self._kernel(step)) and time.is_xlas for step in paced(home.instructions))

    def _kernel(self, step: Instruction) -> Time | None:
        if step not in self._kernel_times:
            has_none = step in self._only_carrying or has_own_steps(step)
            self._kernel_times[step] = None if has_none else self._kernels.time(step)
        return self._kernel_times[step]

    def _copy_stream(self, step: Instruction) -> Stream | None:
        """A GPU's other async work shares the cores with the schedule, so we count it as a part of that."""
        if step.kind not in _COPY_STARTS or step in self._starting:
            return None
        state = shape_of(step).elements
        written = state[0 if step.kind == "copy-start" else 1] if len(state) > 1 else None
        if memory_space(written) == HOST_SPACE:
            return Stream.TO_HOST
        if HOST_SPACE in spaces_of(step):
            return Stream.FROM_HOST
        is_call = has_own_steps(step) and any(self._runs.callers.get(each) for each in step.callees)
        return None if self.device.is_gpu or is_call else Stream.MEMORY

    def _work_us(self, step: Instruction) -> float:
        """The time of its kernels, with all that it calls, and without any waiting."""
        if not has_own_steps(step):
            time = self._kernel(step)
            return time.us if time else 0
        pending = list(step.callees)
        while pending:
            last = pending.pop()
            callers = self._runs.callers.get(last, ())
            callees = dict.fromkeys(callee for each in callers for callee in each.callees)
            if last in self._kernel_sums:
                continue
            if missing := [callee for callee in callees if callee not in self._kernel_sums]:
                pending += [last, *missing]
            else:
                self._kernel_sums[last] = self._summed(last, Duration(), self._kernel_sums)
        return self._of_callees(step, self._kernel_sums).compute_us

    @property
    def _durations(self) -> dict[Computation, Duration]:
        if self._known_durations is None:
            found: dict[Computation, Duration] = {}
            for computation in reversed(self._runs.callers):
                found[computation] = self._summed(computation, self._follow(computation).waits, found)
            self._known_durations = found
        return self._known_durations

    def _summed(self, home: Computation, waits: Duration, known: dict[Computation, Duration]) -> Duration:
        compute, exposed = waits
        for step in paced(home.instructions):
            if step.kind in _COPY_STARTS and self._copy_stream(step):
                continue
            if time := self._kernel(step):
                compute += time.us
            elif has_own_steps(step):
                inside = self._of_callees(step, known)
                compute, exposed = compute + inside.compute_us, exposed + inside.exposed_us
        return Duration(min(compute, MOST), min(exposed, MOST))

    def _of_callees(self, caller: Instruction, known: dict[Computation, Duration]) -> Duration:
        callees = [known.get(callee, Duration()) for callee in caller.callees]
        if caller.kind == "conditional":
            return max(callees, key=lambda each: each.total_us)
        pairs = zip(callees, self._runs.repeats(caller), strict=True)
        return _sum([Duration(each.compute_us * count, each.exposed_us * count) for each, count in pairs])

    def _follow(self, home: Computation) -> _Followed:
        if home in self._followed:
            return self._followed[home]
        totals, streams = self._module.derived(Totals), Streams()
        ending: dict[Instruction, list[Instruction]] = defaultdict(list)
        waits_at: dict[Instruction, float] = defaultdict(float)
        for step in paced(home.instructions):
            if not (step in self._starting or step.kind in _COPY_STARTS or streams.is_busy):
                continue
            for key in ending.pop(step, ()):
                waits_at[step] += streams.wait(key, step.position)
            if stream := self._copy_stream(step):
                streams.start(stream, step, self._work_us(step), step.position)
                ending[chain_from(step)[-1]].append(step)
            elif streams.is_busy and (us := self._work_us(step)):
                streams.work(us, totals.of(step).flops)
            for transfer, time in self._starting.get(step, ()):
                streams.start(Stream.LINKS, transfer.collective, time.us, step.position + 1)
                if not _runs_beside(transfer):
                    waits_at[step] += streams.wait(transfer.collective, step.position + 1)
                elif transfer.last_step.kind not in _START:
                    ending[transfer.last_step].append(transfer.collective)
        # A start without its done is still under way when the computation ends.
        if streams.is_busy:
            waits_at[home.instructions[-1]] += streams.wait_for_all(len(home.instructions))
        exposures = {
            transfer.collective: Exposure(time, *streams.outcome(transfer.collective))
            for step in filter(self._starting.__contains__, home.instructions)
            for transfer, time in self._starting[step]
        }
        self._followed[home] = _Followed(exposures, streams.waits, waits_at, streams.events)
        return self._followed[home]


def _runs_beside(transfer: Transfer) -> bool:
    is_split = transfer.last_step is not transfer.step or transfer.step.kind in _START
    return is_split and config_of(transfer.step).find("is_sync") is not True


def _only_carrying(transfer: Transfer) -> list[Instruction]:
    """The carriers that do no other work. A TPU puts work in the fusions in the middle of a chain."""
    step = transfer.step
    return [
        each
        for each in transfer.carriers
        if each.kind != "fusion"
        or each.computation is not step.computation
        or (each is step and each is not transfer.last_step)
    ]


def _sum(durations: list[Duration]) -> Duration:
    return Duration(*(min(sum(figures), MOST) for figures in zip(*durations, strict=True)))

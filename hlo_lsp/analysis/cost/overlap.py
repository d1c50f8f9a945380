"""Our estimate of how much of each transfer the work beside it can hide.

A step of the schedule takes as long as its FLOPs or its bytes need, whichever is longer. Few kernels are as
fast as we take them to be, so the estimate errs towards less overlap.
A transfer takes as long as a ring needs.

Transfers share the links, so they queue in the order in which they start. The time of each step goes to the
head of the queue. What is left of a transfer at its done is exposed.
"""

from collections import OrderedDict, defaultdict
from typing import NamedTuple

from hlo_lsp.analysis.cost.custom_calls import is_marker
from hlo_lsp.analysis.cost.figures import accessed, first_result
from hlo_lsp.analysis.cost.runs import Totals
from hlo_lsp.analysis.cost.transfers import Transfer, placement_key, transfers
from hlo_lsp.analysis.device_table import DEVICES, Device
from hlo_lsp.analysis.replica_groups import device_groups, device_pairs
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import ELEMENT_BITS

_START = opcodes_with(Trait.START)
_NO_WORK = _START | opcodes_with(Family.STRUCTURE)  # A start's work goes on beside the schedule.
_EFFICIENCY = 0.8  # The part of the device's peak that we take a kernel to reach.
_LATENCY = 5e-6  # Seconds that we take even the smallest transfer to need.
_MOST_DEVICES = 2**16  # Past this, groups are not written out, and are taken to cross the network.


class Overlap(NamedTuple):
    share: float = 0.0  # Of the transfer's time.
    flops: int = 0  # Of all the work between its start and its done.

    @property
    def is_whole(self) -> bool:
        """Even a transfer with ample work beside it is measured as 95 to 99% hidden."""
        return self.share >= 0.95


def assumed_device(module: Module) -> Device:
    """For a module that does not say what it is for. Only a TPU tiles its arrays."""
    shapes = (first_result(each) for each in (module.entry.instructions if module.entry else ()))
    return DEVICES["v5e" if any(shape.layout and shape.layout.tiles for shape in shapes) else "h100"]


def overlaps(module: Module, device: Device) -> dict[Instruction, Overlap]:
    """For each transfer, by its `collective`."""
    found = module.derived(transfers)
    carriers = {carrier for transfer in found for carrier in transfer.carriers}
    by_home: dict[Computation, list[Transfer]] = defaultdict(list)
    for transfer in found:
        if _runs_beside(transfer):
            by_home[transfer.step.computation].append(transfer)
    result, links = {transfer.collective: Overlap() for transfer in found}, _Links(device)
    for home, own in by_home.items():
        result |= _follow_schedule(home, own, carriers, links)
    return result


def _runs_beside(transfer: Transfer) -> bool:
    is_split = transfer.last_step is not transfer.step or transfer.step.kind in _START
    return is_split and config_of(transfer.step).find("is_sync") is not True


def _follow_schedule(
    home: Computation, own: list[Transfer], carriers: set[Instruction], links: "_Links"
) -> dict[Instruction, Overlap]:
    totals = home.module.derived(Totals)
    starting: dict[Instruction, list[Instruction]] = defaultdict(list)
    ending: dict[Instruction, list[Instruction]] = defaultdict(list)
    for transfer in own:
        starting[transfer.step].append(transfer.collective)
        if transfer.last_step.kind not in _START:
            ending[transfer.last_step].append(transfer.collective)
    needed = {transfer.collective: links.seconds(transfer) for transfer in own}
    queue: OrderedDict[Instruction, float] = OrderedDict()  # The seconds left of each.
    flops_at_start: dict[Instruction, int] = {}
    flops, found = 0, {}

    def finish(collective: Instruction) -> None:
        share = 1 - queue.pop(collective, 0) / needed[collective]
        found[collective] = Overlap(share, flops - flops_at_start.pop(collective))

    for step in paced(home.instructions):
        for collective in ending.get(step, ()):
            finish(collective)
        # A fusion in the middle of a TPU's chain is there to do other work.
        if flops_at_start and step.kind not in _NO_WORK and (step not in carriers or step.kind == "fusion"):
            cost = totals.of(step)
            flops += cost.flops
            moved = cost.bytes or _kernel_bytes(step)
            seconds = max(cost.flops / _peak(step, links.device), moved / links.device.memory_bandwidth)
            _spend(seconds / _EFFICIENCY, queue)
        for collective in starting.get(step, ()):
            queue[collective], flops_at_start[collective] = needed[collective], flops
    # A start without its done is still under way when the computation ends.
    for collective in list(flops_at_start):
        finish(collective)
    return found


def _kernel_bytes(step: Instruction) -> int:
    """A kernel whose cost is unknown must at least read its operands and write its result."""
    return accessed(step) if step.kind == "custom-call" and not is_marker(step) else 0


def _spend(seconds: float, queue: OrderedDict[Instruction, float]) -> None:
    while queue and seconds > 0:
        head = next(iter(queue))
        left = queue[head] - seconds
        seconds = -left
        if left > 0:
            queue[head] = left
        else:
            del queue[head]


def _peak(step: Instruction, device: Device) -> float:
    """FLOPs a second, for the narrowest of the arrays that it reads."""
    arrays = (first_result(operand) for operand in step.operands)
    bits = min(
        (ELEMENT_BITS[each.element_type] for each in arrays if each.is_array and each.rank), default=16
    )
    rates = device.product_flops
    return max(rates.values()) if bits <= 8 else rates.get("f32" if bits > 16 else "bf16", rates["bf16"])


class _Links:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._groups: dict[object, tuple[int, int]] = {}

    def seconds(self, transfer: Transfer) -> float:
        """Of a gathered or scattered array, a device has its own part already."""
        if transfer.kind in ("send", "recv"):
            return _LATENCY + transfer.bytes / self.device.link_bandwidth
        size, hosts = self._group(transfer.collective)
        if transfer.kind in ("collective-permute", "collective-broadcast"):
            near, far = 1.0, float(hosts > 1)
        elif transfer.kind.endswith("all-to-all"):
            near, far = 1 - 1 / size, 1 - 1 / hosts
        else:  # The devices of a host share the work of crossing the network.
            near, far = 1 - 1 / size, (hosts - 1) / size
        passes = 2 if transfer.kind == "all-reduce" else 1
        a_byte = max(near / self.device.link_bandwidth, far / self.device.network_bandwidth)
        return _LATENCY + passes * transfer.bytes * a_byte

    def _group(self, collective: Instruction) -> tuple[int, int]:
        """How many devices a group has, and the most hosts that one spans."""
        key = placement_key(collective)
        if key not in self._groups:
            if "source_target_pairs" in collective.attributes:
                size, groups = 2, device_pairs(collective, _MOST_DEVICES)
            else:
                _, _, size, groups = device_groups(collective, _MOST_DEVICES)
            size = max(size, 2)  # A header may leave out how many devices there are.
            width = self.device.linked_devices
            if width is None:
                hosts = 1
            elif groups is None:
                hosts = size
            else:
                hosts = max((len({each // width for each in group}) for group in groups), default=1)
            self._groups[key] = size, max(hosts, 1)
        return self._groups[key]

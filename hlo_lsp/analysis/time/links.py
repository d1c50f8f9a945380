"""How long a transfer between devices takes: a latency, and the time that a ring needs."""

from hlo_lsp.analysis.cost.transfers import Transfer, placement_key
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.replica_groups import device_groups, device_pairs
from hlo_lsp.analysis.time.figures import MICROSECONDS, Time
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

_MESSAGES = opcodes_with(Trait.MESSAGE)

# These are fitted to XLA's table of collectives on GPUs. A small group cannot keep all its links busy.
_GPU_LATENCY_US, _IDLE_DEVICES = 18.0, 0.9
_HOP_US = 1.0  # It fits that table too, and the book How to Scale Your Model gives it for a TPU.
_MOST_HOPS = 72  # The table goes no further, and larger groups use trees.
_MOST_DEVICES = 2**16  # Past this, groups are not written out, and are taken to cross the network.
_ONE_TO_ONE = opcodes_with(Trait.ONE_TO_ONE)


def transfer_time(kind: str, moved: int, size: int, hosts: int, device: Device) -> Time:
    """In a group of `size` devices on so many hosts. A device has its own part of an array already."""
    if kind in _ONE_TO_ONE:
        near, far = 1.0, float(hosts > 1)
    elif kind.endswith("all-to-all"):
        near, far = 1 - 1 / size, 1 - 1 / hosts
    else:  # The devices of a host share the work of crossing the network.
        near, far = 1 - 1 / size, (hosts - 1) / size
    latency = min(size, _MOST_HOPS) * _HOP_US
    if device.is_gpu:
        latency += _GPU_LATENCY_US
        near *= 1 + _IDLE_DEVICES / size
    a_byte = max(near / device.link_bandwidth, far / device.network_bandwidth)
    sending = (2 if kind == "all-reduce" else 1) * moved * a_byte * MICROSECONDS
    doubt = ""
    if kind == "ragged-all-to-all":
        doubt = "how much it sends depends on its data"
    elif hosts > 1:
        doubt = "it crosses a network whose speed we assume"
    elif not device.is_gpu:
        doubt = "we assume a ring, and the shape of the TPU slice may not have one"
    return Time(latency + sending, "network" if sending > latency else "latency", doubt)


class Interconnect:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._groups: dict[object, tuple[int, int]] = {}

    def time(self, transfer: Transfer) -> Time:
        size, hosts = (2, 1) if transfer.kind in _MESSAGES else self._group(transfer.collective)
        return transfer_time(transfer.kind, transfer.bytes, size, hosts, self._device)

    def _group(self, collective: Instruction) -> tuple[int, int]:
        """How many devices a group has, and the most hosts that one spans."""
        key = placement_key(collective)
        if key not in self._groups:
            if "source_target_pairs" in collective.attributes:
                size, groups = 2, device_pairs(collective, _MOST_DEVICES)
            else:
                _, _, size, groups = device_groups(collective, _MOST_DEVICES)
            size = max(size, 2)  # A header may leave out how many devices there are.
            width = self._device.linked_devices
            if width is None:
                hosts = 1
            elif groups is None:
                hosts = size
            else:
                hosts = max((len({each // width for each in group}) for group in groups), default=1)
            self._groups[key] = size, max(hosts, 1)
        return self._groups[key]

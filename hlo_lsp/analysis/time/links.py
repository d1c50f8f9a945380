"""How long a transfer between devices takes: a latency, and the time that a ring needs."""

from hlo_lsp.analysis.cost.transfers import Transfer, placement_key
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.replica_groups import device_groups, device_pairs
from hlo_lsp.analysis.time.figures import MICROSECONDS, Time
from hlo_lsp.ir.nodes import Instruction

_LATENCY_US = 5.0
_MOST_DEVICES = 2**16  # Past this, groups are not written out, and are taken to cross the network.


class Links:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._groups: dict[object, tuple[int, int]] = {}

    def time(self, transfer: Transfer) -> Time:
        """Of a gathered or scattered array, a device has its own part already."""
        size, hosts = (2, 1) if transfer.kind in ("send", "recv") else self._group(transfer.collective)
        if transfer.kind in ("send", "recv", "collective-permute", "collective-broadcast"):
            near, far = 1.0, float(hosts > 1)
        elif transfer.kind.endswith("all-to-all"):
            near, far = 1 - 1 / size, 1 - 1 / hosts
        else:  # The devices of a host share the work of crossing the network.
            near, far = 1 - 1 / size, (hosts - 1) / size
        passes = 2 if transfer.kind == "all-reduce" else 1
        a_byte = max(near / self._device.link_bandwidth, far / self._device.network_bandwidth)
        sending = passes * transfer.bytes * a_byte * MICROSECONDS
        return Time(_LATENCY_US + sending, "network" if sending > _LATENCY_US else "latency")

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

"""Transfers that are under way while the schedule goes on."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable

from hlo_lsp.ir.nodes import Instruction


class Streams:
    """Each stream carries one transfer at a time, in the order in which they start."""

    def __init__(self) -> None:
        self.exposed_us: dict[Instruction, float] = defaultdict(float)
        self._queues: dict[Hashable, OrderedDict[Instruction, float]] = defaultdict(OrderedDict)

    def start(self, stream: Hashable, transfer: Instruction, us: float) -> None:
        self._queues[stream][transfer] = us

    def work(self, us: float) -> None:
        """The device computes for so long, which hides the transfers."""
        self._advance(us, is_exposed=False)

    def wait(self, stream: Hashable, transfer: Instruction, is_exposed: bool = True) -> float:
        """Until the transfer has arrived. Gives how long that takes."""
        queue, waited = self._queues[stream], 0.0
        while transfer in queue:
            left = next(iter(queue.values()))
            self._advance(left, is_exposed)
            waited += left
        return waited

    def _advance(self, us: float, is_exposed: bool) -> None:
        for queue in self._queues.values():
            unspent = us
            while queue:
                head, left = next(iter(queue.items()))
                if is_exposed:
                    self.exposed_us[head] += min(left, unspent)
                if left > unspent:
                    queue[head] = left - unspent
                    break
                unspent -= queue.pop(head)

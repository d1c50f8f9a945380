"""Transfers that are under way while the schedule goes on."""

from collections import OrderedDict, defaultdict
from enum import Enum, auto

from hlo_lsp.analysis.time.figures import Duration
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction


class Stream(Enum):
    LINKS = auto()
    TO_HOST = auto()
    FROM_HOST = auto()
    MEMORY = auto()  # Within the device, so waiting for it is a part of computing.


class StreamEvent(NamedTuple):
    """A transfer is started, or the device waits for it."""

    steps_done: int  # How many of the computation's steps have done their work by then.
    is_wait: bool
    stream: Stream
    transfer: Instruction
    us: float  # What the transfer takes, or how long the device waits.


class Streams:
    """Each stream carries one transfer at a time, in the order in which they start."""

    def __init__(self) -> None:
        self.waits = Duration()
        self.events: list[StreamEvent] = []
        self._queues: dict[Stream, OrderedDict[Instruction, float]] = defaultdict(OrderedDict)  # Time left.
        self._awaited: dict[Instruction, Stream] = {}
        self._hidden_us: dict[Instruction, float] = defaultdict(float)
        self._flops = 0
        self._flops_beside: dict[Instruction, int] = {}

    @property
    def is_busy(self) -> bool:
        """Whether the schedule is between a start and its done."""
        return bool(self._awaited)

    def start(self, stream: Stream, transfer: Instruction, us: float, steps_done: int) -> None:
        self.events.append(StreamEvent(steps_done, False, stream, transfer, us))
        self._queues[stream][transfer], self._awaited[transfer] = us, stream
        self._flops_beside[transfer] = -self._flops

    def work(self, us: float, flops: int) -> None:
        self._flops += flops
        self._advance(us, hides=True)

    def wait(self, transfer: Instruction, steps_done: int) -> float:
        """Until it has arrived, and so until those ahead of it have. Gives how long that takes."""
        stream = self._awaited.pop(transfer)
        self._flops_beside[transfer] += self._flops
        queue, waited = self._queues[stream], 0.0
        is_local, (compute, exposed) = stream is Stream.MEMORY, self.waits
        while transfer in queue:
            left = next(iter(queue.values()))
            self._advance(left, hides=is_local)
            waited += left
        self.waits = Duration(compute + waited, exposed) if is_local else Duration(compute, exposed + waited)
        if waited:
            self.events.append(StreamEvent(steps_done, True, stream, transfer, waited))
        return waited

    def wait_for_all(self, steps_done: int) -> float:
        return sum(self.wait(transfer, steps_done) for transfer in list(self._awaited))

    def outcome(self, transfer: Instruction) -> tuple[float, int]:
        """How much of its time was hidden, and the FLOPs between its start and its done."""
        return self._hidden_us[transfer], self._flops_beside[transfer]

    def _advance(self, us: float, hides: bool) -> None:
        for queue in self._queues.values():
            unspent = us
            while queue:
                head, left = next(iter(queue.items()))
                if hides:
                    self._hidden_us[head] += min(left, unspent)
                if left > unspent:
                    queue[head] = left - unspent
                    break
                unspent -= queue.pop(head)

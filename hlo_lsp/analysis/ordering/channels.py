"""A computation's dependencies, with those that channels add.

A recv-done follows its channel's sends, and all-reduces of one channel share their predecessors and
their users. JAX reuses channel ids, so an edge that would close a cycle is left out. To find those
edges, the computation is played through: an instruction waits for the rest of its channel, and when
everything is stuck, one channel on the cycle goes ahead with the members that are there.
"""

from collections.abc import Iterable, Sequence

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.records import Mutable, field
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import integer
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

_ON_CHANNELS = opcodes_with(Trait.CHANNEL_ORDER)


class ChannelGraph(NamedTuple):
    """Nodes are positions, then junctions that stand for all edges between two sets of nodes."""

    size: int
    in_order: Iterable[tuple[int, Sequence[int]]]  # Each node with its predecessors, which come before it.


class _Channel(Mutable):
    is_reduce: bool
    missing: dict[int, None] = field(default_factory=dict)  # Sends not run, all-reduces not ready.
    waiting: list[int] = field(default_factory=list)
    sent: list[int] = field(default_factory=list)  # The sends so far, or a junction after them.


def dependency_graph(computation: Computation) -> ChannelGraph:
    earlier = map(_predecessors, paced(computation.instructions))
    if channels := find_channels(computation):
        return _Playthrough(computation, list(earlier), channels).run()
    return ChannelGraph(len(computation.instructions), enumerate(earlier))


def _predecessors(instruction: Instruction) -> list[int]:
    return [each.position for each in (*instruction.operands, *instruction.control_predecessors)]


def find_channels(computation: Computation) -> dict[int, _Channel]:
    """By the position of each instruction that has another on its channel."""
    members: dict[tuple[bool, int], list[int]] = {}
    for instruction in paced(computation.instructions):
        if instruction.kind in _ON_CHANNELS and "channel_id" in instruction.attributes:
            key = instruction.kind == "all-reduce", integer(instruction, "channel_id", 0)
            members.setdefault(key, []).append(instruction.position)
    channels = {}
    for (is_reduce, _), positions in members.items():
        if len(positions) > 1:
            awaited = [p for p in positions if computation.instructions[p].kind != "recv-done"]
            channels.update(dict.fromkeys(positions, _Channel(is_reduce, dict.fromkeys(reversed(awaited)))))
    return channels


class _Playthrough:
    def __init__(
        self, computation: Computation, predecessors: list[list[int]], channels: dict[int, _Channel]
    ) -> None:
        self._instructions = computation.instructions
        self._channels = channels
        self._predecessors = predecessors
        self._order: list[int] = []
        self._unmet = [len(earlier) for earlier in predecessors]
        self._successors: list[list[int]] = [[] for _ in predecessors]
        for node, earlier in enumerate(paced(predecessors)):
            for other in earlier:
                self._successors[other].append(node)
        self._ready = [node for node, count in enumerate(self._unmet) if not count]
        self._blocked: dict[_Channel, None] = {}

    def run(self) -> ChannelGraph:
        while self._ready or self._blocked:
            checkpoint()
            if self._ready:
                self._arrive(self._ready.pop())
            else:
                self._release(self._on_cycle())
        return ChannelGraph(
            len(self._order), ((node, self._predecessors[node]) for node in paced(self._order))
        )

    def _arrive(self, node: int) -> None:
        channel = self._channels.get(node)
        if channel is None:
            return self._finish(node)
        channel.missing.pop(node, None)
        if self._instructions[node].kind == "send":
            channel.sent.append(node)
            self._finish(node)
        else:
            channel.waiting.append(node)
            self._blocked[channel] = None
        if channel.waiting and not channel.missing:
            self._release(channel)

    def _finish(self, node: int) -> None:
        self._order.append(node)
        self._unmet[node] = -1
        for later in self._successors[node]:
            self._unmet[later] -= 1
            if not self._unmet[later]:
                self._ready.append(later)

    def _junction(self, earlier: list[int]) -> int:
        self._order.append(len(self._predecessors))
        self._predecessors.append(earlier)
        return self._order[-1]

    def _release(self, channel: _Channel) -> None:
        predecessors, members = self._predecessors, channel.waiting
        channel.waiting = []
        del self._blocked[channel]
        shared = [p for node in members for p in predecessors[node]] if channel.is_reduce else channel.sent
        before = self._junction(shared)
        channel.sent = [before]
        for node in members:
            predecessors[node].append(before)
            self._finish(node)
        if channel.is_reduce:
            after = self._junction(members)
            for later in (later for node in members for later in self._successors[node]):
                predecessors[later].append(after)

    def _on_cycle(self) -> _Channel:
        """Go from a blocked channel to one that holds it up, until a channel comes round again."""
        channel, seen = next(iter(self._blocked)), set()
        while channel not in seen and len(self._blocked) > 1:
            seen.add(channel)
            node = next(reversed(channel.missing))
            while self._unmet[node] > 0:
                earlier = self._predecessors[node]
                node = next(p for p in earlier if p < len(self._unmet) and self._unmet[p] >= 0)
            channel = self._channels[node]
        return channel

"""Whether one instruction of a computation must run before another, whatever the schedule.

XLA keeps a bit matrix, which takes gigabytes for a large dump. This searches on demand, in linear
memory. Near pairs are settled by a short search. For far ones each instruction is labelled with the
last link of the computation's longest chain that precedes it and the first that follows it, which
answers most questions at once and prunes the search for the rest.
"""

from array import array
from collections.abc import Sequence

from hlo_lsp.analysis.ordering.channels import ChannelGraph, dependency_graph, find_channels
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.nodes import Computation, Instruction

_MOST_REMEMBERED = 10_000


class HloReachabilityMap:
    """Over operands, control predecessors and channels."""

    def __init__(self, computation: Computation) -> None:
        self._computation = computation
        self._labels: _Labels | None = None
        self._budget = len(computation.instructions)  # Labels are built once searches have cost this much.
        self._answers: dict[tuple[Instruction, Instruction], bool] = {}
        self._has_channels: bool | None = None  # None until it matters.

    def reaches(self, first: Instruction, second: Instruction) -> bool:
        """An instruction reaches itself."""
        answer = self._answers.get((first, second))
        if answer is None:
            answer = self._search(first, second)
            if len(self._answers) < _MOST_REMEMBERED:
                self._answers[first, second] = answer
        return answer

    def update(self, instruction: Instruction, lost: bool, gained: bool) -> None:
        """After one that is on no channel came or went, or lost or gained predecessors.

        As XLA's UpdateReachabilityThroughInstruction, it revises only what may lead through that one.
        """
        self._labels, self._budget = None, len(self._computation.instructions)
        position, leads_on = instruction.position, bool(instruction.users or instruction.control_successors)
        if self._has_channels:
            self._answers = {}
        self._answers = {
            (first, second): answer
            for (first, second), answer in self._answers.items()
            if not (lost if answer else gained)
            or not (second is instruction or (leads_on and first.position < position < second.position))
        }

    def label(self) -> "_Labels":
        if self._labels is None:
            graph = dependency_graph(self._computation)
            self._has_channels = graph.size > len(self._computation.instructions)
            self._labels = _Labels(graph)
        return self._labels

    def _search(self, first: Instruction, second: Instruction) -> bool:
        if self._labels is None:
            is_near = self._is_near(first, second)
            if is_near or (self._budget >= 0 and not self._uses_channels()):
                return is_near
        return self.label().reaches(first.position, second.position)

    def _uses_channels(self) -> bool:
        if self._has_channels is None:
            self._has_channels = bool(find_channels(self._computation))
        return self._has_channels

    def _is_near(self, first: Instruction, second: Instruction) -> bool:
        found, seen, floor = [second], {second}, first.position
        for instruction in found:
            if first in seen or self._budget < 0:
                break
            checkpoint()
            self._budget -= len(instruction.operands)
            for earlier in (*instruction.operands, *instruction.control_predecessors):
                if earlier not in seen and earlier.position >= floor:
                    seen.add(earlier)
                    found.append(earlier)
        return first in seen


class _Labels:
    def __init__(self, graph: ChannelGraph) -> None:
        count = graph.size
        self._depth = depth = array("i", [0]) * count
        # All edges, in the graph's order. Those into one node are from `_first_edge` up to `_end_edge`.
        self._sources, targets = array("i"), array("i")
        self._first_edge, self._end_edge = array("i", depth), array("i", depth)
        for node, predecessors in graph.in_order:
            self._first_edge[node] = len(targets)
            for earlier in predecessors:
                self._sources.append(earlier)
                targets.append(node)
                if depth[earlier] >= depth[node]:
                    depth[node] = depth[earlier] + 1
            self._end_edge[node] = len(targets)
        self._preceded_by = preceded_by = [-1] * count
        self._followed_by = followed_by = [count] * count
        link: int | None = max(range(count), key=depth.__getitem__)
        while link is not None:
            preceded_by[link] = followed_by[link] = depth[link]
            link = max(self._predecessors(link), key=depth.__getitem__, default=None)
        for earlier, node in zip(paced(self._sources), targets, strict=True):
            if preceded_by[earlier] > preceded_by[node]:
                preceded_by[node] = preceded_by[earlier]
        for earlier, node in zip(paced(self._sources[::-1]), reversed(targets), strict=True):
            if followed_by[node] < followed_by[earlier]:
                followed_by[earlier] = followed_by[node]

    def _predecessors(self, node: int) -> Sequence[int]:
        return self._sources[self._first_edge[node] : self._end_edge[node]]

    def reaches(self, first: int, second: int) -> bool:
        depth, preceded_by, followed_by = self._depth, self._preceded_by, self._followed_by
        level, before, after = depth[first], preceded_by[first], followed_by[first]
        pending, seen = [second], {second}
        while pending:
            node = pending.pop()
            if node == first or after <= preceded_by[node]:
                return True
            if depth[node] > level and preceded_by[node] >= before and followed_by[node] >= after:
                checkpoint()
                for earlier in self._predecessors(node):
                    if earlier not in seen:
                        seen.add(earlier)
                        pending.append(earlier)
        return False

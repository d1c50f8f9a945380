"""What is taken during any stretch of time. Both classes are segment trees over the moments of a program.

Node 1 stands for all moments, and nodes 2n and 2n+1 for the halves of node n. Each node knows what is taken
`throughout` its moments, and what is first taken `sometime` among them, so a question visits few nodes.
"""

from bisect import bisect_left, bisect_right
from operator import sub
from typing import Final

_EMPTY: Final[list[int]] = []  # Most nodes stay empty, and share this list, which is never changed.


def _leaves(length: int) -> int:
    return 1 << length.bit_length()


def _covering(low: int, high: int) -> list[int]:
    """The fewest nodes that make up these leaves, of which both are included."""
    nodes = []
    high += 1
    while low < high:
        if low & 1:
            nodes.append(low)
            low += 1
        if high & 1:
            high -= 1
            nodes.append(high)
        low >>= 1
        high >>= 1
    return nodes


class TakenAllocations:
    """Sets of allocations, with one bit for each."""

    def __init__(self, length: int) -> None:
        self._leaves = _leaves(length)
        self._throughout = [0] * (2 * self._leaves)
        self._sometime = [0] * (2 * self._leaves)

    def add(self, start: int, end: int, bit: int) -> None:
        node = start + self._leaves
        for part in _covering(node, end + self._leaves):
            self._throughout[part] |= bit
        while node and not self._sometime[node] & bit:
            self._sometime[node] |= bit
            node >>= 1

    def during(self, start: int, end: int) -> int:
        """What overlaps a stretch either starts within it, or is there at its start."""
        node, taken = start + self._leaves, 0
        for part in _covering(node, end + self._leaves):
            taken |= self._sometime[part]
        while node:
            taken |= self._throughout[node]
            node >>= 1
        return taken


class TakenAddresses:
    """Sets of addresses, as sorted lists of start, end, start, end. Neighbours merge, so lists stay short."""

    def __init__(self, length: int) -> None:
        self._leaves = _leaves(length)
        self._throughout = [_EMPTY] * (2 * self._leaves)
        self._sometime = [_EMPTY] * (2 * self._leaves)

    def add(self, start: int, end: int, low: int, high: int) -> None:
        node = start + self._leaves
        for part in _covering(node, end + self._leaves):
            _merge(self._throughout, part, low, high)
        while node and _merge(self._sometime, node, low, high):
            node >>= 1

    def best_fit(self, stretches: list[tuple[int, int]], size: int) -> int:
        """The start of the smallest gap that is free in all the stretches, or else of the open end."""
        bounds: list[int] = []
        above: set[int] = set()
        for start, end in stretches:
            node = start + self._leaves
            for part in _covering(node, end + self._leaves):
                bounds += self._sometime[part]
            while node and node not in above:
                above.add(node)
                bounds += self._throughout[node]
                node >>= 1
        # With starts and ends sorted apart, a gap lies wherever one end is below the next start.
        starts, ends = sorted(bounds[::2]), sorted(bounds[1::2])
        ends.insert(0, 0)
        gaps = list(map(sub, starts, ends))
        fitting = [gap for gap in set(gaps) if gap >= size]
        return ends[gaps.index(min(fitting))] if fitting else ends[-1]


def _merge(nodes: list[list[int]], node: int, low: int, high: int) -> bool:
    """Whether that added anything."""
    bounds = nodes[node]
    if not bounds:
        nodes[node] = [low, high]
        return True
    left, right = bisect_left(bounds, low), bisect_right(bounds, high)
    within = bisect_right(bounds, low, left)
    if within & 1 and bounds[within] >= high:
        return False
    # An odd place is inside a taken range, whose own bound then stays.
    if left & 1:
        bounds[left:right] = [] if right & 1 else [high]
    else:
        bounds[left:right] = [low] if right & 1 else [low, high]
    return True

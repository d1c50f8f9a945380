"""What is taken during any stretch of time. Both classes are segment trees over the moments of a program.

Node 1 stands for all moments, and nodes 2n and 2n+1 for the halves of node n. Each node knows what is taken
`throughout` its moments, and what is first taken `sometime` among them, so a question visits few nodes.
"""

from bisect import bisect_left, bisect_right
from itertools import chain
from operator import sub

_EMPTY: list[int] = []  # Most nodes stay empty, and share this list, which is never changed.
# The bounds that searches may read in all: so many to begin with, and so many more for each search.
_FIRST_ALLOWANCE = 3_000_000
_ALLOWANCE = 200
_REACH = 24  # Bounds of each node on either side, for a search that cannot afford them all.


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
        self._allowance = _FIRST_ALLOWANCE
        self._last_gap = self._untried = 0  # Addresses.
        self.is_exact = True

    def add(self, start: int, end: int, low: int, high: int) -> None:
        node = start + self._leaves
        for part in _covering(node, end + self._leaves):
            _merge(self._throughout, part, low, high)
        while node and _merge(self._sometime, node, low, high):
            node >>= 1

    def best_fit(self, stretches: list[tuple[int, int]], size: int) -> int:
        """The start of the smallest gap that is free in all the stretches, or else of the open end.

        With thousands of buffers live at once, looking at every gap is quadratic. Once the allowance is
        spent, this looks only where the last gap was, and at the next of the addresses in turn.
        """
        nodes = self._during(stretches)
        top, count = max([bounds[-1] for bounds in nodes], default=0), sum(map(len, nodes))
        self._allowance += _ALLOWANCE
        if count <= self._allowance:
            self._allowance -= count
            gap = _smallest_gap(nodes, size)
        else:
            self.is_exact = False
            gap = _smallest_gap(_window(nodes, self._last_gap, top)[0], size)
            if gap is None:
                window, end = _window(nodes, self._untried, top)
                gap, self._untried = _smallest_gap(window, size), end if end < top else 0
        if gap is None:
            return top
        self._last_gap = gap
        return gap

    def _during(self, stretches: list[tuple[int, int]]) -> list[list[int]]:
        nodes: list[list[int]] = []
        above: set[int] = set()
        for start, end in stretches:
            node = start + self._leaves
            nodes += map(self._sometime.__getitem__, _covering(node, end + self._leaves))
            while node and node not in above:
                above.add(node)
                node >>= 1
        nodes += map(self._throughout.__getitem__, above)
        return list(filter(None, nodes))


def _smallest_gap(nodes: list[list[int]], size: int) -> int | None:
    bounds = list(chain.from_iterable(nodes))
    # With starts and ends sorted apart, a gap lies wherever one end is below the next start.
    starts, ends = sorted(bounds[::2]), sorted(bounds[1::2])
    ends.insert(0, 0)
    gaps = list(map(sub, starts, ends))
    fitting = [gap for gap in set(gaps) if gap >= size]
    return ends[gaps.index(min(fitting))] if fitting else None


def _window(nodes: list[list[int]], middle: int, top: int) -> tuple[list[list[int]], int]:
    """The addresses around `middle`, with all others taken, and the end of those."""
    low, high = 0, top
    for bounds in nodes:
        if len(bounds) > _REACH:
            at = bisect_right(bounds, middle) & ~1
            low = max(low, bounds[at - _REACH - 1]) if at > _REACH else low
            high = min(high, bounds[at + _REACH]) if at + _REACH < len(bounds) else high
    # Even places start a range.
    near = [bounds[bisect_right(bounds, low) & ~1 : (bisect_left(bounds, high) + 1) & ~1] for bounds in nodes]
    return [*near, [0, low, high, top]], high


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

"""Spreads a matching outwards: each pair votes for the pairs that its operands and users could make.

The best candidate is taken first, and then votes in turn. A pair casts a bounded number of votes for
each of its edges, so the work is linear but for the heap.
"""

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count, product

from hlo_lsp.analysis.matching.partners import Pair, Partners, groups
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import op_name

_MOST_CANDIDATES = 9  # The most pairs that one group votes for. A larger group is split by a finer key.
_ALL_NEIGHBOURS = 8.0  # What a candidate gains if all its neighbours vote for it.
_LEAST_SCORE = 3.0


class Voting:
    def __init__(self, partners: Partners) -> None:
        self._partners = partners
        self._bodies = partners.bodies
        self._scores: dict[Pair, float] = {}
        self._heap: list[tuple[float, int, Instruction, Instruction]] = []
        self._turn = count()
        self._voters: set[Instruction] = set()
        self._keys: tuple[Callable[[Instruction], Hashable], ...] = (
            lambda each: each.opcode,
            lambda each: self._bodies[each.computation].labels[each.position].bare_shape,
            lambda each: self._bodies[each.computation].nearby[each.position],
            lambda each: self._bodies[each.computation].labels[each.position].loose,
            lambda each: self._bodies[each.computation].inputs[each.position],
        )

    def spread_to(self, olds: Iterable[Instruction]) -> None:
        """Lets the pairs that border on these free instructions vote."""
        forward = self._partners.forward
        for old in olds:
            for neighbour in (*old.operands, *old.users):
                if neighbour in forward and neighbour not in self._voters:
                    self._vote_around(neighbour, forward[neighbour])
        self._settle()

    def spread_from(self, old: Instruction, new: Instruction) -> None:
        """Makes this pair, if both are free, and those that follow from it."""
        if self._partners.are_free(old, new):
            self._partners.add(old, new)
            self._vote_around(old, new)
            self._settle()

    def _settle(self) -> None:
        heap, forward, backward = self._heap, self._partners.forward, self._partners.backward
        while heap:
            _, _, old, new = heappop(heap)
            if old not in forward and new not in backward:
                forward[old], backward[new] = new, old
                self._vote_around(old, new)
        self._scores.clear()

    def _vote_around(self, old: Instruction, new: Instruction) -> None:
        checkpoint()
        self._voters.add(old)
        forward, backward = self._partners.forward, self._partners.backward
        olds, news = [], []
        in_step = len(old.operands) == len(new.operands)
        for a, b in zip(old.operands, new.operands, strict=True) if in_step else ():
            if a.opcode != b.opcode:
                olds.append(a)
                news.append(b)
            elif a not in forward and b not in backward:
                self._vote(a, b, 1.0)
        if olds or not in_step:
            self._vote_among(*((olds, news) if in_step else (old.operands, new.operands)))
        self._vote_among(old.users, new.users)

    def _vote_among(self, olds: list[Instruction], news: list[Instruction]) -> None:
        olds, news = self._partners.free(olds, news)
        pending = [(olds, news, 0)] if olds and news else []
        while pending:
            olds, news, depth = pending.pop()
            if len(olds) * len(news) <= _MOST_CANDIDATES:
                for old, new in product(olds, news):
                    if old.opcode == new.opcode:
                        self._vote(old, new, 0.9 if len(olds) == len(news) == 1 else 0.6)
            elif depth < len(self._keys):
                pending += [(*group, depth + 1) for group in groups(olds, news, self._keys[depth])]

    def _vote(self, old: Instruction, new: Instruction, weight: float) -> None:
        pair = (old, new)
        edges = len(old.operands) + len(old.users) + len(new.operands) + len(new.users)
        score = (self._scores.get(pair) or self._likeness(old, new)) + _ALL_NEIGHBOURS * weight * 2 / edges
        self._scores[pair] = score
        if score >= _LEAST_SCORE:
            heappush(self._heap, (-score, -next(self._turn), old, new))

    def _likeness(self, old: Instruction, new: Instruction) -> float:
        """The score that two instructions with one opcode start with, before any vote."""
        first, second, a, b = (
            self._bodies[old.computation],
            self._bodies[new.computation],
            old.position,
            new.position,
        )
        one, other = first.labels[a], second.labels[b]
        # One more element in a tuple shifts the indices, so an equal index says little.
        weight = 0.5 if old.number >= 0 else 1.5
        score = (
            2.5
            - weight * (one.operation != other.operation)
            + 2.0 * (one.bare_shape == other.bare_shape)
            + 0.5 * (one.exact == other.exact)
            + 1.0 * (first.own[a] == second.own[b])
            + 1.5 * (first.inputs[a] == second.inputs[b])
            + 1.5 * (first.nearby[a] == second.nearby[b])
            + 0.25 * (old.name == new.name)
        )
        if old.metadata and new.metadata and (old.metadata == new.metadata or op_name(old) == op_name(new)):
            score += 1.5
        return score

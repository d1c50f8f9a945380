"""Pairs the instructions of two computations that have the same graph."""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter, eq

from hlo_lsp.analysis.matching.fingerprints import LabelledComputation, downward, upward
from hlo_lsp.analysis.matching.partners import Pair, Partners, groups, in_turn
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Computation, Instruction

_ROLE = attrgetter("opcode", "number", "is_root")


def pair_equal(partners: Partners, old: Computation, new: Computation) -> bool:
    """Pairs them if they are one graph, whatever their order of lines. Otherwise it pairs nothing."""
    first, second = partners.bodies[old], partners.bodies[new]
    if first.loose != second.loose or not old.root or not new.root:
        return False
    if first.edges == second.edges and first.exact_own == second.exact_own:
        return _accept(partners, old.instructions, new.instructions)
    pairs = _Mirror(first, second).pairs(old.root, new.root)
    # Hashes cannot tell one shared operand from two equal ones, but the pairs can.
    if len(pairs) != len(old.instructions) or any(
        [pairs[operand] for operand in each.operands] != other.operands for each, other in pairs.items()
    ):
        return False
    return _accept(partners, list(pairs), list(pairs.values()))


def pair_line_by_line(partners: Partners, old: Computation, new: Computation) -> bool:
    """Pairs them if only shapes and attributes differ, as after a change of batch size."""
    olds, news = old.instructions, new.instructions
    return (
        len(olds) == len(news)
        and partners.bodies[old].edges.operands == partners.bodies[new].edges.operands
        and all(map(eq, map(_ROLE, olds), map(_ROLE, news)))
        and _accept(partners, olds, news)
    )


def _accept(partners: Partners, olds: list[Instruction], news: list[Instruction]) -> bool:
    """Pairs them in order, unless one of the pairs contradicts one that is known already."""
    forward, backward = partners.forward, partners.backward
    are_free = forward.keys().isdisjoint(olds) and backward.keys().isdisjoint(news)
    if not are_free and any(
        forward.get(a, b) is not b or backward.get(b, a) is not a for a, b in zip(olds, news, strict=True)
    ):
        return False
    forward.update(zip(olds, news, strict=True))
    backward.update(zip(news, olds, strict=True))
    return True


class _Mirror:
    """Walks two equal graphs in step.

    The roots are partners, and so are their operands in order, which settles all live code. A dead
    instruction may have several equal candidates, so one is chosen.
    """

    def __init__(self, first: LabelledComputation, second: LabelledComputation) -> None:
        self._first, self._second = first, second
        self._pairs: dict[Instruction, Instruction] = {}
        self._taken: dict[Instruction, int] = {}  # Each instruction of a pair has the pair's number.

    def pairs(self, old_root: Instruction, new_root: Instruction) -> dict[Instruction, Instruction]:
        self._descend(old_root, new_root)
        if len(self._pairs) < len(self._first.instructions):
            self._pair_dead_code()
        return self._pairs

    def _descend(self, old: Instruction, new: Instruction) -> list[Pair]:
        checkpoint()
        pairs, taken, added, pending = self._pairs, self._taken, [], [(old, new)]
        while pending:
            old, new = pair = pending.pop()
            if old not in taken and new not in taken:
                taken[old] = taken[new] = len(pairs)
                pairs[old] = new
                added.append(pair)
                pending += zip(old.operands, new.operands, strict=False)
        return added

    def _pair_dead_code(self) -> None:
        """After each choice, its neighbours are paired before any other, so that choices cannot conflict."""
        colours = self._colours(self._first) | self._colours(self._second)

        def is_free(instruction: Instruction) -> bool:
            return instruction not in self._taken

        def choices(olds: list[Instruction], news: list[Instruction]) -> Iterator[Pair]:
            alike = groups(filter(is_free, olds), filter(is_free, news), colours.__getitem__)
            return chain.from_iterable([in_turn(*group, is_free) for group in alike])

        pending = [choices(self._first.instructions[::-1], self._second.instructions[::-1])]
        while pending:
            if pair := next(pending[-1], None):
                pending += [
                    choices(
                        [*old.users, *old.control_successors, *old.control_predecessors],
                        [*new.users, *new.control_successors, *new.control_predecessors],
                    )
                    for old, new in self._descend(*pair)
                ]
            else:
                pending.pop()

    def _colours(self, body: LabelledComputation) -> dict[Instruction, int]:
        """A number for each instruction, equal for those that the graph and the pairs cannot tell apart."""
        instructions = body.instructions
        own = [
            hash((label, self._taken.get(each), *[len(callee.callers) for callee in each.callees]))
            for each, label in zip(instructions, body.exact_own, strict=True)
        ]
        for _ in range(2):
            own = upward(instructions, downward(instructions, own))
        return dict(zip(instructions, own, strict=True))

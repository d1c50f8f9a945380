"""How often each computation runs in one run of the program, and what the whole costs."""

from collections.abc import Mapping
from functools import cache
from itertools import chain
from operator import mul

from hlo_lsp.analysis.cost.figures import FREE, MOST, Cost, largest, summed
from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts, has_own_steps
from hlo_lsp.analysis.memory.trip_counts import trip_count
from hlo_lsp.analysis.program import program_around
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Instruction, Module


class Runs:
    """Of the computations that the entry reaches through control flow. Use through `Module.derived`."""

    def __init__(self, module: Module, only: Mapping[Computation, set[Instruction]] | None = None) -> None:
        """With `only`, it follows no calls but those."""
        self.trip_counts: dict[Instruction, int | None] = {}
        self.callers: dict[Computation, list[Instruction]] = {}  # The control flow in each, callers first.
        self.loops: dict[Computation, Instruction] = {}  # The innermost while around each.
        self._counts = {module.entry: 1} if module.entry else {}
        self._uncertain: set[Computation] = set()
        pending = list(module.computations)
        while pending:
            computation = pending.pop()
            if computation not in self._counts:
                continue
            candidates = computation.instructions if only is None else list(only.get(computation, ()))
            callers = [each for each in paced(candidates) if each.callees and has_own_steps(each)]
            self.callers[computation] = callers
            for caller in callers:
                self._count_callees(caller)
                pending += [callee for callee in caller.callees if callee.implicit]

    def of(self, computation: Computation) -> int | None:
        """None inside a loop whose trip count is unknown. A branch counts as if it were always taken."""
        return None if computation in self._uncertain else self.counted(computation)

    def counted(self, computation: Computation) -> int:
        """With one iteration for each loop whose trip count is unknown."""
        return self._counts.get(computation, 0)

    def repeats(self, caller: Instruction) -> list[int]:
        """For each callee, in one run of the caller. A loop's condition runs once more than its body."""
        trips = self.trip_counts.get(caller)
        return [1] * len(caller.callees) if trips is None else [trips, trips + 1]

    def _count_callees(self, caller: Instruction) -> None:
        if caller.kind == "while":
            self.trip_counts[caller] = trips_of(caller)
        if loop := caller if caller.kind == "while" else self.loops.get(caller.computation):
            self.loops.update(dict.fromkeys(caller.callees, loop))
        if caller.computation in self._uncertain or self.trip_counts.get(caller, 0) is None:
            self._uncertain.update(caller.callees)
        for callee, repeats in zip(caller.callees, self.repeats(caller), strict=True):
            count = self.counted(callee) + repeats * self.counted(caller.computation)
            self._counts[callee] = min(count, MOST)


def runs_of(computation: Computation) -> int | None:
    """As `Runs.of`, but it looks only at the loops around the computation."""
    calls: dict[Computation, set[Instruction]] = {}
    pending = [computation]
    while pending:
        for caller in paced(pending.pop().callers):
            pending += [] if caller.computation in calls else [caller.computation]
            calls.setdefault(caller.computation, set()).add(caller)
    return 1 if computation is computation.module.entry else Runs(computation.module, calls).of(computation)


def trips_of(loop: Instruction) -> int | None:
    """None too if it differs from one call site to another."""
    program = program_around(loop.computation)
    counts = {trip_count(program.dataflow, frame, loop) for frame in paced(program.frames(loop.computation))}
    return counts.pop() if len(counts) == 1 else None


class Totals:
    """Costs multiplied by trip counts. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._costs, self._runs = module.derived(TrueCosts), module.derived(Runs)
        self.shares, self._own_costs = cache(self._shares), cache(self._costs_apart_from_calls)
        self._computations: dict[Computation, Cost] = {}
        for computation, callers in reversed(self._runs.callers.items()):
            costs = chain(self._own_costs(computation), map(self.of, paced(callers)))
            self._computations[computation] = summed(costs)
        self.total = self._computations[module.entry] if module.entry else FREE
        # How often each figure of a computation is in the total. Of branches, only the largest figure is.
        self._weights = {module.entry: Cost(1, 1, 1)} if module.entry else {}
        for callers in self._runs.callers.values():
            for caller in paced(callers):
                self._weigh_callees(caller)

    def of(self, instruction: Instruction) -> Cost:
        """Of one run, with all the iterations of the loops in it."""
        if not has_own_steps(instruction) or instruction.computation not in self._runs.callers:
            return self._costs.of(instruction) or FREE
        callees = [self._computations[callee] for callee in instruction.callees]
        if instruction.kind == "conditional":
            return largest(callees)
        return summed(map(Cost.times, callees, self._runs.repeats(instruction)))

    def of_computation(self, computation: Computation) -> Cost:
        return self._computations.get(computation, FREE)

    def share(self, instruction: Instruction) -> Cost:
        """What all its runs add to the total. The shares add up to it, so control flow has none."""
        return self.shares(instruction.computation)[instruction.position]

    def _shares(self, computation: Computation) -> list[Cost]:
        """By position."""
        costs, weights = self._own_costs(computation), self._weights.get(computation, FREE)
        weighted = {cost: Cost(*map(mul, cost, weights)) for cost in set(costs)}
        return list(map(weighted.__getitem__, costs))

    def _costs_apart_from_calls(self, computation: Computation) -> list[Cost]:
        callers = set(self._runs.callers.get(computation, ()))
        steps = paced(computation.instructions)
        return [FREE if each in callers else self._costs.of(each) or FREE for each in steps]

    def _weigh_callees(self, caller: Instruction) -> None:
        weights = self._weights[caller.computation]
        handed = [weights.times(repeats) for repeats in self._runs.repeats(caller)]
        if caller.kind == "conditional":
            columns = zip(*(self._computations[callee] for callee in caller.callees), strict=True)
            winners = [column.index(max(column)) for column in columns]
            handed = [
                Cost(*(weight * (winner == slot) for weight, winner in zip(weights, winners, strict=True)))
                for slot in range(len(handed))
            ]
        for callee, weight in zip(caller.callees, handed, strict=True):
            self._weights[callee] = summed([self._weights.get(callee, FREE), weight])

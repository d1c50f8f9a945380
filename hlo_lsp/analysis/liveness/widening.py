"""Keeps the unread elements whose removal would gain nothing.

    pair = (f32[4], f32[4]) parameter(0)
    ROOT first = f32[4] call(pair), to_apply=reads_first

The callee could take a shorter tuple, but `pair` stays as it is, and a new one would have to be
built. So an element that only comes from places that keep it is kept too. An element of a loop,
and an operand of a `tuple`, is always worth removing.
"""

from collections import deque

from hlo_lsp.analysis.liveness.flow import CALLS_ONCE, Flow
from hlo_lsp.analysis.liveness.masks import WHOLE, full, part, parts, starts
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.handoffs import arguments_for, parameter_for
from hlo_lsp.ir.nodes import Computation, Instruction


class Widening:
    def __init__(self, flow: Flow, alive: set[Instruction]) -> None:
        self._flow = flow
        self._masks = flow.masks
        self._alive = alive
        self._groups: dict[Computation, tuple[list[Computation], list[Instruction]]] = {}
        self._loop_states: dict[Instruction, bool] = {}

    def run(self, partial: list[Instruction]) -> None:
        """Adds to `flow.masks`. `partial` lists the live instructions that lack an element."""
        candidates = set(partial)
        waiting = set(partial)
        queue = deque(partial)
        while queue:
            checkpoint()
            instruction = queue.popleft()
            waiting.remove(instruction)
            for changed in self._widen(instruction):
                for reader in self._readers(changed):
                    if reader in candidates and reader not in waiting:
                        waiting.add(reader)
                        queue.append(reader)

    def _kept(self, instruction: Instruction) -> int:
        return self._masks.get(instruction, WHOLE if instruction in self._alive else 0)

    def _widen(self, instruction: Instruction) -> list[Instruction]:
        """Returns the instructions whose masks grew."""
        old = self._masks[instruction]
        new = old | self._available(instruction) & full(instruction.shape)
        if new == old:
            return []
        self._flow.kept.reach.tuples = True  # The tuple that keeps the element may be built anew without it.
        if instruction.kind not in CALLS_ONCE:
            self._masks[instruction] = new
            return [instruction]
        computations, callers = self._group(instruction.callees[0])
        self._masks.update(dict.fromkeys([*computations, *callers], new))
        return callers

    def _available(self, instruction: Instruction) -> int:
        kind = instruction.kind
        if kind == "while" or instruction.anonymous:
            return 0
        if kind == "parameter":
            return self._passed_by_all(instruction)
        if kind == "tuple":
            return 0 if self._is_loop_state(instruction) else self._held_by_operands(instruction)
        if kind in CALLS_ONCE:
            return self._returned_by_all(instruction)
        operand = instruction.operands[0]
        assert operand.shape
        if kind == "opt-barrier":
            return self._kept(operand)
        held = part(operand.shape, self._kept(operand), instruction.number)
        reads_past_loop = self._masks[instruction] & ~held  # It takes an element that the loop no longer has.
        return 0 if reads_past_loop else held

    def _passed_by_all(self, parameter: Instruction) -> int:
        mask = WHOLE
        for caller in self._flow.live_callers(parameter.computation):
            if caller.kind == "while":
                return 0
            for operand in arguments_for(parameter, caller):
                mask &= self._kept(operand)
        return mask

    def _held_by_operands(self, holder: Instruction) -> int:
        assert holder.shape
        bounds, mask = starts(holder.shape), 0
        for number, _ in parts(holder.shape, self._masks[holder]):
            operand = holder.operands[number]
            mask |= (self._kept(operand) & full(operand.shape)) << bounds[number]
        return mask

    def _returned_by_all(self, caller: Instruction) -> int:
        computations, callers = self._group(caller.callees[0])
        if not callers:
            return 0
        mask = WHOLE
        for computation in computations:
            assert computation.root
            mask &= self._kept(computation.root)
        return mask

    def _group(self, first: Computation) -> tuple[list[Computation], list[Instruction]]:
        """The computations and callers that must have one result shape; nothing if a loop is among them."""
        if first not in self._groups:
            computations, seen = [first], {first}
            callers: dict[Instruction, None] = {}
            for computation in computations:
                for caller in self._flow.live_callers(computation):
                    if caller not in callers:
                        callers[caller] = None
                        others = [callee for callee in dict.fromkeys(caller.callees) if callee not in seen]
                        computations += others
                        seen.update(others)
            has_loop = any(caller.kind == "while" for caller in callers)
            self._groups |= dict.fromkeys(
                computations, ([], []) if has_loop else (computations, list(callers))
            )
        return self._groups[first]

    def _is_loop_state(self, holder: Instruction) -> bool:
        """Whether the tuple is built only to go into a loop, or round it."""
        path = []
        while holder not in self._loop_states:
            path.append(holder)
            users = [user for user in holder.users if user in self._alive]
            if len(users) == 1 and users[0].kind == "tuple":
                holder = users[0]
            else:
                readers = holder.computation.callers if holder is holder.computation.root else users
                self._loop_states[holder] = all(reader.kind == "while" for reader in readers)
        self._loop_states |= dict.fromkeys(path, self._loop_states[holder])
        return self._loop_states[holder]

    def _readers(self, instruction: Instruction) -> list[Instruction | None]:
        readers: list[Instruction | None] = list(instruction.users)
        for user in instruction.users:
            if user.kind in CALLS_ONCE and user in self._masks:
                numbers = [n for n, operand in enumerate(user.operands) if operand is instruction]
                readers += [parameter_for(user, n) for n in numbers]
        if instruction is instruction.computation.root:
            readers += self._flow.live_callers(instruction.computation)[:1]
        return readers

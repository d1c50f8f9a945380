"""Takes back the liveness that an edit no longer supports. This is step 4 of `update.py`.

Counting users is not enough, since the elements of a loop may keep each other alive. When the last reader of
element 1 after this loop goes, `sum` and `twice` still have users, but are dead:

    sum = f32[] get-tuple-element(state), index=1
    twice = f32[] add(sum, sum)
    ROOT next = (s32[], f32[]) tuple(count, twice)

So we use "delete and rederive", as databases do for their views:

1. Take back each bit that a lost demand may have supported, then each bit that those demanded, and so on.
2. Derive them all again from what is left. What does not come back is dead.

Step 1 alone could take back most of a module. But outside loops the graph has no cycle, so there a bit is
*proven*, and the wave stops, if a live user demands it. An operand there *waits* for the next round of both
steps, by when it is known which of its users are live.

Callers that share a callee can form a cycle too, since each must keep what the others read. If a user was
taken as proof, that is ruled out at the end.
"""

from collections.abc import Iterable, Iterator

from hlo_lsp.analysis.liveness.flow import (
    STARTS,
    AfterLoop,
    Demand,
    Node,
    shape_of,
    whole_inputs,
    without_after_loop,
)
from hlo_lsp.analysis.liveness.masks import WHOLE, full
from hlo_lsp.analysis.liveness.solver import Solver
from hlo_lsp.ir.nodes import Computation, Instruction

_FEW_STEPS = 2000  # Allowed in any module. A large one gets an eighth of its live instructions more.
_ONE_CALLEE = ({"call"}, {"fusion"})


class TooWide(Exception):
    """The edit reaches so far that starting over is quicker."""


class Retraction:
    """For one update of one solver."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._flow = solver.flow
        self._masks = solver.flow.masks
        self._alive = solver.alive
        self._steps_left = _FEW_STEPS + len(solver.alive) // 8
        self._has_trusted_users = False
        self._in_loop: dict[Computation, bool] = {}
        self.doubted: set[Node] = set()  # All that lost some support, whether or not it is still live.

    def forget(self, node: Node) -> None:
        self.doubted.add(node)
        self._masks.pop(node, None)
        if isinstance(node, Instruction):
            self._alive.discard(node)

    def derive(self, wanted: dict[Node, int]) -> None:
        """Make these bits live again, as far as anything that is live demands them."""
        for node, bits in wanted.items():
            self._solver.run(self._solver.seeds_of(node))
            bits &= full(shape_of(node))
            for neighbour in self._neighbours(node):
                if not bits & ~self._live(node):
                    break
                self._spend(1)
                self._solver.run([each for each in self._demands(neighbour, WHOLE) if each[0] == node])

    def retract(self, lost: list[Demand]) -> None:
        while lost:
            taken, lost = self._take_back(lost)
            self._solver.applied.clear()
            self.derive(taken)
        if self._has_trusted_users and not self._is_shared_evenly():
            raise TooWide

    def is_read(self, instruction: Instruction) -> bool:
        """Whether anything but the entry's signature keeps it live."""
        demands = (each for other in self._neighbours(instruction) for each in self._demands(other, WHOLE))
        return bool(self._flow.kept.reason(instruction)) or any(node is instruction for node, _ in demands)

    def _take_back(self, pending: list[Demand]) -> tuple[dict[Node, int], list[Demand]]:
        """Returns what was taken, and the operands that can wait until that has been derived again."""
        taken: dict[Node, int] = {}
        waiting: list[Demand] = []
        while pending:
            node, bits = pending.pop()
            self.doubted.add(node)
            live = self._live(node)
            bits &= live
            if bits:
                bits &= ~self._proven(node)
            if not bits:
                continue
            if bits & 1 or node not in self._masks:  # The node itself goes, and so do all its elements.
                bits = live
            demands = list(self._demands(node, bits))
            self._spend(1 + len(demands) // 8)
            if isinstance(node, Computation) and bits & 1:
                demands += [(each, WHOLE) for each in self._flow.kept.reasons.get(node, ())]
            for demand in demands:
                if self._can_wait(node, demand[0]):
                    waiting.append(demand)
                else:
                    pending.append(demand)
            if bits == live:
                self.forget(node)
            else:
                self._masks[node] = live & ~bits
            taken[node] = taken.get(node, 0) | bits
        return taken, waiting

    def _proven(self, node: Node) -> int:
        """The bits that are demanded by something that cannot itself depend on them."""
        if isinstance(node, Computation):
            return WHOLE if node is node.module.entry else 0
        instruction = node.loop if isinstance(node, AfterLoop) else node
        if instruction.kind in STARTS or self._is_in_loop(instruction.computation):
            return 0
        proven = 0
        for _, bits in self._solver.seeds_of(node):
            proven |= bits
        demanded = self._demanded_by_users(node, instruction) & ~proven
        if demanded:
            self._has_trusted_users = True
        return proven | demanded

    def _demanded_by_users(self, node: Node, instruction: Instruction) -> int:
        demanded, everything = 0, self._live(node)
        readers: list[Node] = [AfterLoop(instruction)] if node is instruction else []
        for reader in (*readers, *instruction.users):
            if everything & ~demanded == 0:
                break
            for target, bits in self._demands(reader, WHOLE):
                if target == node:
                    demanded |= bits
        return demanded

    def _can_wait(self, source: Node, target: Node) -> bool:
        """An operand outside loops is judged by its users, once it is known which of those are live."""
        user, operand = without_after_loop(source), without_after_loop(target)
        if isinstance(user, Computation) or isinstance(operand, Computation):
            return False
        if operand.kind in STARTS or self._is_in_loop(operand.computation):
            return False
        if user.kind == "parameter":
            return user.computation not in operand.callees
        return operand.computation is user.computation and operand.position < user.position

    def _live(self, node: Node) -> int:
        return self._masks.get(node) or (full(shape_of(node)) if node in self._alive else 0)

    def _demands(self, node: Node, bits: int) -> Iterable[Demand]:
        """What the live ones among these bits demand."""
        if node in self._masks:
            return self._flow.demands(node, bits & self._masks[node])
        if not isinstance(node, Instruction) or node not in self._alive:
            return ()
        passed = self._flow.arguments_of(node, full(node.shape)) if node.opcode == "parameter" else ()
        return [*whole_inputs(node), *passed]

    def _neighbours(self, node: Node) -> Iterator[Node]:
        """All that may demand the node."""
        if isinstance(node, Computation):
            yield from node.callers
            return
        instruction = node.loop if isinstance(node, AfterLoop) else node
        computation = instruction.computation
        yield from instruction.users
        if instruction is computation.root:
            yield computation
        if instruction is computation.root or instruction.opcode == "parameter":
            yield from computation.callers
        # A caller takes on the elements that its callees have for other callers.
        yield from (AfterLoop(instruction), instruction)
        yield from (operand for operand in instruction.operands if operand.kind in STARTS)
        for user in instruction.users if self._flow.passed else ():
            yield from map(AfterLoop, user.users if user.kind == "tuple" else [user])

    def _is_in_loop(self, computation: Computation) -> bool:
        if computation not in self._in_loop:
            self._in_loop[computation] = _is_called_by_loop(computation)
        return self._in_loop[computation]

    def _is_shared_evenly(self) -> bool:
        """Whether each caller of a shared callee needs for itself all that it keeps for the others."""
        module, entry = self._solver.module, self._solver.module.entry
        if self._flow.shared_callees is None:
            self._flow.shared_callees = [each for each in module.computations if len(each.callers) > 1]
        for computation in self._flow.shared_callees:
            callers = [caller for caller in computation.callers if caller in self._alive]
            flexible = [caller for caller in callers if caller in self._masks]
            if len(callers) < 2 or not flexible:
                continue
            if {caller.kind for caller in callers} not in _ONE_CALLEE:
                return False
            # A caller that is not flexible keeps the whole signature.
            shared = list(computation.parameters) if len(flexible) < len(callers) else []
            if full(shape_of(computation)) != 1:  # It returns a tuple.
                shared += flexible
            if any(self._live(each) & ~self._demanded_by_users(each, each) for each in shared):
                return False
        return not (entry and entry.callers)

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooWide


def _is_called_by_loop(computation: Computation) -> bool:
    """Directly, or through other calls."""
    pending, seen = [computation], {computation}
    while pending:
        for caller in pending.pop().callers:
            if caller.kind == "while":
                return True
            if caller.computation not in seen:
                seen.add(caller.computation)
                pending.append(caller.computation)
    return False

"""The rules of liveness: what must be live once an instruction or a computation is.

Terms:

- A *mask* is a set of tuple elements, as the bits of an integer (`masks.py`). Bit 0 is the value itself.
- An instruction is *flexible* if it only routes values and a fix may change its shape or operands, as with
  most tuples, loops and calls. Its liveness is a mask. Any other instruction is live as a whole, and reads
  all its operands.
- A *node* is what has a mask: a flexible instruction, a computation, or an `AfterLoop`. A computation's mask
  is that of its result, which all of its callers share.
- A *demand* says that some bits of a node must be live.
- A *kept* instruction is live although nothing reads it, and a *held* element likewise (`keep_rules.py`).
- A loop *passes* an element if its body hands that on unchanged (`loops.py`).

For example, once `second` is live it demands element 1 of `pair`. That demands `b`, and nothing demands `a`:

    pair = (f32[], f32[]) tuple(a, b)
    second = f32[] get-tuple-element(pair), index=1
"""

from collections.abc import Iterable, Iterator
from copy import copy

from mypy_extensions import mypyc_attr

from hlo_lsp.analysis.liveness.keep_rules import held_elements, why_fixed
from hlo_lsp.analysis.liveness.kept_instructions import KeptInstructions
from hlo_lsp.analysis.liveness.loops import passed_through
from hlo_lsp.analysis.liveness.masks import WHOLE, full, nested, parts
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import arguments_for, parameter_for
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Shape

CALLS_ONCE = opcodes_with(Trait.CALLS_ONCE)
ROUTING = opcodes_with(Trait.PRUNABLE)
# Each of these must keep the user that completes it.
STARTS = opcodes_with(Trait.START) - opcodes_with(Family.COLLECTIVE)


class AfterLoop(NamedTuple):
    """A loop's result as its readers see it. What the loop passes through is read from the initial value."""

    loop: Instruction


Node = Instruction | Computation | AfterLoop
Demand = tuple[Node, int]


def without_after_loop(node: Node) -> Instruction | Computation:
    return node.loop if isinstance(node, AfterLoop) else node


def shape_of(node: Node) -> Shape | None:
    if isinstance(node, Instruction):
        return node.shape
    inner = node.root if isinstance(node, Computation) else node.loop
    return inner.shape if inner else None


@mypyc_attr(serializable=True)  # Lets `copy` work when this is compiled.
class Flow:
    def __init__(self, kept: KeptInstructions) -> None:
        self.kept = kept
        self.masks: dict[Node, int] = {}  # For the computations and flexible instructions found live.
        self.alive: set[Instruction] = set()  # Those without a mask are live with all their elements.
        self.flexible: dict[Instruction, bool] = {}  # What `is_flexible` has answered.
        self.holding: dict[Instruction, int] = {}  # What `held` has answered.
        self.passed = self.find_passed()  # For each loop that passes any elements, their mask.
        self.shared_callees: list[Computation] | None = None  # Those with several callers, once asked for.

    def find_passed(self) -> dict[Instruction, int]:
        if not self.kept.loops:
            return {}
        # What follows a loop with side effects may rely on coming after them.
        pure = [loop for loop in self.kept.loops if self.kept.effects.keys().isdisjoint(loop.callees)]
        return passed_through(pure, self.is_flexible, self.kept.reach)

    def blank(self) -> "Flow":
        """The same rules, with nothing found live."""
        other = copy(self)
        other.masks, other.alive = {}, set()
        return other

    def is_flexible(self, instruction: Instruction) -> bool:
        if instruction.kind not in ROUTING:
            return False
        known = self.flexible.get(instruction)
        if known is None:
            known = self.flexible[instruction] = not self._is_rigid(instruction)
        return known

    def _is_rigid(self, instruction: Instruction) -> bool:
        if instruction.computation in self.kept.wrapped or instruction in self.kept.rigid:
            return True
        if instruction.attributes and self.why_fixed(instruction):
            return True
        # Shapes that are too large are never taken apart. A tuple is no smaller than its operands.
        for each in (instruction,) if instruction.kind == "tuple" else (instruction, *instruction.operands):
            if each.shape and each.shape.is_tuple and full(each.shape) == WHOLE:
                return True
        return False

    def why_fixed(self, instruction: Instruction) -> str:
        """Why a fix may not reshape an instruction that only routes values; "" if no keep-rule says so."""
        if instruction.kind not in ROUTING:
            return ""
        callees = instruction.callees
        return why_fixed(instruction, holds_kept=bool(callees and self.kept.reasons.get(callees[0])))

    def held(self, instruction: Instruction) -> int:
        if instruction not in self.holding:
            self.holding[instruction] = held_elements(instruction, self.kept.effects, self.kept.reach)
        return self.holding[instruction]

    def demands(self, node: Node, bits: int) -> Iterable[Demand]:
        """What must be live once these bits of a computation or a flexible instruction are."""
        if isinstance(node, Instruction):
            kind = node.kind
            if kind == "get-tuple-element":
                operand = node.operands[0]
                assert operand.shape
                return [self._read(operand, nested(operand.shape, node.number, bits))]
            if kind == "parameter":
                return self.arguments_of(node, bits)
            if kind == "tuple":
                return self._operands_of(node, bits)
            if kind == "while":
                return self._state_of(node, bits)
            if kind == "opt-barrier":
                return [self._read(node.operands[0], bits), (node, self.held(node) if bits & 1 else 0)]
            return self._callees_of(node, bits)
        if isinstance(node, Computation):
            return self._result_of(node, bits)
        return self._after(node.loop, bits)

    def _read(self, instruction: Instruction, bits: int) -> Demand:
        """The demand of one who reads these bits of the instruction."""
        node: Node = AfterLoop(instruction) if instruction in self.passed else instruction
        return node, bits | 1

    def _operands_of(self, holder: Instruction, bits: int) -> list[Demand]:
        assert holder.shape
        return [self._read(holder.operands[number], inner) for number, inner in parts(holder.shape, bits)]

    def _after(self, loop: Instruction, bits: int) -> Iterator[Demand]:
        passed, initial = bits & self.passed[loop], loop.operands[0]
        computed = bits & ~passed
        if computed > 1:  # The loop itself is needed only if it computes an element that is read.
            yield loop, computed | 1
        if passed and initial.kind == "tuple":
            yield from self._operands_of(initial, passed)
        elif passed:
            yield self._read(initial, passed)

    def _state_of(self, loop: Instruction, bits: int) -> Iterator[Demand]:
        """The loop, its initial value, its body's result and both parameters have one shape, so one mask."""
        body, condition = loop.callees
        yield self._read(loop.operands[0], bits)
        for node in (body, body.parameters[0], condition.parameters[0]):
            yield node, bits | 1
            if bits & 1:
                yield loop, self.masks.get(node, WHOLE if node in self.alive else 0)
        if bits & 1:
            yield condition, WHOLE
            yield loop, self.held(loop)

    def _callees_of(self, caller: Instruction, bits: int) -> Iterator[Demand]:
        for callee in caller.callees:
            yield callee, bits | 1
        if not bits & 1:
            return
        # The caller has just become live. It must match what its callees already have for other callers.
        for callee in caller.callees:
            yield caller, self.masks.get(callee, 0)
        for number, operand in enumerate(caller.operands):
            parameter = parameter_for(caller, number)
            if parameter is None:
                yield operand, WHOLE
            elif caller.kind == "conditional":  # A branch cannot do without its parameter.
                yield parameter, 1
            if parameter in self.masks:
                yield self._read(operand, self.masks[parameter])
            elif parameter in self.alive:
                yield operand, WHOLE

    def arguments_of(self, parameter: Instruction, bits: int) -> list[Demand]:
        """What the live callers pass for a parameter."""
        found: list[Demand] = []
        for caller in parameter.computation.callers:
            if caller not in self.masks:
                continue
            if caller.kind == "while":
                found.append((caller, bits | 1))
            else:
                for operand in arguments_for(parameter, caller):
                    found.append(self._read(operand, bits))
        return found

    def _result_of(self, computation: Computation, bits: int) -> Iterator[Demand]:
        if computation.root:
            yield self._read(computation.root, bits)
        for caller in self.live_callers(computation):
            if caller.kind != "while" or caller.callees[0] is computation:
                yield caller, bits | 1

    def live_callers(self, computation: Computation) -> list[Instruction]:
        """The callers that are both flexible and live."""
        return [caller for caller in computation.callers if caller in self.masks]


def whole_signature(computation: Computation) -> list[Demand]:
    """A caller that is not flexible keeps all of its callee's parameters and result."""
    nodes: list[Node | None] = [computation, computation.root, *computation.parameters]
    return [(node, WHOLE) for node in nodes if node]


def whole_inputs(instruction: Instruction) -> list[Demand]:
    """What an instruction needs if it is kept exactly as it is."""
    signatures = [each for callee in instruction.callees for each in whole_signature(callee)]
    return whole_neighbours(instruction) + signatures


def whole_neighbours(instruction: Instruction) -> list[Demand]:
    """The same, within its own computation."""
    demands: list[Demand] = [(operand, WHOLE) for operand in instruction.operands]
    for user in instruction.users if instruction.kind in STARTS else ():
        mask = WHOLE
        # A start that goes into a tuple is completed in a later iteration, so that element must stay.
        if user.kind == "tuple" and user.shape and full(user.shape) != WHOLE:
            mask = nested(user.shape, user.operands.index(instruction), full(instruction.shape))
        demands.append((user, mask))
    return demands

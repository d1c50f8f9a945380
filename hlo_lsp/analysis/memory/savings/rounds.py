"""Finds the rounds of a Python loop over layers, which tracing has unrolled.

Within one function, a value flows from an expression to one that Python evaluates later. So where it flows
to an earlier expression, a new *round* has begun, and that value is a *carry*:

    def block(x):
        h = norm(x) @ up       # Reads what the line below made in the round before.
        return x + h @ down

A few steps back are false, since XLA merges operations under one's line. So rounds are counted by one step
only: of those that recur, the one that goes back furthest.
"""

from collections import Counter

from hlo_lsp.analysis.scopes import scope_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import FORWARDING
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.source_map import StackFrame, op_name, stack

LEAST_ROUNDS = 4
Function = tuple[str, str]  # Its file and name.


class Places:
    """Where an instruction's call stack is in each of the user's functions. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._by_metadata: dict[str, dict[Function, StackFrame]] = {}

    def of(self, instruction: Instruction) -> dict[Function, StackFrame]:
        if instruction.metadata not in self._by_metadata:
            frames = [each for each in stack(instruction) if not each.in_library]
            self._by_metadata[instruction.metadata] = {(each.file, each.function): each for each in frames}
        return self._by_metadata[instruction.metadata]


class StepBack(NamedTuple):
    source: StackFrame
    target: StackFrame


class _Latest(NamedTuple):
    """The last of the function's expressions that a value comes from."""

    round: int
    order: tuple[int, ...]
    place: StackFrame
    size: int


class Rounds:
    """Follows values through one function's expressions, inside fusions too. Rounds count from 1."""

    def __init__(self, computation: Computation, function: Function, boundary: StepBack | None) -> None:
        """Without a `boundary` between rounds, this only finds the steps back."""
        self._last = boundary.source if boundary else None
        self.steps_back = Counter[StepBack]()
        self._function, self._places = function, computation.module.derived(Places)
        self._latest: dict[Instruction, _Latest] = {}
        self._carries: dict[tuple[int, StackFrame], int] = {}
        self._varying = set(computation.parameters)  # XLA shares what is constant among rounds and lines.
        for instruction in paced(computation.instructions):
            for inner in paced(instruction.callees[0].instructions) if instruction.kind == "fusion" else ():
                given = instruction.operands[inner.number : inner.number + 1]
                self._follow(inner, given if inner.kind == "parameter" else inner.operands)
            self._follow(instruction, _inputs(instruction))

    def carried_bytes(self) -> Counter[int]:
        """By the round that gets them."""
        carried = Counter[int]()
        for (number, _), size in self._carries.items():
            carried[number + 1] += size
        return carried

    def of(self, instruction: Instruction) -> int:
        """The latest round on which it depends, or 0."""
        latest = self._latest.get(instruction)
        return latest.round if latest else 0

    def is_outside(self, instruction: Instruction) -> bool:
        """Whether its stack shows that no round made it. XLA's own instructions have no stack."""
        places = self._places.of(instruction)
        place = places.get(self._function)
        if place is None:
            return bool(places)
        return self._last is not None and place.line > end_of(self._last)[0]

    def _follow(self, instruction: Instruction, inputs: list[Instruction]) -> None:
        if self._varying.isdisjoint(inputs):
            return
        self._varying.add(instruction)
        sources = [self._latest[each] for each in inputs if each in self._latest]
        size = instruction.shape.byte_size if instruction.shape else 0
        if place := self._forward_place(instruction):
            self._latest[instruction] = _Latest(self._round_at(place, sources), _order(place), place, size)
        elif sources:
            latest = max(sources)
            # A CPU computes in a wider type than the program's, and then converts.
            is_narrower = instruction.kind == "convert" and size < latest.size
            self._latest[instruction] = latest._replace(size=size) if is_narrower else latest

    def _forward_place(self, instruction: Instruction) -> StackFrame | None:
        if instruction.kind == "fusion" or (instruction.kind in FORWARDING and instruction.kind != "copy"):
            return None
        place = self._places.of(instruction).get(self._function)
        return place if place and scope_of(op_name(instruction)).phase == "forward" else None

    def _round_at(self, place: StackFrame, sources: list[_Latest]) -> int:
        order = _order(place)
        later = [source for source in sources if source.order > order]
        begun = [source.round + 1 for source in later if source.place == self._last]
        number = max([1, *begun, *(source.round for source in sources)])
        for source in later:
            self.steps_back[StepBack(source.place, place)] += 1
            if source.round < number:
                key = source.round, source.place
                self._carries[key] = min(source.size, self._carries.get(key, source.size))
        return number


def boundary_in(computation: Computation, function: Function) -> StepBack | None:
    """The step from one round to the next. None if the function has no rounds."""
    steps = Rounds(computation, function, None).steps_back
    return max((step for step in steps if steps[step] >= LEAST_ROUNDS), key=_distance, default=None)


def end_of(place: StackFrame) -> tuple[int, int]:
    """Older dumps give only where an expression starts."""
    return max(place.end, (place.line, place.column))


def _distance(step: StepBack) -> tuple[int, ...]:
    """Lines count first, since JAX may give an expression the end of another that starts with it."""
    return step.source.line - step.target.line, *(-n for n in _order(step.target)), *_order(step.source)


def _inputs(instruction: Instruction) -> list[Instruction]:
    """A fusion's results come from inside it."""
    fusion = instruction.operands[0] if instruction.kind == "get-tuple-element" else instruction
    root = fusion.callees[0].root if fusion.kind == "fusion" else None
    if root is None:
        return instruction.operands
    return [root.operands[instruction.number] if fusion is not instruction and root.kind == "tuple" else root]


def _order(place: StackFrame) -> tuple[int, ...]:
    """Python finishes expressions in the order of their ends. Of two that end together, the inner first."""
    return *end_of(place), -place.line, -place.column

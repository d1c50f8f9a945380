"""Which value is at each place, and where each value goes: XLA's HloDataflowAnalysis in SSA form.

Nothing is computed ahead. The value at a place is found by walking back to its definition, and a
value's positions and uses by walking forward, so a question costs what lies near its answer.
Memos only ever receive finished results, so work may be cancelled or shared between threads.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hlo_lsp.analysis import phis
from hlo_lsp.analysis.calls import ASYNC, BODY, CallTree, Frame, Site, arguments, async_chain
from hlo_lsp.analysis.forwarding import ROUTES, Route, holds_nothing
from hlo_lsp.analysis.values import Place, Use, Value, indices, shape_at
from hlo_lsp.cancellation import checkpoint, paced
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

# An instruction of any other kind reads all its operands and defines all its output.
FORWARDING = frozenset({*ROUTES, "tuple", "get-tuple-element", "call", "while", "conditional"})
_UNDEFINING = FORWARDING | {"parameter"}
_FEW = 8  # Shorter lists are searched, not indexed.


class Trace(NamedTuple):
    positions: list[Place]  # The defining one first.
    uses: list[Use]


class Dataflow:
    def __init__(self, calls: CallTree) -> None:
        self.calls = calls
        self._origins: dict[Place, Value] = {}
        self._phis: dict[Value, Value] = {}
        self._choices: dict[Value, tuple[Value, ...]] = {}
        self._traces: dict[Value, Trace] = {}
        self._values: list[Value] | None = None
        self._element_users: dict[Instruction, dict[int, list[Instruction]]] = {}
        self._operand_numbers: dict[Instruction, dict[Instruction, list[int]]] = {}
        self._routes: dict[Instruction, dict[int, list[Route]]] = {}

    def values_at(self, frame: Frame, instruction: Instruction, index: Index = ()) -> Sequence[Value]:
        """Almost always one value: several only behind a tuple-select, and none where XLA has none."""
        if instruction.kind not in _UNDEFINING:
            return (Value(frame, instruction, index),)
        if holds_nothing(instruction, index):
            return ()
        found = self._candidates(Place(frame, instruction, index))
        if len(found) == 1:
            return (self._simplified(found[0]),)
        return sorted(set(map(self._simplified, found)), key=lambda value: value.order)

    def defined_by(self, frame: Frame, instruction: Instruction) -> list[Value]:
        if instruction.kind not in _UNDEFINING:
            return [Value(frame, instruction, index) for index in indices(instruction)]
        if instruction.kind == "tuple":
            return [Value(frame, instruction, ())]
        if instruction.kind in ("get-tuple-element", "call"):
            return []
        return [
            value
            for index in paced(indices(instruction))
            for value in self.values_at(frame, instruction, index)
            if value.instruction is instruction and value.frame is frame and value.path == index
        ]

    def values(self) -> list[Value]:
        """All of them, frame by frame and in text order."""
        if self._values is None:
            found = []
            for frame in paced(self.calls.frames):
                for instruction in paced(frame.computation.instructions):
                    shape = instruction.shape
                    if instruction.kind in _UNDEFINING or (shape and shape.is_tuple):
                        found += self.defined_by(frame, instruction)
                    else:
                        found.append(Value(frame, instruction, ()))
            self._values = found
        return self._values

    def positions(self, value: Value) -> list[Place]:
        """Every place that holds the value, the defining one first."""
        return self.trace(value).positions

    def uses(self, value: Value) -> list[Use]:
        """As XLA counts them, which includes calls, loops and roots that only hand the value on.

        `Needs.reads` has the instructions that really read it.
        """
        return self.trace(value).uses

    def is_live_out(self, value: Value) -> bool:
        """Whether it is part of the outermost computation's result."""
        root = self.calls.root.computation.root
        return any(place.instruction is root for place in self.positions(value))

    def inputs(self, phi: Value) -> list[Value]:
        """The values that a phi merges; for a loop the initial one first."""
        merged = dict.fromkeys(map(self._simplified, self._raw_inputs(phi)))
        return [value for value in merged if value != phi]

    def sources(self, place: Place) -> list[Place]:
        """The places whose contents arrive here in one hop. Empty where a value is made."""
        frame, instruction, index = place
        kind = instruction.kind
        if kind == "get-tuple-element":
            return [Place(frame, instruction.operands[0], (instruction.number, *index))]
        if kind == "tuple":
            chosen = instruction.operands[index[0] : index[0] + 1] if index else []
            return [Place(frame, operand, index[1:]) for operand in chosen]
        if kind == "parameter":
            return [source for site in frame.sites for source in _passed(site, instruction.number, index)]
        if kind not in FORWARDING:
            return []
        if (children := frame.children.get(instruction)) and kind not in ASYNC:
            if kind == "while":
                return [Place(frame, instruction.operands[0], index), _result(children[BODY], index)]
            return [_result(child, index) for child in children]
        if children and (inner := _in_async_result(instruction, index, children[0])) is not None:
            return [_result(children[0], inner)]
        return [
            Place(frame, instruction.operands[route.operand_number], source)
            for routes in self._routes_of(instruction).values()
            for route in routes
            if (source := route.backward(instruction, index)) is not None
        ]

    # Backward.

    def _origin(self, place: Place) -> Value:
        """The definition, or the nearest place with several sources as a phi."""
        passed = []
        while (origin := self._origins.get(place)) is None:
            sources = self.sources(place)
            if len(sources) != 1:
                origin = Value(*place, bool(sources))
                if sources:
                    self._origins[place] = origin
                break
            passed.append(place)
            place = sources[0]
            checkpoint()
        # A few marks along a long walk keep later ones short, without a memo for every place.
        for place in passed[::_FEW]:
            self._origins[place] = origin
        return origin

    def _candidates(self, place: Place) -> tuple[Value, ...]:
        """A tuple-select makes no phi: it holds all that it may choose."""
        origin = self._origin(place)
        if not _is_choice(origin):
            return (origin,)
        if origin not in self._choices:
            found: dict[Value, None] = {}
            pending, seen = [origin], set()
            while pending:
                checkpoint()
                value = pending.pop()
                if not _is_choice(value) or value in self._choices:
                    found.update(dict.fromkeys(self._choices.get(value, (value,))))
                elif value not in seen:
                    seen.add(value)
                    pending += map(self._origin, reversed(self.sources(value.place)))
            self._choices[origin] = tuple(found)
        return self._choices[origin]

    def _raw_inputs(self, phi: Value) -> list[Value]:
        return [value for source in self.sources(phi.place) for value in self._candidates(source)]

    def _simplified(self, value: Value) -> Value:
        if not value.is_phi:
            return value
        if value not in self._phis:
            self._phis.update(phis.simplify(value, self._raw_inputs, self._phis))
        return self._phis[value]

    # Forward.

    def trace(self, value: Value) -> Trace:
        known = self._traces.get(value)
        if known is None:
            known = self._traces[value] = self.follow(value)
        return known

    def follow(self, value: Value) -> Trace:
        """`trace` without the memo, for passes over all values."""
        positions, uses, at_roots = [value.place], [], []
        seen = set(positions)
        for frame, instruction, index in positions:
            checkpoint()
            onward = _returned(frame, index) if instruction is frame.computation.root else []
            for user in self._users(instruction, index):
                for number in self._numbers(user, instruction):
                    if user.kind not in FORWARDING:
                        uses.append(Use(frame, user, number, index))
                        continue
                    onward += self._targets(frame, user, number, index)
                    if _counts_as_use(user.kind, number, index):
                        uses.append(Use(frame, user, number, index))
                    elif user is frame.computation.root:
                        at_roots.append(Use(frame, user, number, index))
            for place in onward:
                if place.instruction.kind in ("tuple", "get-tuple-element"):
                    positions.append(place)
                elif place not in seen and value in self.values_at(*place):
                    seen.add(place)
                    positions.append(place)
        if at_roots:
            holders = {place[:2] for place in positions}
            uses += [use for use in at_roots if use[:2] in holders]
        return Trace(positions, uses)

    def _targets(self, frame: Frame, user: Instruction, number: int, index: Index) -> Iterator[Place]:
        """Where a part of an operand may appear next; at a phi it may turn out not to."""
        if user.kind == "tuple":
            yield Place(frame, user, (number, *index))
        elif user.kind == "get-tuple-element":
            if index and index[0] == user.number:
                yield Place(frame, user, index[1:])
        else:
            for route in self._routes_of(user).get(number, ()):
                if (target := route.forward(user, index)) is not None:
                    yield Place(frame, user, target)
            if children := frame.children.get(user):
                yield from _entered(Use(frame, user, number, index), children)

    def _routes_of(self, instruction: Instruction) -> dict[int, list[Route]]:
        """By operand number."""
        if instruction not in self._routes:
            by_operand: dict[int, list[Route]] = {}
            for route in ROUTES[instruction.kind](instruction) if instruction.kind in ROUTES else ():
                by_operand.setdefault(route.operand_number, []).append(route)
            self._routes[instruction] = by_operand
        return self._routes[instruction]

    def _users(self, instruction: Instruction, index: Index) -> list[Instruction]:
        """The users, less most of those that take another element of a wide tuple."""
        if not index or len(instruction.users) <= _FEW:
            return instruction.users
        by_element = self._element_users.get(instruction)
        if by_element is None:
            by_element, root = {-1: []}, instruction.computation.root
            for user in paced(instruction.users):
                takes_one = user.kind == "get-tuple-element" and user is not root
                by_element.setdefault(user.number if takes_one else -1, []).append(user)
            self._element_users[instruction] = by_element
        return by_element.get(index[0], []) + by_element[-1]

    def _numbers(self, user: Instruction, operand: Instruction) -> list[int]:
        if len(user.operands) <= _FEW:
            return [number for number, other in enumerate(user.operands) if other is operand]
        numbers = self._operand_numbers.get(user)
        if numbers is None:
            numbers = {}
            for number, other in enumerate(user.operands):
                numbers.setdefault(other, []).append(number)
            self._operand_numbers[user] = numbers
        return numbers.get(operand, [])


def _is_choice(value: Value) -> bool:
    return value.is_phi and value.instruction.kind == "tuple-select"


def _counts_as_use(kind: str, number: int, index: Index) -> bool:
    if kind in ("get-tuple-element", "copy"):
        return not index
    if kind == "tuple-select":
        return number == 0 or not index
    return kind not in ("tuple", "domain")


def _result(frame: Frame, index: Index) -> Place:
    assert frame.computation.root  # An empty computation gets no frame.
    return Place(frame, frame.computation.root, index)


def _passed(site: Site, number: int, index: Index) -> list[Place]:
    """What one site gives to a parameter."""
    frame, caller, slot = site
    given = [Place(frame, argument, index) for argument in arguments(caller, slot)[number : number + 1]]
    if caller.kind == "while":
        given.append(_result(frame.children[caller][BODY], index))
    return given


def _in_async_result(link: Instruction, index: Index, callee: Frame) -> Index | None:
    """Where the callee's root has this part of an async instruction's output, if it does."""
    if link.kind != "async-done" and index[:1] != (1,):
        return None
    inner = index if link.kind == "async-done" else index[1:]
    shapes = shape_at(link, index), shape_at(*_result(callee, inner)[1:])
    return inner if all(shape and not shape.is_tuple for shape in shapes) else None


def _parameters(frames: list[Frame], number: int, index: Index) -> list[Place]:
    return [Place(f, p, index) for f in frames for p in f.computation.parameters[number : number + 1]]


def _entered(use: Use, children: list[Frame]) -> list[Place]:
    """Where an operand of a control-flow instruction goes."""
    frame, caller, number, index = use
    if caller.kind == "while":
        return [Place(frame, caller, index), *_parameters(children, 0, index)]
    if caller.kind == "conditional":
        return _parameters(children[number - 1 : number], 0, index) if number else []
    if caller.kind in ("call", "async-start"):
        return _parameters(children, number, index)
    held = shape_at(caller.operands[0], (0,))
    return _parameters(children, len(held.elements) + number - 1, index) if number and held else []


def _returned(frame: Frame, index: Index) -> list[Place]:
    """Where a part of a callee's result goes."""
    places = []
    for outer, caller, slot in frame.sites:
        if caller.kind == "async-start":
            for link in async_chain(caller):
                place = Place(outer, link, index if link.kind == "async-done" else (1, *index))
                places += [place] if shape_at(link, place.path) else []
        elif caller.kind != "while":
            places.append(Place(outer, caller, index))
        elif slot == BODY:
            places += [Place(outer, caller, index), *_parameters(outer.children[caller], 0, index)]
    return places

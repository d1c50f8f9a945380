"""Single hops of dataflow: where the contents of a place come from, and where an operand's go next."""

from hlo_lsp.analysis.calls import ASYNC, BODY, CallFrame, CallSite, arguments, async_chain
from hlo_lsp.analysis.dataflow.forwarding import ROUTES, TRANSPARENT, Route
from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, make, shape_at
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

# An instruction of any other kind reads all its operands and defines all its output.
FORWARDING = frozenset({*ROUTES, *TRANSPARENT, "tuple", "get-tuple-element", "call", "while", "conditional"})
_FEW = 8  # Shorter lists are searched, not indexed.


class Hops:
    def __init__(self) -> None:
        self._element_users: dict[Instruction, dict[int, list[Instruction]]] = {}
        self._operand_numbers: dict[Instruction, dict[Instruction, list[int]]] = {}
        self._routes: dict[Instruction, dict[int, list[Route]]] = {}

    def sources(self, frame: CallFrame, instruction: Instruction, index: Index) -> list[HloPosition]:
        """None where a value is made, and several where values merge."""
        kind = instruction.kind
        if kind == "get-tuple-element":
            return [HloPosition(frame, instruction.operands[0], (instruction.number, *index))]
        if kind == "tuple":
            chosen = instruction.operands[index[0] : index[0] + 1] if index else []
            return [HloPosition(frame, operand, index[1:]) for operand in chosen]
        if kind == "parameter":
            return [source for site in frame.sites for source in _passed(site, instruction.number, index)]
        if kind in TRANSPARENT:
            return [make(HloPosition, (frame, instruction.operands[0], index))]
        if kind not in FORWARDING:
            return []
        if (children := frame.children.get(instruction)) and kind not in ASYNC:
            if kind == "while":
                return _passed(CallSite(frame, instruction, BODY), 0, index)
            return [_result(child, index) for child in children]
        if children and (inner := _in_async_result(instruction, index, children[0])) is not None:
            return [_result(children[0], inner)]
        return [
            HloPosition(frame, instruction.operands[route.operand_number], source)
            for routes in self._routes_of(instruction).values()
            for route in routes
            if (source := route.backward(instruction, index)) is not None
        ]

    def targets(self, use: HloUse) -> list[HloPosition]:
        """Where a part of an operand may appear next, if the user is no tuple or get-tuple-element."""
        frame, user, number, index = use
        if user.kind in TRANSPARENT:
            return [] if number else [make(HloPosition, (frame, user, index))]
        places = [
            HloPosition(frame, user, target)
            for route in self._routes_of(user).get(number, ())
            if (target := route.forward(user, index)) is not None
        ]
        children = frame.children.get(user)
        return places + _entered(use, children) if children else places

    def _routes_of(self, instruction: Instruction) -> dict[int, list[Route]]:
        """By operand number."""
        if instruction not in self._routes:
            by_operand: dict[int, list[Route]] = {}
            for route in ROUTES[instruction.kind](instruction) if instruction.kind in ROUTES else ():
                by_operand.setdefault(route.operand_number, []).append(route)
            self._routes[instruction] = by_operand
        return self._routes[instruction]

    def users(self, instruction: Instruction, index: Index) -> list[Instruction]:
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

    def operand_numbers(self, user: Instruction, operand: Instruction) -> list[int]:
        operands = user.operands
        if len(operands) <= _FEW:
            if operands.count(operand) == 1:
                return [operands.index(operand)]
            return [number for number, other in enumerate(operands) if other is operand]
        numbers = self._operand_numbers.get(user)
        if numbers is None:
            numbers = {}
            for number, other in enumerate(user.operands):
                numbers.setdefault(other, []).append(number)
            self._operand_numbers[user] = numbers
        return numbers.get(operand, [])


def passes_through(loop: Instruction, index: Index) -> bool:
    """Whether the body plainly hands this element back unchanged. Most of a JAX loop's state is such."""
    root = loop.callees[BODY].root
    if not index or root is None or root.kind != "tuple" or index[0] >= len(root.operands):
        return False
    element = root.operands[index[0]]
    taken = element.kind == "get-tuple-element" and element.number == index[0]
    return taken and element.operands[0].kind == "parameter"


def may_be_phi(frame: CallFrame, instruction: Instruction) -> bool:
    """Anywhere else, a place holds whatever is sent to it."""
    if instruction.kind == "parameter":
        return len(frame.sites) > 1 or (frame.site is not None and frame.site.caller.kind == "while")
    return instruction.kind in ("while", "conditional") or instruction.kind in ASYNC


def _result(frame: CallFrame, index: Index) -> HloPosition:
    assert frame.computation.root  # An empty computation gets no frame.
    return HloPosition(frame, frame.computation.root, index)


def _passed(site: CallSite, number: int, index: Index) -> list[HloPosition]:
    """What one site gives to a parameter."""
    frame, caller, slot = site
    given = [HloPosition(frame, argument, index) for argument in arguments(caller, slot)[number : number + 1]]
    if caller.kind == "while" and not passes_through(caller, index):
        given.append(_result(frame.children[caller][BODY], index))
    return given


def _in_async_result(link: Instruction, index: Index, callee: CallFrame) -> Index | None:
    """Where the callee's root has this part of an async instruction's output, if it does."""
    if link.kind != "async-done" and index[:1] != (1,):
        return None
    inner = index if link.kind == "async-done" else index[1:]
    shapes = shape_at(link, index), shape_at(*_result(callee, inner)[1:])
    return inner if all(shape and not shape.is_tuple for shape in shapes) else None


def _parameters(frames: list[CallFrame], number: int, index: Index) -> list[HloPosition]:
    return [HloPosition(f, p, index) for f in frames for p in f.computation.parameters[number : number + 1]]


def _entered(use: HloUse, children: list[CallFrame]) -> list[HloPosition]:
    """Where an operand of a control-flow instruction goes."""
    frame, caller, number, index = use
    if caller.kind == "while":
        return [HloPosition(frame, caller, index), *_parameters(children, 0, index)]
    if caller.kind == "conditional":
        return _parameters(children[number - 1 : number], 0, index) if number else []
    if caller.kind in ("call", "async-start"):
        return _parameters(children, number, index)
    held = shape_at(caller.operands[0], (0,))
    return _parameters(children, len(held.elements) + number - 1, index) if number and held else []


def returned(frame: CallFrame, index: Index) -> list[HloPosition]:
    """Where a part of a callee's result goes."""
    places = []
    for outer, caller, slot in frame.sites:
        if caller.kind == "async-start":
            for link in async_chain(caller):
                place = HloPosition(outer, link, index if link.kind == "async-done" else (1, *index))
                places += [place] if shape_at(link, place.path) else []
        elif caller.kind != "while":
            places.append(HloPosition(outer, caller, index))
        elif slot == BODY:
            places += [HloPosition(outer, caller, index), *_parameters(outer.children[caller], 0, index)]
    return places

"""How values are handed on through tuples, calls, loops, branches, barriers and async operations.

An analysis picks the kinds of edge that it follows, and takes single steps along them:

    views = Handoffs(Edge.ELEMENT, Edge.BITCAST)
    views.sources(instruction, index)  # One step back.
    views.targets(user, operand_number, index)  # One step forward.

Nothing here is remembered, so a `Handoffs` can be a constant.
"""

from collections.abc import Sequence
from enum import Enum

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir import routes
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.routes import shape_at
from hlo_lsp.syntax.shape import Index

# In a while's `callees`.
BODY = 0
CONDITION = 1


class Edge(Enum):
    """A way of handing a value on, and the opcodes that do it."""

    TUPLE = "tuple"
    ELEMENT = "get-tuple-element"
    BARRIER = "opt-barrier"
    MARKER = "add-dependency domain"  # The output is the first operand.
    SHARDING = "custom-call"  # Only those that annotate their operand.
    COPY = "copy"  # The output has the same contents, in another buffer.
    SHALLOW_COPY = "copy tuple-select"  # The output is a new tuple of the same buffers.
    BITCAST = "bitcast"
    CALL = "call"
    FUSION = "fusion"
    LOOP = "while"
    BRANCH = "conditional"
    ASYNC = "async-start async-update async-done"
    TRANSFER = """all-gather-start all-gather-done all-reduce-done collective-permute-start
        collective-permute-done copy-start copy-done send recv-done"""


# Looking up a member of an enum is slow, and so is hashing one.
_TUPLE, _ELEMENT, _LOOP, _BRANCH, _ASYNC = Edge.TUPLE, Edge.ELEMENT, Edge.LOOP, Edge.BRANCH, Edge.ASYNC
_UNCHANGED = (Edge.BARRIER, Edge.MARKER, Edge.SHARDING, Edge.COPY)
_CALLS = (Edge.CALL, Edge.FUSION, Edge.BRANCH)
_make = tuple.__new__  # Twice as quick as calling `Handoff`, for the commonest steps.
_PASSING = opcodes_with(Trait.PASSES_OPERANDS)
_ANNOTATIONS = frozenset(
    {"Sharding", "xla.sdy.FuncResultSharding"}
    | {prefix + name for prefix in ("", "xla.sdy.") for name in ("LocalToGlobalShape", "GlobalToLocalShape")}
)


class Handoff(NamedTuple):
    """The other end of an edge: a part of an instruction's output."""

    instruction: Instruction
    path: Index
    slot: int | None = None  # Which callee it is in. None means the caller's own computation.


class Handoffs:
    """Single steps along some kinds of edge.

    A step enters only the `callees` that it is given, since an async-done need not name its own.
    Instructions with errors hand nothing on, unless `unchecked` is set, as it is for the verifier.
    """

    def __init__(self, *edges: Edge, unchecked: bool = False) -> None:
        self._edges = {opcode: edge for edge in edges for opcode in edge.value.split()}
        self._unchecked = unchecked
        self.opcodes = frozenset(self._edges)

    def edge(self, instruction: Instruction) -> Edge | None:
        """How the instruction hands values on, if that is one of the chosen ways."""
        opcode = instruction.opcode if self._unchecked else instruction.kind
        if opcode == "custom-call" and string(instruction, "custom_call_target") not in _ANNOTATIONS:
            return None
        return self._edges.get(opcode)

    def sources(
        self, instruction: Instruction, index: Index, callees: Sequence[Computation] = ()
    ) -> list[Handoff]:
        """Where a part of the output comes from: nowhere if it is made here, several places at a merge."""
        edge, operands = self.edge(instruction), instruction.operands
        if edge is None:
            return []
        if edge is _ELEMENT:
            return _nth(operands, 0, (instruction.number, *index))
        if edge is _TUPLE:
            return _nth(operands, index[0], index[1:]) if index else []
        if edge in _UNCHANGED:
            return _nth(operands, 0, index)
        if edge is _LOOP:
            return self.passed(instruction, BODY, 0, index) if callees or self._unchecked else []
        if edge in _CALLS:
            return [Handoff(each.root, index, slot) for slot, each in enumerate(callees) if each.root]
        if callees and (result := _async_result(instruction, index, callees[0])):
            return [result]
        return [_make(Handoff, (*source, None)) for source in routes.backward(instruction, index)]

    def passed(self, caller: Instruction, slot: int, number: int, index: Index) -> list[Handoff]:
        """Where a part of a callee's parameter comes from. For a loop, the initial value is first."""
        edge = self.edge(caller)
        given = _nth(arguments(caller, slot), number, index) if edge is not None else []
        root = caller.callees[BODY].root if edge is _LOOP and caller.callees else None
        if root and not passes_through(caller, index):
            given.append(Handoff(root, index, BODY))
        return given

    def targets(
        self, user: Instruction, number: int, index: Index, callees: Sequence[Computation] = ()
    ) -> list[Handoff]:
        """Where a part of an operand goes next."""
        edge = self.edge(user)
        if edge is None:
            return []
        if edge is _ELEMENT:
            return [_make(Handoff, (user, index[1:], None))] if index[:1] == (user.number,) else []
        if edge is _TUPLE:
            return [_make(Handoff, (user, (number, *index), None))]
        if edge in _UNCHANGED:
            return [] if number else [Handoff(user, index)]
        if edge is _LOOP:  # A loop that never runs returns its initial value.
            return [Handoff(user, index), *_parameters(callees, 0, index)] if callees else []
        if edge in _CALLS:
            parameter = parameter_for(user, number) if callees else None
            slot = number - 1 if edge is _BRANCH else 0
            return [_make(Handoff, (parameter, index, slot))] if parameter else []
        held = [_make(Handoff, (user, target, None)) for target in routes.forward(user, number, index)]
        if callees and (number or user.kind == "async-start"):
            held += _parameters(callees, number + routes.state_offset(user), index)
        return held

    def returned(self, caller: Instruction, slot: int, index: Index) -> list[Handoff]:
        """Where a part of a callee's result goes. That of a loop's body also starts the next iteration."""
        edge = self.edge(caller)
        if edge is _ASYNC:
            found = []
            for link in async_chain(caller):
                path = index if link.kind == "async-done" else (1, *index)
                if shape_at(link, path):
                    found.append(_make(Handoff, (link, path, None)))
            return found
        if edge is _LOOP:
            return self.targets(caller, 0, index, caller.callees) if slot == BODY else []
        return [] if edge is None else [_make(Handoff, (caller, index, None))]

    def behind(self, instruction: Instruction, index: Index = ()) -> tuple[Instruction, Index]:
        """Steps back within the computation, for as long as there is exactly one source."""
        while (kind := instruction.kind) in self.opcodes:
            if kind == "get-tuple-element":  # The first two cases only make `sources` quicker.
                instruction, index = instruction.operands[0], (instruction.number, *index)
            elif kind == "tuple" and index and 0 <= index[0] < len(instruction.operands):
                instruction, index = instruction.operands[index[0]], index[1:]
            elif len(sources := self.sources(instruction, index)) == 1:
                instruction, index, _ = sources[0]
            else:
                break
        return instruction, index


TUPLES = Handoffs(Edge.TUPLE, Edge.ELEMENT)
# What XLA's dataflow follows: the buffer is the same at both ends.
SAME_BUFFER = Handoffs(*(edge for edge in Edge if edge not in (Edge.SHARDING, Edge.COPY, Edge.FUSION)))
# An instruction of any other kind reads all its operands and defines all its output.
FORWARDING = SAME_BUFFER.opcodes
_TO_NEXT_LINK = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER, Edge.COPY)


def arguments(caller: Instruction, slot: int) -> list[Instruction]:
    """What is passed to the parameters of one callee. A reduce or the like passes no whole operand."""
    opcode, operands = caller.opcode, caller.operands
    if opcode == "conditional":
        return operands[slot + 1 : slot + 2]
    if opcode == "async-start" and len(operands) < len(caller.callees[slot].parameters):
        return operands + [late for link in async_chain(caller)[1:] for late in link.operands[1:]]
    return operands if opcode in _PASSING else []


def arguments_for(parameter: Instruction, caller: Instruction) -> list[Instruction]:
    """What one caller passes to a parameter: one operand for each time that it names the callee."""
    found, number = [], parameter.number
    if caller.kind in ("call", "fusion"):  # This case only makes it quicker.
        return caller.operands[number : number + 1]
    for slot, callee in enumerate(caller.callees):
        if callee is parameter.computation and number >= 0:
            found += arguments(caller, slot)[number : number + 1]
    return found


def parameter_for(caller: Instruction, number: int) -> Instruction | None:
    """The parameter that gets an operand of a call, fusion or conditional.

    A conditional's selector has none, and XLA lets a fusion have more operands than parameters.
    """
    if caller.kind == "conditional":
        return caller.callees[number - 1].parameters[0] if number else None
    parameters = caller.callees[0].parameters
    return parameters[number] if number < len(parameters) else None


def passes_through(loop: Instruction, index: Index) -> bool:
    """Whether the body hands this element back by tuples alone, as with most of a JAX loop's state."""
    root = loop.callees[BODY].root
    if root is None:
        return False
    source, inner = TUPLES.behind(root, index)
    return source.kind == "parameter" and inner == index


def async_chain(start: Instruction) -> list[Instruction]:
    """An async-start, its updates, and its done if that is in the same computation."""
    chain = [start]
    while chain[-1].kind != "async-done" and (link := _next_link(chain[-1])):
        chain.append(link)
    return chain


def _next_link(link: Instruction) -> Instruction | None:
    if link.users and link.users[0].kind == "async-done":  # This case only makes it quicker.
        return link.users[0]
    holders, seen = [Handoff(link, ())], {link}
    for holder, index, _ in holders:
        checkpoint()
        for user in holder.users:
            if user.kind in ("async-update", "async-done") and user.operands[0] is holder and not index:
                return user
            number = user.operands.index(holder)
            if user not in seen and (targets := _TO_NEXT_LINK.targets(user, number, index)):
                seen.add(user)
                holders += targets
    return None


def _async_result(link: Instruction, index: Index, callee: Computation) -> Handoff | None:
    """Where the callee's root has this part of an async instruction's output, if it does."""
    if not callee.root or (link.kind != "async-done" and index[:1] != (1,)):
        return None
    inner = index if link.kind == "async-done" else index[1:]
    held, made = shape_at(link, index), shape_at(callee.root, inner)
    are_leaves = held and made and not (held.is_tuple or made.is_tuple)
    return _make(Handoff, (callee.root, inner, 0)) if are_leaves else None


def _nth(operands: list[Instruction], number: int, index: Index) -> list[Handoff]:
    return [_make(Handoff, (operands[number], index, None))] if 0 <= number < len(operands) else []


def _parameters(callees: Sequence[Computation], number: int, index: Index) -> list[Handoff]:
    return [
        _make(Handoff, (parameter, index, slot))
        for slot, callee in enumerate(callees)
        for parameter in callee.parameters[number : number + 1]
    ]

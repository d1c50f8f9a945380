"""Resolves the names in a computation. As in XLA, a name must be defined above its uses."""

from bisect import insort
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from hlo_lsp.ir.nodes import UNKNOWN, Computation, ImplicitComputation, ImplicitInstruction, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.ir.positions import in_runs
from hlo_lsp.syntax.lexis import plain_number
from hlo_lsp.syntax.parts import InstructionParts
from hlo_lsp.syntax.shape import Shape

Node = TypeVar("Node", Instruction, Computation)

_ASYNC = opcodes_with(Family.ASYNC)
# XLA has no shorthand for a send or a recv, which has a done of its own but no start.
_WRAPPABLE = frozenset(n for n in OPCODES if f"{n}-done" not in OPCODES or f"{n}-start" in OPCODES) - _ASYNC
# Each of these is an opcode, such as `all-gather-start`, and also the spelling of an async shorthand.
AMBIGUOUS = (
    frozenset(f"{n}-{step}" for n in OPCODES if f"{n}-start" in OPCODES for step in ("start", "done"))
    - _ASYNC
)
_PLAIN_OPCODES = frozenset(OPCODES) - _ASYNC - AMBIGUOUS
_NO_NAMES: tuple[str, ...] = ()  # Given a plain `()`, mypyc would take the field to stay empty.
_NUMBERED = opcodes_with(Trait.NAMES_A_VALUE)
_MOST_MISSING = 100  # Names remembered for one instruction.

_number_of = attrgetter("number")
position_of = attrgetter("position")


def text_order(instruction: Instruction) -> tuple[int, int, int]:
    return instruction.line, instruction.column, instruction.position


def link_computation(computation: Computation) -> list[Instruction]:
    """Link every instruction afresh, and return those with a syntax or name error."""
    names: dict[str, Instruction] = {}
    computation.names = names
    instructions = computation.instructions
    troubled, parameters, roots = [], [], []
    for run, members in in_runs(instructions, 0, len(instructions)):
        for rank, instruction in enumerate(members):
            instruction.computation = computation
            instruction.run = run
            instruction.rank = rank
            instruction.kind = UNKNOWN
            instruction.shape = instruction.declared
            opcode = instruction.opcode
            instruction.number = _number(instruction) if opcode in _NUMBERED else -1
            instruction.wrapped = ""
            instruction.users = []
            instruction.callees = ()
            instruction.missing = _NO_NAMES
            instruction.control_predecessors = instruction.control_successors = ()
            # Most have one or two operands. Sharing their names saves a string for each.
            named = instruction.operand_names
            if len(named) == 1 and (first := names.get(named[0])):
                instruction.operands = [first]
                instruction.operand_names = (first.name,)
                first.users.append(instruction)
            elif len(named) == 2 and (first := names.get(named[0])) and (second := names.get(named[1])):
                instruction.operands = [first, second]
                instruction.operand_names = (first.name, second.name)
                first.users.append(instruction)
                if second is not first:
                    second.users.append(instruction)
            else:
                instruction.operands = _link_operands(instruction, names) if named else []
            if opcode == "parameter":
                parameters.append(instruction)
            if instruction.attributes.refers or opcode not in _PLAIN_OPCODES:
                _link_rest(instruction)
            if instruction.is_root:
                roots.append(instruction)
            holder = names.setdefault(instruction.name, instruction)
            if holder is not instruction or instruction.missing or instruction.errors:
                troubled.append(instruction)
    if len(parameters) > 1:
        parameters.sort(key=_number_of)
    computation.parameters = parameters
    computation.roots = roots
    computation.root = (roots or instructions)[-1] if instructions else None
    return troubled


def _number(instruction: Instruction) -> int:
    if instruction.opcode == "get-tuple-element":
        return plain_number(instruction.attributes.get("index", ""))
    return plain_number(instruction.literal) if instruction.opcode == "parameter" else -1


def _link_operands(instruction: Instruction, names: dict[str, Instruction]) -> list[Instruction]:
    operands = []
    for name in instruction.operand_names:
        if operand := names.get(name):
            operands.append(operand)
            users = operand.users
            if not users or users[-1] is not instruction:
                users.append(instruction)
        elif len(instruction.missing) < _MOST_MISSING:
            instruction.missing += (name,)
    return operands


def is_troubled(instruction: Instruction) -> bool:
    duplicate = instruction.computation.names[instruction.name] is not instruction
    return bool(duplicate or instruction.missing or instruction.errors)


def link(instruction: Instruction) -> None:
    """Link one instruction, new or unlinked, whose computation is otherwise linked."""
    instruction.kind = UNKNOWN
    instruction.shape = instruction.declared
    instruction.number = _number(instruction)
    instruction.wrapped = ""
    instruction.callees = instruction.missing = instruction.control_predecessors = ()
    instruction.operands = _instructions_above(instruction, instruction.operand_names)
    for operand in dict.fromkeys(instruction.operands):
        insort(operand.users, instruction, key=position_of)
    _link_rest(instruction)


def unlink(instruction: Instruction) -> None:
    """Undoes `link`."""
    for operand in dict.fromkeys(instruction.operands):
        operand.users.remove(instruction)
    for predecessor in instruction.control_predecessors:
        predecessor.control_successors = [s for s in predecessor.control_successors if s is not instruction]
    drop_calls([instruction])


def drop_calls(instructions: list[Instruction]) -> dict[Computation, None]:
    """Take these off their callees' lists of callers, and return the callees."""
    gone = {instruction for instruction in instructions if instruction.callees}
    callees = dict.fromkeys(callee for i in instructions if i.callees for callee in called(i))
    for callee in callees:
        if len(instructions) == 1 and not instructions[0].wrapped:
            callee.callers.remove(instructions[0])
        else:
            callee.callers = [caller for caller in callee.callers if written(caller) not in gone]
    return callees


def called(instruction: Instruction) -> Sequence[Computation]:
    """The computations that its text names, also through async shorthand."""
    callees = instruction.callees
    return callees[0].instructions[-1].callees if callees and callees[0].implicit else callees


def written(instruction: Instruction) -> Instruction:
    """The instruction in the text that stands for this one."""
    return instruction.host if isinstance(instruction, ImplicitInstruction) else instruction


def _instructions_above(instruction: Instruction, names: Sequence[str]) -> list[Instruction]:
    return _resolved(instruction, names, instruction.computation.names, instruction.position)


def _resolved(user: Instruction, names: Sequence[str], scope: dict[str, Node], limit: int) -> list[Node]:
    """Those that `scope` defines before position `limit`. The others are noted as missing."""
    found = []
    for name in names:
        other = scope.get(name)
        if other is not None and other.position < limit:
            found.append(other)
        elif len(user.missing) < _MOST_MISSING:
            user.missing += (name,)
    return found


def _link_rest(instruction: Instruction) -> None:
    attributes = instruction.attributes
    if instruction.opcode not in _PLAIN_OPCODES:
        _expand_shorthand(instruction)
    if attributes.predecessors:
        instruction.control_predecessors = list(
            dict.fromkeys(_instructions_above(instruction, attributes.predecessors))
        )
        for predecessor in instruction.control_predecessors:
            successors = predecessor.control_successors
            predecessor.control_successors = successors = successors if isinstance(successors, list) else []
            insort(successors, instruction, key=position_of)
    if instruction.wrapped and instruction.opcode == "async-start":
        _set_callees(instruction, [_wrapped_computation(instruction)])
    elif attributes.callees:
        caller = instruction.computation
        _set_callees(
            instruction, _resolved(instruction, attributes.callees, caller.module.names, caller.position)
        )


def _set_callees(instruction: Instruction, callees: list[Computation]) -> None:
    instruction.callees = callees
    for callee in dict.fromkeys(callees) if len(callees) > 1 else callees:
        callers = callee.callers
        if callers and callers[-1].line >= instruction.line:
            insort(callers, instruction, key=text_order)
        else:
            callers.append(instruction)


def _expand_shorthand(instruction: Instruction) -> None:
    """`fusion-start` is an `async-start` that wraps a fusion."""
    spelling = instruction.written_opcode if instruction.opcode in _ASYNC else instruction.opcode
    wrapped, _, step = spelling.rpartition("-")
    holder = instruction.operands[0] if step == "done" and instruction.operands else instruction
    if spelling in AMBIGUOUS and not _is_async_state(holder.declared, wrapped):
        instruction.opcode = spelling
    elif f"async-{step}" in _ASYNC and wrapped in _WRAPPABLE:
        instruction.opcode, instruction.wrapped = f"async-{step}", wrapped


def _is_async_state(state: Shape | None, wrapped: str) -> bool:
    """An async state holds even one operand in a tuple, as `((f32[4]), f32[8])`. The opcode's own does not.

    With several operands, only an all-reduce's two states differ. The others' mean the same either way.
    """
    if not state or len(state.elements) < 2 or not state.elements[0].is_tuple:
        return False
    return wrapped == "all-reduce" or not state.elements[1].is_tuple


def _wrapped_computation(start: Instruction) -> Computation:
    computation = ImplicitComputation(start)
    declared, parts = start.declared, start.parts
    for number in range(len(start.operand_names)):
        shape = declared and declared.at((0, number))
        computation.instructions.append(
            implicit_parameter(start, f"{start.name}@{number}", number, shape, parts)
        )
    root = ImplicitInstruction(
        start, parts, f"{start.name}@{start.wrapped}", start.wrapped, declared and declared.at((1,))
    )
    root.operand_names = [parameter.name for parameter in computation.instructions]
    root.attributes, root.metadata = start.attributes, start.metadata
    computation.instructions.append(root)
    link_computation(computation)
    # Control predecessors are the start's, callees the root's.
    start.missing += tuple(name for name in root.missing if name in start.attributes.callees)
    root.missing = ()
    return computation


def implicit_parameter(
    host: Instruction, name: str, number: int, shape: Shape | None, parts: InstructionParts | None = None
) -> Instruction:
    parameter = ImplicitInstruction(host, parts or host.parts, name, "parameter", shape)
    parameter.literal = str(number)
    return parameter

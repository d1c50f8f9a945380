"""Operations in two halves: each start has one user, its done, and each done reads a start."""

from collections.abc import Callable
from functools import partial

from hlo_lsp.ir.attributes import flag, integer, string
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.diagnostic import Diagnostic, Related, Replacement, Span
from hlo_lsp.syntax.shape import Shape, tuple_of
from hlo_lsp.verify.compatibility import difference
from hlo_lsp.verify.instruction import verdict
from hlo_lsp.verify.rules.asynchronous import is_prefix, is_state
from hlo_lsp.verify.rules.operation import Invalid, Operation, Proposal, callee_name, defined, quoted

_ASYNC_EARLIER = ("async-start", "async-update")
_ASYNC_LATER = ("async-done", "async-update")


def _structure(span: Span, message: str, *related: Related) -> list[Diagnostic]:
    return [Diagnostic("invalid-structure", span, message, related)]


def _written_opcode(instruction: Instruction) -> str:
    return (
        instruction.opcode.replace("async", instruction.wrapped)
        if instruction.wrapped
        else instruction.opcode
    )


def _is_understood(instruction: Instruction) -> bool:
    """If not, it has an error already, and may be the half that is missing."""
    return instruction.opcode in OPCODES and not instruction.errors


def _readers(start: Instruction) -> list[Instruction]:
    return [user for user in start.users if string(user, "custom_call_target") != "control_dep"]


def _check_user(opcodes: tuple[str, ...], start: Instruction) -> list[Diagnostic]:
    readers = _readers(start)
    if not all(map(_is_understood, readers)):
        return []
    done = opcodes[0].replace("async", start.wrapped or "async")
    if not readers:
        return _structure(start.parts.name, f"{quoted(start)} is never finished: add a {done} that reads it")
    stray = next((reader for reader in readers if reader.opcode not in opcodes), readers[-1])
    if stray.opcode in opcodes and len(readers) == 1:
        return []
    message = f"{quoted(start)} may be read only by one {done}, but {quoted(stray)} reads it"
    return _structure(
        start.parts.name, message, Related(stray.parts.opcode, f"{quoted(stray)} reads it here")
    )


def _check_operand(opcodes: tuple[str, ...], done: Instruction) -> list[Diagnostic]:
    start = done.operands[0]
    if start.opcode in opcodes or not _is_understood(start):
        return []
    wanted = opcodes[0].replace("async", done.wrapped or "async")
    message = (
        f"{_written_opcode(done)} must read a {wanted}, but {quoted(start)} is a {_written_opcode(start)}"
    )
    return _structure(done.parts.operands[0].name, message, Related(start.parts.opcode, "defined here"))


def _check_transfer(start: Instruction) -> list[Diagnostic]:
    home = start.computation
    if start is home.root and any(caller.opcode == "async-start" for caller in home.callers):
        return []
    return _check_user((f"{start.opcode}-done", "tuple"), start)


def _check_transfer_done(done: Instruction) -> list[Diagnostic]:
    start, opcode = done.operands[0], done.opcode.removesuffix("-done")
    if start.opcode != opcode:
        return _check_operand((opcode, "get-tuple-element"), done)
    channels = [
        integer(each, "channel_id") if "channel_id" in each.attributes else None for each in (start, done)
    ]
    if channels[0] != channels[1]:
        return _disagreement(start, done, "channel_id")
    if channels[0] is not None and flag(start, "is_host_transfer") != flag(done, "is_host_transfer"):
        return _disagreement(start, done, "is_host_transfer")
    return []


def _disagreement(start: Instruction, later: Instruction, name: str) -> list[Diagnostic]:
    span, value = later.attribute_span(name), start.attributes.get(name)
    message = f"`{name}` must be as on {quoted(start)}, which has {f'{name}={value}' if value else 'none'}"
    fixes = (Replacement(f"Change to `{value}`", span, value),) if value and name in later.attributes else ()
    related = (Related(start.attribute_span(name), "started here"),)
    return [Diagnostic("invalid-attribute", span, message, related, fixes)]


def _check_async_start(start: Instruction) -> list[Diagnostic]:
    return _check_async_user(start) or (_check_wrapped(start) if start.wrapped else [])


def _check_async_user(earlier: Instruction) -> list[Diagnostic]:
    for user in earlier.users:
        if user.opcode in OPCODES and (user.opcode not in _ASYNC_LATER or earlier in user.operands[1:]):
            message = f"{quoted(earlier)} may only be the first operand of an async update or done"
            return _structure(earlier.parts.name, message, Related(user.parts.opcode, "read here"))
    return _check_user(_ASYNC_LATER, earlier)


def _check_wrapped(start: Instruction) -> list[Diagnostic]:
    """Checks the operation inside `opcode-start`, with the shapes that its chain ends up binding."""
    assert start.shape
    root = start.callees[0].root
    operands, result = start.shape.elements[:2]
    link = start
    while link.opcode != "async-done" and link.users and link.users[0].opcode in _ASYNC_LATER:
        link = link.users[0]
        if not link.shape or not (link.opcode == "async-done" or is_state(link.shape)):
            return []
        later = link.shape.elements[:2] if link.opcode == "async-update" else (operands, link.shape)
        if not (is_prefix(operands, later[0]) and is_prefix(result, later[1])):
            break
        operands, result = later
    op = Operation(start)
    op.opcode, op.shapes, op.declared = start.wrapped, list(operands.elements), result
    op.callees = root.callees if root else ()
    try:
        return verdict(op)[1]
    except Invalid as error:
        return [error.diagnostic]


def _start_of(later: Instruction) -> Instruction | None:
    link = later.operands[0]
    while link.opcode == "async-update" and link.operands:
        link = link.operands[0]
    return link if link.opcode == "async-start" else None


def _check_async_later(later: Instruction) -> list[Diagnostic]:
    found = _check_operand(_ASYNC_EARLIER, later)
    if not found and later.opcode == "async-update":
        found = _check_async_user(later)
    # Only the done, and updates that name the operation again, need to walk back to the start.
    if found or not (later.opcode == "async-done" or later.wrapped or later.attributes):
        return found
    start = _start_of(later)
    if not start or not start.callees or not (root := start.callees[0].root):
        return []
    if later.wrapped and later.wrapped != root.opcode:
        message = f"{_written_opcode(later)} does not go with {quoted(start)}, which starts a {root.opcode}"
        return _structure(later.parts.opcode, message, Related(start.parts.opcode, "started here"))
    if later.callees and later.callees[0] is not start.callees[0] and not later.wrapped:
        return _disagreement(start, later, "calls")
    thread = string(start, "async_execution_thread", "main")
    if string(later, "async_execution_thread", thread) != thread:
        return _disagreement(start, later, "async_execution_thread")
    return _check_bound(start, later) if later.opcode == "async-done" and not start.wrapped else []


def _check_bound(start: Instruction, done: Instruction) -> list[Diagnostic]:
    """By its done, an async operation has all its computation's operands and its result."""
    callee, state = start.callees[0], done.operands[0].shape
    parameters: list[Shape] = [parameter.shape for parameter in callee.parameters if parameter.shape]
    root = callee.root
    if not (state and done.shape and root and root.shape) or len(parameters) != len(callee.parameters):
        return []
    if found := difference(state.elements[0], tuple_of(parameters)):
        bound, wanted = found.texts
        message = (
            f"the operands bound so far are {bound}{found.where}, but {callee_name(callee)} takes {wanted}"
        )
        related = (Related(callee.name_span, "defined here"),)
        return [Diagnostic("shape-mismatch", done.parts.operands[0].name, message, related)]
    if found := difference(done.shape, root.shape):
        written, wanted = found.texts
        message = (
            f"{quoted(done)} is declared {written}{found.where}, but {callee_name(callee)} returns {wanted}"
        )
        span, proposal = defined(done, found.at).span, Proposal(done, root.shape)
        return [Diagnostic("shape-mismatch", span, message, (defined(root, found.at),), subject=proposal)]
    return []


_HALVED = ("all-gather", "all-reduce", "collective-permute", "copy")
CHECKS: dict[str, Callable[[Instruction], list[Diagnostic]]] = {
    **{f"{name}-start": partial(_check_user, (f"{name}-done",)) for name in _HALVED},
    **{f"{name}-done": partial(_check_operand, (f"{name}-start",)) for name in _HALVED},
    "send": _check_transfer,
    "recv": _check_transfer,
    "send-done": _check_transfer_done,
    "recv-done": _check_transfer_done,
    "async-start": _check_async_start,
    "async-update": _check_async_later,
    "async-done": _check_async_later,
}

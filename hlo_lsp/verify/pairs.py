"""Operations in two halves, such as send and send-done: each half must find the other."""

from collections.abc import Callable

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement
from hlo_lsp.ir.attributes import flag, integer, string
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.verify.async_trace import is_carrier, producer_of
from hlo_lsp.verify.findings import bad_structure, finding, quoted
from hlo_lsp.verify.reach import Reach, reaches

_MESSAGES = opcodes_with(Trait.MESSAGE)
STARTS = opcodes_with(Trait.START)
DONES = opcodes_with(Trait.DONE)
COLLECTIVE_DONES = DONES & opcodes_with(Family.COLLECTIVE)
_PLAIN_STARTS = STARTS - opcodes_with(Family.ASYNC)
_PLAIN_DONES = COLLECTIVE_DONES | {"copy-done"}
_TRANSFER_DONES = DONES & opcodes_with(Family.TRANSFER)
_NEARBY = 200  # A file may have thousands of unfinished starts, so the search for a done is bounded.


def is_understood(instruction: Instruction) -> bool:
    """False for a broken instruction, which has its own error and may be the missing half."""
    return instruction.opcode in OPCODES and not instruction.errors


def half(instruction: Instruction, opcode: str) -> str:
    """`opcode` as it is written in this instruction's style: `fusion-done` for `async-done`."""
    return opcode.replace("async", instruction.wrapped or "async")


def unfinished(start: Instruction, done: str) -> list[Diagnostic]:
    """Not reported while a statement that may be its done is broken."""
    later = start.computation.instructions[start.position + 1 : start.position + _NEARBY]
    if any(each.opcode == done and (each.errors or each.missing) for each in later):
        return []
    return bad_structure(
        start.parts.name, f"{quoted(start)} is never finished: no {half(start, done)} reads it"
    )


def not_started(done: Instruction, start: str) -> list[Diagnostic]:
    operand = done.operands[0]
    if not is_understood(operand):
        return []
    wanted = f"'{half(done, done.opcode)}' needs the result of {half(done, start)}"
    message = f"{wanted}, but {quoted(operand)} is that of {half(operand, operand.opcode)}"
    return bad_structure(done.parts.operands[0].name, message, Related(operand.parts.opcode, "defined here"))


def disagreement(start: Instruction, later: Instruction, name: str) -> list[Diagnostic]:
    span, value = later.attribute_span(name), start.attributes.get(name)
    message = f"'{name}' must be as on {quoted(start)}, which has {f'{name}={value}' if value else 'none'}"
    fixes = (Replacement(f"Change to '{value}'", span, value),) if value and name in later.attributes else ()
    related = (Related(start.attribute_span(name), "started here"),)
    return [finding("invalid-attribute", span, message, related, fixes)]


@reaches(Reach.USERS, _PLAIN_STARTS)
def _check_user(start: Instruction) -> list[Diagnostic]:
    done, readers = start.opcode.removesuffix("-start") + "-done", start.users
    if len(readers) == 1 and readers[0].opcode == done:
        return []
    callers = start.computation.callers if start is start.computation.root else ()
    if start.opcode in _MESSAGES and any(caller.opcode == "async-start" for caller in callers):
        return []
    readers = [user for user in readers if string(user, "custom_call_target") != "control_dep"]
    if not readers:
        return unfinished(start, done)
    strays = [reader for reader in readers if reader.opcode != done]
    if not all(map(is_understood, strays)) or (len(readers) == 1 and all(map(is_carrier, strays))):
        return []
    stray = (strays or readers)[-1]
    message = f"{quoted(start)} may be read only once, by {done}, but {quoted(stray)} reads it"
    return bad_structure(
        start.parts.name, message, Related(stray.parts.opcode, f"{quoted(stray)} reads it here")
    )


@reaches(Reach.OPERANDS, _PLAIN_DONES)
def _check_done(done: Instruction) -> list[Diagnostic]:
    """A collective's state may come through tuples and loops, but a copy's may not."""
    wanted, operand = done.opcode.replace("-done", "-start"), done.operands[0]
    start = producer_of(operand) if done.opcode in COLLECTIVE_DONES else operand
    return [] if start and start.opcode == wanted else not_started(done, wanted)


@reaches(Reach.OPERANDS, _TRANSFER_DONES)
def _check_transfer_done(done: Instruction) -> list[Diagnostic]:
    start, wanted = done.operands[0], done.opcode.removesuffix("-done")
    if start.opcode != wanted:
        return [] if start.opcode == "get-tuple-element" else not_started(done, wanted)
    channels = [integer(i, "channel_id") if "channel_id" in i.attributes else None for i in (start, done)]
    if channels[0] != channels[1]:
        return disagreement(start, done, "channel_id")
    if channels[0] is not None and flag(start, "is_host_transfer") != flag(done, "is_host_transfer"):
        return disagreement(start, done, "is_host_transfer")
    return []


CHECKS: dict[str, Callable[[Instruction], list[Diagnostic]]] = {
    **dict.fromkeys(_PLAIN_STARTS, _check_user),
    **dict.fromkeys(_PLAIN_DONES, _check_done),
    **dict.fromkeys(_TRANSFER_DONES, _check_transfer_done),
}

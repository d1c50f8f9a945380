"""A chain of `async-start`, any `async-update`s and one `async-done`, and the operation that it wraps."""

from collections.abc import Sequence

from hlo_lsp.base.diagnostic import Diagnostic, Related
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.syntax.shape import tuple_of
from hlo_lsp.verify.async_trace import is_carrier, producer_of, reaches_loop
from hlo_lsp.verify.compatibility import difference
from hlo_lsp.verify.findings import Invalid, Proposal, bad_structure, callee_name, defined, finding, quoted
from hlo_lsp.verify.instruction import verdict
from hlo_lsp.verify.pairs import disagreement, half, is_understood, not_started, unfinished
from hlo_lsp.verify.reach import Reach, reaches
from hlo_lsp.verify.rules.asynchronous import check_state_aliases, is_prefix, is_state
from hlo_lsp.verify.rules.operation import Operation

EARLIER = opcodes_with(Family.ASYNC) & opcodes_with(Trait.START)
LATER = opcodes_with(Family.ASYNC) & opcodes_with(Trait.DONE)
_ALSO_READ_STATE = opcodes_with(Trait.READS_ASYNC_STATE)


@reaches(Reach.USERS, EARLIER)
@reaches(Reach.OPERANDS, LATER)
@reaches(Reach.CALLEES, ["async-start"])
def check_link(link: Instruction, distant: Sequence[Instruction] = ()) -> list[Diagnostic]:
    """`distant` are the updates and dones that read its state through tuples, loops and the like."""
    found = _check_previous(link) if link.opcode in LATER else []
    if not found and link.opcode in EARLIER:
        found = _check_next(link, distant)
    if not found and link.opcode == "async-start" and link.wrapped:
        found = _check_wrapped(link)
    return found


def _check_next(link: Instruction, distant: Sequence[Instruction]) -> list[Diagnostic]:
    if not all(map(is_understood, link.users)):
        return []
    following = [user for user in link.users if user.opcode in LATER and user.operands[0] is link]
    for user in link.users:
        if user.opcode == "async-done" or (user.opcode == "async-update" and link not in user.operands[1:]):
            continue
        if not is_carrier(user) and user.opcode not in _ALSO_READ_STATE:
            message = f"{quoted(link)} is not finished yet, so {user.opcode} cannot read it; read its done"
            return bad_structure(link.parts.name, message, Related(user.parts.opcode, "read here"))
    following += distant
    if len(following) > 1:
        message = f"{quoted(link)} is continued twice, by {quoted(following[0])} and {quoted(following[1])}"
        return bad_structure(
            link.parts.name, message, *(Related(i.parts.name, "continues it") for i in following[:2])
        )
    return [] if following or reaches_loop(link) else unfinished(link, "async-done")


def _check_previous(link: Instruction) -> list[Diagnostic]:
    start = producer_of(link.operands[0])
    if not start or start.opcode not in EARLIER:
        return not_started(link, "async-start")
    # Only the done goes back all the way, which keeps a long chain linear.
    seen = set()
    while link.opcode == "async-done" and start and start.kind == "async-update" and start not in seen:
        seen.add(start)
        start = producer_of(start.operands[0])
    if not start or start.kind != "async-start" or not (root := start.callees[0].root):
        return []
    if link.wrapped and link.wrapped != root.opcode:
        message = f"'{half(link, link.opcode)}' does not go with {quoted(start)}, which starts {root.opcode}"
        return bad_structure(link.parts.opcode, message, Related(start.parts.opcode, "started here"))
    if "calls" in link.attributes and link.callees and link.callees[0] is not start.callees[0]:
        return disagreement(start, link, "calls")
    thread = string(start, "async_execution_thread", "main")
    if string(link, "async_execution_thread", thread) != thread:
        return disagreement(start, link, "async_execution_thread")
    return _check_bound(start, link) if link.opcode == "async-done" and not start.wrapped else []


def _check_bound(start: Instruction, done: Instruction) -> list[Diagnostic]:
    """By its done, an async operation has all its computation's operands and its result."""
    callee, state = start.callees[0], done.operands[0].shape
    root, parameters = callee.root, [parameter.shape for parameter in callee.parameters if parameter.shape]
    if not (state and done.shape and root and root.shape) or root.kind == UNKNOWN:
        return []
    if found := difference(state.elements[0], tuple_of(parameters)):
        bound, wanted = found.texts
        message = (
            f"the operands bound so far are {bound}{found.where}, but {callee_name(callee)} takes {wanted}"
        )
        related = (Related(callee.name_span, "defined here"),)
        return [finding("shape-mismatch", done.parts.operands[0].name, message, related)]
    if found := difference(done.shape, root.shape):
        written, wanted = found.texts
        message = (
            f"{quoted(done)} is declared {written}{found.where}, but {callee_name(callee)} returns {wanted}"
        )
        span, proposal = defined(done, found.at).span, Proposal(done, root.shape)
        return [finding("shape-mismatch", span, message, (defined(root, found.at),), subject=proposal)]
    return []


def wraps_whole_operation(start: Instruction) -> bool:
    """Whether the operation inside `opcode-start` is valid as the start alone writes it.

    An update may add operands, and the done may give the result. A half-written start lacks them too.
    """
    root = start.callees[0].root
    if start.kind == UNKNOWN or not (root and root.shape and all(each.shape for each in root.operands)):
        return False
    for user in start.users:
        binds = len(user.operand_names) > 1 or user.declared is not start.declared
        if user.opcode == "async-update" and binds:
            return False
        if user.opcode == "async-done" and not (user.declared and user.declared.bare is root.shape.bare):
            return False
    op = Operation(start)
    op.opcode, op.declared, op.callees = start.wrapped, root.shape, root.callees
    op.shapes = [operand.shape for operand in root.operands if operand.shape]
    try:
        verdict(op)
    except Invalid:
        return False
    return True


def _check_wrapped(start: Instruction) -> list[Diagnostic]:
    """Checks the operation inside `opcode-start`, with the shapes that its chain ends up binding."""
    assert start.shape
    root = start.callees[0].root
    operands, result = start.shape.elements[:2]
    link = start
    while later := next(
        (user for user in link.users if user.opcode in LATER and link.opcode in EARLIER), None
    ):
        link = later
        if not link.shape or not (link.opcode == "async-done" or is_state(link.shape)):
            return []
        bound = link.shape.elements[:2] if link.opcode == "async-update" else (operands, link.shape)
        if not (is_prefix(operands, bound[0]) and is_prefix(result, bound[1])):
            break
        operands, result = bound
    if link.opcode != "async-done" and result is tuple_of(()):
        return []
    op = Operation(start)
    op.opcode, op.shapes, op.declared = start.wrapped, list(operands.elements), result
    op.callees = root.callees if root else ()
    try:
        # The aliasing is the wrapped operation's, if that can have any.
        if "output_to_operand_aliasing" not in OPCODES[start.wrapped].attributes:
            check_state_aliases(Operation(start), op.shapes, result)
        return verdict(op)[1]
    except Invalid as error:
        return [error.diagnostic]

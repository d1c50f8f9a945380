"""What fusions, async operations and execution threads demand of the computations that they call."""

from hlo_lsp.base.diagnostic import Diagnostic, Related
from hlo_lsp.ir.attributes import execution_thread, frontend_attributes, string
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import XLA_VERSION, has_side_effect, opcodes_with
from hlo_lsp.verify.findings import bad_structure, callee_name, finding, quoted
from hlo_lsp.verify.reach import Reach, reaches

_SAME_THREAD = opcodes_with(Family.CALL) - {"call"}
_DEMANDING = _SAME_THREAD | {"async-start"}
_TRANSFERS = opcodes_with(Family.TRANSFER)
_PLUMBING = opcodes_with(Trait.NAMES_A_VALUE)


def check_body(computation: Computation) -> list[Diagnostic]:
    callers = [caller for caller in computation.callers if caller.opcode in _DEMANDING]
    if not callers:
        return []
    found = _check_threads(computation)
    if fusions := [caller for caller in callers if caller.opcode == "fusion"]:
        for other in fusions[1:]:
            owned = f"{callee_name(computation)} belongs to the fusion {quoted(fusions[0])}"
            first = Related(fusions[0].attribute_span("calls"), "first fused here")
            span = other.attribute_span("calls")
            found += bad_structure(span, f"{owned}; each fusion needs its own copy", first)
        found += _check_all_used(computation)
    if starts := [caller for caller in callers if caller.opcode == "async-start"]:
        found += _check_async_body(computation, starts[0])
    return found


@reaches(Reach.OWNED_CALLEES, ["fusion"])
def _check_all_used(body: Computation) -> list[Diagnostic]:
    root = body.root
    if root and root.users:
        message = f"{quoted(root)} is the root of a fused computation, so nothing may read it"
        return bad_structure(root.parts.name, message, Related(root.users[0].parts.name, "read here"))
    unread = [each for each in body.instructions if not each.users and each is not root]
    # What a broken statement was meant to read only looks unused.
    if not unread or any(each.errors or each.missing for each in body.instructions):
        return []
    advice = "which XLA refuses in a fused computation; use it or remove it"
    return [
        finding("invalid-structure", each.parts.name, f"nothing reads {quoted(each)}, {advice}")
        for each in unread
        if not has_side_effect(each)
    ]


@reaches(Reach.OWNED_CALLEES, ["async-start"])
def _check_async_body(body: Computation, start: Instruction) -> list[Diagnostic]:
    if other := next((caller for caller in body.callers if not caller.opcode.startswith("async-")), None):
        message = f"{callee_name(body)} belongs to the async operation {quoted(start)}; call a copy of it"
        return bad_structure(
            other.parts.opcode, message, Related(start.attribute_span("calls"), "started here")
        )
    if start.wrapped or string(start, "async_execution_thread", "main") != "main":
        return []
    extra = [each for each in body.instructions if each is not body.root and each.opcode not in _PLUMBING]
    if not extra or "_collectives_group" in frontend_attributes(start):
        return []
    span, related = extra[0].parts.name, Related(start.attribute_span("calls"), "started here")
    if all(each.opcode in _TRANSFERS for each in extra):
        message = f"only older XLA reads an async group of sends and receives; {XLA_VERSION} refuses it"
        return [finding("legacy-syntax", span, message, (related,))]
    message = "an async computation on the main thread holds one operation; move the rest out, or into a call"
    return bad_structure(span, message, related)


def _check_threads(callee: Computation) -> list[Diagnostic]:
    thread = execution_thread(callee)
    for caller in callee.callers:
        if caller.opcode in _SAME_THREAD and not caller.computation.implicit:
            outer = execution_thread(caller.computation)
            if outer != thread and not _runs_asynchronously(callee):
                message = (
                    f'{callee_name(callee)} runs on thread "{thread}", but this {caller.opcode} on "{outer}"'
                )
                return bad_structure(caller.parts.opcode, message, Related(callee.name_span, "defined here"))
    return []


def _runs_asynchronously(computation: Computation) -> bool:
    """An async start moves all that it calls to its own thread, whatever is written there."""
    seen, pending = {computation}, [computation]
    while pending:
        for caller in pending.pop().callers:
            if caller.opcode == "async-start" or caller.computation.implicit:
                return True
            if caller.computation not in seen:
                seen.add(caller.computation)
                pending.append(caller.computation)
    return False

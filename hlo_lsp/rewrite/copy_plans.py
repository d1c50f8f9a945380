"""Chooses the copies that keep two interfering values apart.

A copy is itself a write into some buffer, so the obvious one does not always help. Each way to place
copies is tried, the smallest first, and the result is verified and analysed again.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.conflicts import (
    BEFORE_LOOP,
    EACH_ITERATION,
    Conflict,
    WriteOrigin,
    conflicts,
    written_elements,
)
from hlo_lsp.analysis.hlo_alias_analysis import SharingCause
from hlo_lsp.analysis.hlo_value import indices
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit
from hlo_lsp.ir.handoffs import BODY
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.buffer_part import buffer_part
from hlo_lsp.rewrite.copies import copy_for_later_users, copy_operand, copy_result
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.shape import Index
from hlo_lsp.verify.checked import Checked

_BRANCHING = opcodes_with(Trait.BRANCHES)

_Plan = Sequence[Callable[[Editor], None]]
_Identity = tuple[str, str, WriteOrigin, tuple[Index, ...]]
_Outcome = tuple[set[_Identity], set[_Identity]]  # The conflicts before and after a plan.


def copy_edits(checked: Checked, conflict: Conflict) -> gate.Verified:
    program = program_of(conflict.instruction.computation.module)
    assert program  # It found the conflict.
    mended = _identity(conflict)
    # A plan may bring to light a conflict that this one hid. One that does not is better.
    second_best = None
    for plan in _plans(program, conflict):
        edits = gate.drafted(checked, *plan)
        known, left = _tried_on_part(checked, program, conflict, edits) or _tried(checked, program, edits)
        if left <= known - {mended}:
            return gate.Verified(edits)
        if mended not in left:
            second_best = second_best or edits
    if second_best is None:
        raise Refused("No copy here keeps the values apart. Mend the other interference diagnostics first.")
    return gate.Verified(second_best)


def _tried(checked: Checked, program: Program, edits: list[Edit]) -> _Outcome:
    """Has the gate verify the edits, and analyses the module that it read."""
    module = program.module
    *_, (section, result) = gate.previews(checked, edits, [module])
    return _identities(module), _identities(result.document.modules[section.modules.index(module)])


def _tried_on_part(
    checked: Checked, program: Program, conflict: Conflict, edits: list[Edit]
) -> _Outcome | None:
    """As `_tried`, for the conflict's buffers only. None unless that part shows the conflict too."""
    document, module = checked.document, program.module
    if module.end_line - module.first_line < gate.LEAST_LINES:
        return None
    part = buffer_part(document, program, conflict, edits)
    if part is None:
        return None
    text, own_edits = part
    copy = Checked(text, is_dump=document.is_dump)
    real_errors = _messages(checked, module)
    if len(copy.document.modules) != 1 or _messages(copy, copy.document.modules[0]) - real_errors:
        return None
    known = _identities(copy.document.modules[0])
    if _identity(conflict) not in known:
        return None
    gate.preserving(checked, edits)
    copy.apply(own_edits)
    (after,) = copy.document.modules
    return None if _messages(copy, after) - real_errors else (known, _identities(after))


def _messages(checked: Checked, module: Module) -> set[str]:
    return {error.message for error in gate.errors(checked, module)}


def _identities(module: Module) -> set[_Identity]:
    program = program_of(module)
    return set(map(_identity, program.derived(conflicts))) if program else set()


def _identity(conflict: Conflict) -> _Identity:
    """Names a conflict across an edit. A donation has no name, since the entry's root may be replaced."""
    instruction = conflict.instruction
    name = "" if conflict.origin is WriteOrigin.DONATION else instruction.name
    return instruction.computation.name, name, conflict.origin, conflict.paths


def _plans(program: Program, conflict: Conflict) -> Iterator[_Plan]:
    origin, frame, instruction, paths = conflict.origin, conflict.frame, conflict.instruction, conflict.paths
    if origin is WriteOrigin.IN_PLACE:
        yield from _around_update(program, conflict)
    elif origin in BEFORE_LOOP:
        written = written_elements(program, conflict) or paths
        if len(written) == len(paths) > 1:
            yield [partial(copy_operand, user=instruction, number=0, paths=written[1:])]
        yield [partial(copy_operand, user=instruction, number=0, paths=written)]
    elif origin is WriteOrigin.BRANCHES:
        branches = list(dict.fromkeys(instruction.callees))
        if handing_on := [branch for branch in branches if _hands_on(program, branch, paths[0])]:
            yield [partial(copy_result, computation=branch, paths=paths) for branch in handing_on]
        yield [partial(copy_result, computation=branch, paths=paths) for branch in branches]
    else:
        returning = frame.children[instruction][BODY] if origin in EACH_ITERATION else frame
        copy = partial(copy_result, computation=returning.computation)
        yield [partial(copy, paths=paths[1:] if origin is WriteOrigin.SHARED_RESULT else paths)]
        everything = _results_in_buffer(program, returning, conflict) or paths
        if len(everything) > 1:
            yield [partial(copy, paths=everything)]
        yield [partial(copy, paths=everything, twice=True)]


def _around_update(program: Program, conflict: Conflict) -> Iterator[_Plan]:
    """If the result must end up in the operand's buffer, a copy of the operand would be there too."""
    writer = conflict.instruction
    number, inner, _ = program.in_place.into(writer, conflict.paths[0])[0]
    before = partial(copy_operand, user=writer, number=number, paths=[inner])
    yield [before]
    if not inner:
        yield [partial(copy_for_later_users, writer=writer, number=number)]
    frame: CallFrame | None = conflict.frame
    while frame:
        has_fixed_buffers = frame.site is None or frame.site.caller.kind in _BRANCHING
        if has_fixed_buffers and (paths := _results_in_buffer(program, frame, conflict)):
            yield [before, partial(copy_result, computation=frame.computation, paths=paths)]
            return
        frame = frame.site.frame if frame.site else None


def _hands_on(program: Program, branch: Computation, path: Index) -> bool:
    """Whether its result is in the buffer of something made outside."""
    frame = program.frames(branch)[0]
    assert branch.root
    for value in program.dataflow.values_at(frame, branch.root, path):
        links = program.aliasing.links(value)
        if not frame.contains(value.frame) or any(link.cause is not SharingCause.BRANCHES for link in links):
            return True
    return False


def _results_in_buffer(program: Program, frame: CallFrame, conflict: Conflict) -> list[Index]:
    root, buffer_of = frame.computation.root, program.aliasing.buffer_of
    assert root
    held = ((index, program.dataflow.values_at(frame, root, index)) for index in paced(indices(root)))
    return [index for index, values in held if buffer_of(conflict.value) in map(buffer_of, values)]

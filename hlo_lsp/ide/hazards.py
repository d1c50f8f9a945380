"""`interference`: values that must share a buffer, but are live together.

    updated = f32[8] dynamic-update-slice(table, patch, at)    // writes into table's buffer
    both = f32[8] add(updated, table)                          // but table is still wanted

With a schedule the data is overwritten. Without one XLA will insert a copy.
"""

from hlo_lsp.analysis.aliasing import Cause
from hlo_lsp.analysis.needs import Purpose
from hlo_lsp.analysis.overwrites import Overwrite, overwrites
from hlo_lsp.analysis.program import program_of
from hlo_lsp.cancellation import paced
from hlo_lsp.ide.navigation import name_span
from hlo_lsp.ide.value_words import quoted, result_text
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.diagnostic import Diagnostic, Related, Severity
from hlo_lsp.syntax.shape import Index, index_text
from hlo_lsp.wording import counted, size_text


def diagnostics(module: Module) -> list[Diagnostic]:
    program = program_of(module)
    if program is None:
        return []
    # A shared callee has one text for all its call sites, and one copy mends an element.
    once: dict[tuple[Instruction, Index], Overwrite] = {}
    for found in program.derived(overwrites):
        once.setdefault((found.link.place.instruction, found.link.place.path), found)
    ordered = sorted(once, key=lambda key: (key[0].line, key[0].column, key[1]))
    return [_diagnostic(once[key], module.scheduled) for key in paced(ordered)]


def _diagnostic(found: Overwrite, scheduled: bool) -> Diagnostic:
    link, victim, writer, need = found
    effect = (
        "Data is overwritten" if scheduled else f"In any order, XLA needs a copy of {_bytes(victim.bytes)}"
    )
    message = f"{effect}: {_sharing(found)}, but {_need(found)}"
    notes = [
        (victim.instruction, f"{quoted(victim)} is defined here"),
        (writer.instruction, f"{quoted(writer)} is written over it here"),
        (need.instruction, f"{quoted(victim)} is still needed here"),
    ]
    forcing = link.place.instruction
    related = tuple(Related(name_span(at), note) for at, note in notes if at is not forcing)
    level = None if scheduled else Severity.INFORMATION
    return Diagnostic("interference", name_span(forcing), message, related, level=level)


def _bytes(size: int) -> str:
    return counted(size, "byte") if size < 1024 else f"{counted(size, 'byte')} ({size_text(size)})"


def _sharing(found: Overwrite) -> str:
    victim, writer, place = quoted(found.victim), quoted(found.writer), found.link.place
    if found.link.cause is Cause.IN_PLACE:
        return f"{writer} updates {victim} in place"
    part = f" {index_text(place.path)}" if place.path else ""
    forces = {
        Cause.LOOP: f"loop state{part}",
        Cause.BRANCHES: f"the branches' result{part}",
        Cause.DONATION: f"the input_output_alias of output{part or ' {}'}",
    }
    return f"{forces[found.link.cause]} puts {writer} in the buffer of {victim}"


def _need(found: Overwrite) -> str:
    victim, need = quoted(found.victim), found.need
    reader = f"'{need.instruction.name}'"
    if need.purpose is Purpose.RESULT:
        return f"{victim} is {result_text(need.frame)}"
    if need.purpose is Purpose.INITIAL:
        return f"{reader} has yet to start from {victim}"
    if (need.frame, need.instruction) == found.writer[:2]:
        return f"the {need.instruction.opcode} still reads {victim} as it writes"
    return f"{reader} has yet to read {victim}"

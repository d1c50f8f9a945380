"""Recognises a module of which only a part is there. It gets one error, and none that follow from it."""

from bisect import bisect_left
from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Anchor, Diagnostic
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ir.attributes import entry_layout
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.syntax.lexis import LEFT_OUT
from hlo_lsp.syntax.statements import Closing, Statement, TableRow

NO_COMPUTATION = (
    "This is an excerpt: its instructions are outside any computation. "
    "To check it as a module, put 'ENTRY main {' above them and define their operands"
)
CUT_OFF = "The file is cut off here, before its ENTRY computation, so this is only part of a module"
NO_START = "The text starts midway through a module, so this is only an excerpt"
_NOTES = (LEFT_OUT, NO_COMPUTATION, CUT_OFF, NO_START)
_LAYOUT = "entry_computation_layout"


def is_gap(statement: Statement | None) -> bool:
    """Whether it is, or holds, a `...` for something left out."""
    return bool(statement and statement.errors and statement.errors[0].message == LEFT_OUT)


def starts_midway(first: Statement) -> bool:
    """Whether a module cannot start with this, but a part of one may."""
    return not first.errors and (
        type(first) is Closing or (type(first) is TableRow and first.text != "FileNames")
    )


def lacks_promised_entry(module: Module) -> bool:
    """XLA prints the entry's layout in the header, and then always writes ENTRY too."""
    entry = module.entry
    return _LAYOUT in module.attributes and not (entry and entry.opening and entry.opening.is_entry)


def is_other_than_entry(module: Module, last: Computation) -> bool:
    """Whether the last computation, which XLA would take as the entry, is clearly not the header's."""
    layout = entry_layout(module)
    if not layout or not last.opening or not last.instructions or any(i.errors for i in last.instructions):
        return False
    root = next((i for i in last.instructions if i.is_root), last.instructions[-1])
    result = last.opening.result or root.declared
    parameters = [i.declared for i in last.instructions if i.opcode == "parameter"]
    other_parameters = {p and p.bare for p in parameters} != {p.bare for p in layout.parameters}
    other_result = bool(result and result.bare is not layout.result.bare)
    differences = other_result + other_parameters
    return len(parameters) != len(layout.parameters) or differences >= (1 if last.opening.result else 2)


def absent_callees(module: Module) -> Diagnostic | None:
    """For computations copied out of a dump without those they call."""
    # One absent name is more likely a typo, unless XLA printed the text and its entry is missing too.
    last = module.entry and module.entry.opening
    fewest = 1 if last and last.result and not last.is_entry else 2
    callers: dict[str, Instruction] = {}
    for instruction in module.instructions():
        for name in instruction.attributes.callees:
            if name not in module.names and not instruction.errors:
                callers.setdefault(name, instruction)
    if len(callers) < fewest:
        return None
    name, caller = next(iter(callers.items()))
    others = f" and {counted(len(callers) - 1, 'other computation')}" if len(callers) > 1 else ""
    message = f"This is an excerpt: it calls '{shortened(name)}'{others}, which it does not define"
    return Diagnostic("undefined-name", caller.name_span, message)


def own_errors(module: Module, errors: list[Diagnostic]) -> Iterator[Diagnostic]:
    """The errors of an excerpt that do not follow from what it lacks."""
    gaps = sorted(_place(error.anchor) for error in errors if error.message == LEFT_OUT)
    cut = next((error.anchor for error in module.errors if error.message == CUT_OFF), None)
    notes = [error for error in errors if error.message in _NOTES]
    if notes:
        yield min(notes, key=lambda note: (note.message != LEFT_OUT, _place(note.anchor)))
    for error in errors:
        anchor = error.anchor
        if error.message in _NOTES or anchor is cut:
            continue
        if not (gaps and isinstance(anchor, Instruction) and _follows_gap(error, anchor, gaps)):
            yield error


def _follows_gap(error: Diagnostic, instruction: Instruction, gaps: list[tuple[int, int]]) -> bool:
    """A gap may hide any definition, and the end of one computation with the start of the next."""
    above = bisect_left(gaps, _place(instruction))
    if not above or error in instruction.errors:
        return False
    if error.code == "undefined-name" and error.span.text in instruction.attributes.callees:
        return True
    computation = getattr(instruction, "computation", None)
    return not computation or not computation.opening or gaps[above - 1] >= _place(computation.opening)


def _place(statement: Anchor) -> tuple[int, int]:
    return statement.line, statement.column

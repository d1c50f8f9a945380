"""The one gate that every rewrite passes. It hands the edits back as `Verified`, or refuses them.

Callers give the present text and their edits, so how the result is checked is this file's choice.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NewType

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, apply_edits
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.splices import as_edits
from hlo_lsp.verify.checked import Checked

Verified = NewType("Verified", list[Edit])

# Text is parsed, then linked, then verified. An error hides those of its own step and of later ones.
_PARSING, _LINKING, _VERIFYING = range(3)
_STEPS = {
    "wrapped-text": _PARSING,
    "syntax": _PARSING,
    "undefined-name": _LINKING,
    "duplicate-name": _LINKING,
}


def drafted(checked: Checked, *rewrites: Callable[[Editor], None]) -> list[Edit]:
    """The edits of a rewrite, not yet verified."""
    editor = Editor(checked.document.lines)
    for rewrite in rewrites:
        rewrite(editor)
    return as_edits(checked.document.lines, editor.splices())


def preserving(before: Checked, edits: list[Edit], mends: Diagnostic | None = None) -> Verified:
    """For edits that keep what is computed: they may add no error, nor change an entry's signature."""
    return preview(before, edits, mends)[0]


def preview(before: Checked, edits: list[Edit], mends: Diagnostic | None = None) -> tuple[Verified, Checked]:
    """As `preserving`, for a caller that goes on to analyse the result."""
    after = _result(before, edits, mends)
    if list(map(_signature, after.document.modules)) != list(map(_signature, before.document.modules)):
        raise Refused("The change was withheld: it would change the entry's signature.")
    _refuse_new_errors(before, after)
    return Verified(edits), after


def changing(before: Checked, edits: list[Edit]) -> Verified:
    """For edits that are meant to change what is computed, or an entry's signature. They may add no error."""
    _refuse_new_errors(before, _result(before, edits, None))
    return Verified(edits)


def _refuse_new_errors(before: Checked, after: Checked) -> None:
    for old, new in zip(before.document.modules, after.document.modules, strict=True):
        # An old error may be worded anew, as it is after a rename, so only a greater number counts.
        if after.has_errors(new) and len(found := errors(after, new)) > len(known := errors(before, old)):
            _refuse_any(_added(known, found))


def mending(before: Checked, edits: list[Edit], mends: Diagnostic) -> Verified:
    """For edits that correct a mistake, and so may uncover or move other errors in the same module.

    A new shape makes its users disagree, and a closing brace reveals what follows. But a new shape
    cannot explain a syntax error, or an error in another module.
    """
    after = _result(before, edits, mends)
    module = before.document.module_at(mends.span.anchor.line) or before.document.modules[0]
    first, end = (_moved(Position(line, 0), edits).line for line in (module.first_line, module.end_line))
    step = _STEPS.get(mends.code, _VERIFYING)

    def is_unexplained(error: Diagnostic) -> bool:
        is_elsewhere = not min(first, module.first_line) <= error.span.anchor.line <= end
        # A fix may write a placeholder for a name, as in `to_apply=name`.
        earliest = min(step, _LINKING) if error.span.anchor.line == mends.span.anchor.line else step
        return is_elsewhere or _STEPS.get(error.code, _VERIFYING) < earliest

    _refuse_any(_added(errors(before), list(filter(is_unexplained, errors(after)))))
    return Verified(edits)


def first_error(text: str, is_dump: bool) -> Diagnostic | None:
    """For a rewrite that makes a new file, and so can harm none: its caller warns instead of refusing."""
    return next(iter(errors(Checked(text, is_dump=is_dump))), None)


def _result(before: Checked, edits: list[Edit], mends: Diagnostic | None) -> Checked:
    after = Checked(apply_edits(before.document.lines, edits), is_dump=before.document.is_dump)
    if after.document.refusal and not before.document.refusal:
        _refuse_any([after.document.refusal])
    if mends:
        old, new = ([d for d in each.diagnostics() if d.message == mends.message] for each in (before, after))
        if len(new) >= len(old) and _moved(mends.range.start, edits) in (d.range.start for d in new):
            raise Refused(f"The change was withheld, as it would not mend this: {mends.message}")
    return after


def _refuse_any(added: Iterable[Diagnostic]) -> None:
    if error := next(iter(added), None):
        raise Refused(f"The change was withheld, as it would add an error: {error.message}")


def _added(known: list[Diagnostic], found: list[Diagnostic]) -> Iterable[Diagnostic]:
    extra = Counter(error.message for error in found) - Counter(error.message for error in known)
    return (error for error in found if error.message in extra)


def errors(checked: Checked, module: Module | None = None) -> list[Diagnostic]:
    return [found for found in checked.diagnostics(module) if found.severity is Severity.ERROR]


def _signature(module: Module) -> list[object]:
    entry = module.entry
    ends = [*entry.parameters, entry.root] if entry and entry.root else []
    return [end.shape and end.shape.bare for end in ends]


def _moved(place: Position, edits: list[Edit]) -> Position:
    """Where a place is after the edits."""
    for (start, end), text in sorted(edits, reverse=True):
        if end <= place:
            line, column = start.after(text)
            column = place.column + (column - end.column if place.line == end.line else 0)
            place = Position(place.line + line - end.line, column)
        elif start < place:
            place = start
    return place

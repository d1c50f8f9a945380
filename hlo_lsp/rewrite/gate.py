"""The one gate that every rewrite passes. It hands the edits back as `Verified`, or refuses them.

Callers give the present text and their edits, so how the result is checked is this file's choice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NewType

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.changed_part import changed_part, stands_for
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.splices import as_edits
from hlo_lsp.verify.checked import Checked

Verified = NewType("Verified", list[Edit])

# A small text is read whole at once, and so is one that changes all over.
_LEAST_LINES = 500
_LINES_AN_EDIT = 10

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
    if not _part_passes(before, edits, mends, keeps_signature=True):
        preview(before, edits, mends)
    return Verified(edits)


def preview(before: Checked, edits: list[Edit], mends: Diagnostic | None = None) -> tuple[Verified, Checked]:
    """As `preserving`, for a caller that goes on to analyse the result."""
    after = _result(before, edits, mends)
    _refuse_new_signature(_signatures(before), after)
    _refuse_new_errors(_known_errors(before), after)
    return Verified(edits), after


def apply_preserving(checked: Checked, edits: list[Edit]) -> None:
    """As `preview`, for a document that nothing else reads. After a refusal it is of no further use."""
    signatures, known = _signatures(checked), _known_errors(checked)
    checked.apply(edits)
    _refuse_any(filter(None, [checked.document.refusal]))
    _refuse_new_signature(signatures, checked)
    _refuse_new_errors(known, checked)


def changing(before: Checked, edits: list[Edit]) -> Verified:
    """For edits that are meant to change what is computed, or an entry's signature. They may add no error."""
    if not _part_passes(before, edits, None):
        _refuse_new_errors(_known_errors(before), _result(before, edits, None))
    return Verified(edits)


def mending(before: Checked, edits: list[Edit], mends: Diagnostic) -> Verified:
    """For edits that correct a mistake, and so may uncover or move other errors in the same module.

    A new shape makes its users disagree, and a closing brace reveals what follows. But a new shape
    cannot explain a syntax error, or an error in another module.
    """
    if _part_passes(before, edits, mends):
        return Verified(edits)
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


def _part_passes(
    before: Checked, edits: list[Edit], mends: Diagnostic | None, keeps_signature: bool = False
) -> bool:
    """Reads only what the edits can affect. If this says no, reading the whole result decides."""
    document = before.document
    if not edits or not _LEAST_LINES <= len(document.lines) >= len(edits) * _LINES_AN_EDIT:
        return False
    by_module: defaultdict[Module | None, list[Edit]] = defaultdict(list)
    # An edit of nothing brings the diagnostic's own line along.
    for edit in [*edits, *([Edit(Range(*[Position(mends.range.start.line, 0)] * 2), "")] if mends else [])]:
        by_module[document.module_at(edit.range.start.line)].append(edit)
    for module, own in by_module.items():
        if not module or any(edit.range.end.line >= module.end_line for edit in own):
            return False
        text = changed_part(document, module, own)
        if text is None:
            return False
        after = Checked(text, is_dump=document.is_dump)
        if len(parts := after.document.modules) != 1 or after.has_errors(parts[0]):
            return False
        if not stands_for(parts[0], module) or (
            keeps_signature and _signature(parts[0]) != _signature(module)
        ):
            return False
        if mends and any(found.message == mends.message for found in after.diagnostics()):
            return False
    return True


def _result(before: Checked, edits: list[Edit], mends: Diagnostic | None) -> Checked:
    after = Checked(apply_edits(before.document.lines, edits), is_dump=before.document.is_dump)
    if after.document.refusal and not before.document.refusal:
        _refuse_any([after.document.refusal])
    if mends:
        old, new = ([d for d in each.diagnostics() if d.message == mends.message] for each in (before, after))
        if len(new) >= len(old) and _moved(mends.range.start, edits) in (d.range.start for d in new):
            raise Refused(f"The change was withheld, as it would not mend this: {mends.message}")
    return after


def _known_errors(checked: Checked) -> list[list[Diagnostic]]:
    return [errors(checked, each) if checked.has_errors(each) else [] for each in checked.document.modules]


def _refuse_new_errors(known: list[list[Diagnostic]], after: Checked) -> None:
    for old, new in zip(known, _known_errors(after), strict=True):
        # An old error may be worded anew, as it is after a rename, so only a greater number counts.
        if len(new) > len(old):
            _refuse_any(_added(old, new))


def _refuse_new_signature(signatures: list[list[object]], after: Checked) -> None:
    if _signatures(after) != signatures:
        raise Refused("The change was withheld: it would change the entry's signature.")


def _signatures(checked: Checked) -> list[list[object]]:
    return list(map(_signature, checked.document.modules))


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

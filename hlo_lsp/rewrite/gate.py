"""The one gate that every rewrite passes. It hands the edits back as `Verified`, or refuses them.

A rewrite edits text, and one slip in an offset would damage the user's file. So no rewrite is trusted: the
edited text is parsed and verified before anyone sees it. There are three ways in, by what the edits are for:

- `preserving`: they keep what is computed. They may add no error, nor change an entry's signature.
- `changing`: they are meant to change the program. They may add no error.
- `mending`: they correct one error. That must go, and only errors that it may have hidden can appear.

Reading a large dump again for each quick fix would take seconds, so the gate reads the least that can decide.

Terms:

- A *section* (`sections.py`) is one module of a file, which reads on its own as it does in the file.
- A *changed part* (`changed_part.py`) is a small module of the edited lines and all that they can affect.
- A *preview* is a section, or the whole file, read again with the edits made.

Steps, in `_undecided`:

1. Sort the edits into sections. If the file is small, or an edit may reach into another module, go to step 4.
2. Read each section's changed part. If that has no new error, the section passes. A part can only accept:
   what is wrong in it may be an effect of leaving the rest out.
3. Otherwise read the section, and let the caller compare its errors with those before.
4. Failing all that, do the same with the whole file.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NewType

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, apply_edits
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.changed_part import changed_part, stands_for
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.sections import Section, sections, whole_file
from hlo_lsp.rewrite.splices import LineEdit, as_edits, shifted
from hlo_lsp.verify.checked import Checked

Verified = NewType("Verified", list[Edit])

# A small text is read at once, and so is a module that changes all over.
LEAST_LINES = 500
_LINES_A_CHANGE = 3
_LINES_A_MODULE = 20  # Reading a module apart from its file costs about as much as this many more lines.

# Text is parsed, then linked, then verified. An error hides those of its own step and of later ones.
_PARSING, _LINKING, _VERIFYING = range(3)
_STEPS = {
    "wrapped-text": _PARSING,
    "syntax": _PARSING,
    "undefined-name": _LINKING,
    "duplicate-name": _LINKING,
}


class Preview(NamedTuple):
    """A private copy of a section, with its edits made."""

    section: Section
    checked: Checked


def drafted(checked: Checked, *rewrites: Callable[[Editor], None]) -> list[Edit]:
    """The edits of a rewrite, not yet verified."""
    editor = Editor(checked.document.lines)
    for rewrite in rewrites:
        rewrite(editor)
    return as_edits(checked.document.lines, editor.splices())


def preserving(before: Checked, edits: list[Edit], mends: Diagnostic | None = None) -> Verified:
    """For edits that keep what is computed: they may add no error, nor change an entry's signature."""
    for result in _undecided(before, edits, mends, keeps_signature=True):
        _refuse_unless_preserved(before, result)
    return Verified(edits)


def previews(before: Checked, edits: list[Edit], wanted: Container[Module]) -> Iterator[Preview]:
    """As `preserving`, for a caller that goes on to analyse some edited modules. It must take all of these.

    A preview may hold other modules too. One of the whole file is the last, and replaces those before it.
    """
    for result in _undecided(before, edits, None, keeps_signature=True, wanted=wanted):
        _refuse_unless_preserved(before, result)
        yield result


def apply_preserving(checked: Checked, edits: list[Edit]) -> None:
    """As `preserving`, for a document that nothing else reads. After a refusal it is of no further use."""
    modules = checked.document.modules
    signatures = list(map(_signature, modules))
    known = [[error.worded() for error in each] for each in _known_errors(checked, modules)]
    checked.apply(edits)
    _refuse_any(filter(None, [checked.document.refusal]))
    _refuse_new_signature(signatures, checked)
    _refuse_new_errors(known, checked)


def changing(before: Checked, edits: list[Edit]) -> Verified:
    """For edits that are meant to change what is computed, or an entry's signature. They may add no error."""
    for section, after in _undecided(before, edits, None):
        _refuse_new_errors(_known_errors(before, section.modules), after)
    return Verified(edits)


def mending(before: Checked, edits: list[Edit], mends: Diagnostic) -> Verified:
    """For edits that correct a mistake, and so may uncover or move other errors in the same module.

    A new shape makes its users disagree, and a closing brace reveals what follows. But a new shape
    cannot explain a syntax error, or an error in another module.
    """
    for result in _undecided(before, edits, mends, may_uncover=True):
        _refuse_unexplained(before, result, mends)
    return Verified(edits)


def first_error(text: str, is_dump: bool) -> Diagnostic | None:
    """For a rewrite that makes a new file, and so can harm none: its caller warns instead of refusing."""
    return next(iter(errors(Checked(text, is_dump=is_dump))), None)


def _undecided(
    before: Checked,
    edits: list[Edit],
    mends: Diagnostic | None,
    keeps_signature: bool = False,
    may_uncover: bool = False,
    wanted: Container[Module] = (),
) -> Iterator[Preview]:
    """The previews that the caller must judge. Refuses edits that do not mend `mends`."""
    document = before.document
    touched = {document.module_at(edit.range.start.line) for edit in edits}
    is_worth_it = len(document.lines) >= max(LEAST_LINES, (len(touched) - 1) * _LINES_A_MODULE)
    apart = sections(document, edits, mends) if is_worth_it else None
    needs_whole_file = apart is None
    for section in apart or ():
        (module,) = section.modules
        own = mends if mends and section.holds(mends.range.start.line) else None
        if module not in wanted and _part_passes(before, section, own, keeps_signature, may_uncover):
            continue
        result = _read(before, section)
        if [each.wrapped for each in result.checked.document.modules] != [module.wrapped]:
            needs_whole_file = True  # The section no longer reads as one module of the same kind.
            break
        _refuse_unmended(before, result, own)
        yield result
    if needs_whole_file:
        result = _read(before, whole_file(document, edits))
        if result.checked.document.refusal and not document.refusal:
            _refuse_any([result.checked.document.refusal])
        _refuse_unmended(before, result, mends)
        yield result


def _read(before: Checked, section: Section) -> Preview:
    text = apply_edits(section.lines, shifted(section.edits, -section.first))
    return Preview(section, Checked(text, is_dump=before.document.is_dump))


def _part_passes(
    before: Checked, section: Section, mends: Diagnostic | None, keeps_signature: bool, may_uncover: bool
) -> bool:
    """Reads only what the edits can affect. If this says no, reading the section decides."""
    document, (module,), changes = before.document, section.modules, section.changes
    if len(section.lines) < max(LEAST_LINES, len(changes) * _LINES_A_CHANGE):
        return False
    if mends and not any(first <= mends.range.start.line < end for first, end, _ in changes):
        line = mends.range.start.line  # The part must have this line too, so it is replaced by itself.
        changes = [*changes, LineEdit(line, line + 1, document.lines[line])]
    part = changed_part(document, module, changes)
    if part is None:
        return False
    after = Checked(part.text, is_dump=document.is_dump)
    parts = after.document.modules
    if len(parts) != 1 or not stands_for(parts[0], module):
        return False
    if keeps_signature and part.has_signature and _signature(parts[0]) != _signature(module):
        return False
    found = [(part.origins[each.range.start.line], each) for each in after.diagnostics()]
    if not found:
        return True
    # Diagnostics are compared by line. All lines of one change count as its first, before and after.
    origins = {line: first for first, end, _ in changes for line in range(first, end)}
    if mends:
        own = origins[mends.range.start.line]
        if any(line == own and _is_alike(each, mends) for line, each in found):
            return False
        if may_uncover:
            found = [(line, each) for line, each in found if not _may_uncover(mends, each, line == own)]
    # Without its real header, a part may take a mistake for old syntax.
    new = Counter((line, d.code) for line, d in found if _is_error(d) or d.code == "legacy-syntax")
    for known in before.diagnostics(module) if new else ():
        line = known.range.start.line
        new[origins.get(line, line), known.code] -= 1
    return all(count <= 0 for count in new.values())


def _is_alike(one: Diagnostic, other: Diagnostic) -> bool:
    """A part has fewer names to suggest, so its message may differ."""
    return one.message == other.message or (one.code, one.span.text) == (other.code, other.span.text)


def _may_uncover(mends: Diagnostic, error: Diagnostic, is_on_its_line: bool) -> bool:
    step = _STEPS.get(mends.code, _VERIFYING)
    # A fix may write a placeholder for a name, as in `to_apply=name`.
    return _STEPS.get(error.code, _VERIFYING) >= (min(step, _LINKING) if is_on_its_line else step)


def _refuse_unexplained(before: Checked, result: Preview, mends: Diagnostic) -> None:
    section, after = result
    module = before.document.module_at(mends.anchor.line) or before.document.modules[0]
    first, end = (_moved(Position(n, 0), section.edits).line for n in (module.first_line, module.end_line))

    def is_unexplained(error: Diagnostic) -> bool:
        line = error.anchor.line + section.first
        is_elsewhere = module not in section.modules or not min(first, module.first_line) <= line <= end
        return is_elsewhere or not _may_uncover(mends, error, line == mends.anchor.line)

    known = [error for each in _known_errors(before, section.modules) for error in each]
    _refuse_any(_added(known, list(filter(is_unexplained, errors(after)))))


def _refuse_unmended(before: Checked, result: Preview, mends: Diagnostic | None) -> None:
    if not mends:
        return
    section, after = result
    old = [d for each in section.modules for d in before.diagnostics(each) if d.message == mends.message]
    new = [d for d in after.diagnostics() if d.message == mends.message]
    line, column = _moved(mends.range.start, section.edits)
    if len(new) >= len(old) and Position(line - section.first, column) in (d.range.start for d in new):
        raise Refused(f"The change was withheld, as it would not mend this: {mends.message}")


def _refuse_unless_preserved(before: Checked, result: Preview) -> None:
    section, after = result
    _refuse_new_signature(list(map(_signature, section.modules)), after)
    _refuse_new_errors(_known_errors(before, section.modules), after)


def _known_errors(checked: Checked, modules: list[Module]) -> list[list[Diagnostic]]:
    return [errors(checked, each) if checked.has_errors(each) else [] for each in modules]


def _refuse_new_errors(known: list[list[Diagnostic]], after: Checked) -> None:
    for old, new in zip(known, _known_errors(after, after.document.modules), strict=True):
        # An old error may be worded anew, as it is after a rename, so only a greater number counts.
        if len(new) > len(old):
            _refuse_any(_added(old, new))


def _refuse_new_signature(signatures: list[list[object]], after: Checked) -> None:
    if list(map(_signature, after.document.modules)) != signatures:
        raise Refused("The change was withheld: it would change the entry's signature.")


def _refuse_any(added: Iterable[Diagnostic]) -> None:
    if error := next(iter(added), None):
        raise Refused(f"The change was withheld, as it would add an error: {error.message}")


def _added(known: list[Diagnostic], found: list[Diagnostic]) -> Iterable[Diagnostic]:
    extra = Counter(error.message for error in found) - Counter(error.message for error in known)
    return (error for error in found if error.message in extra)


def errors(checked: Checked, module: Module | None = None) -> list[Diagnostic]:
    return list(filter(_is_error, checked.diagnostics(module)))


def _is_error(found: Diagnostic) -> bool:
    return found.severity is Severity.ERROR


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

"""Removing all dead code at once, and why some of it may stay."""

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.text import Edit
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce import hlo_module_dce
from hlo_lsp.rewrite.guard import is_test
from hlo_lsp.verify.checked import Checked

_TEST = (
    "Nothing was removed: this is a test, whose dead code is often its point. "
    "Each piece of it still has its quick fix."
)


class FixAllResult(NamedTuple):
    edits: list[Edit]
    message: str  # Empty if the edits remove all that is dead.


def fix_all_outcome(checked: Checked) -> FixAllResult:
    document = checked.document
    if is_test(document):
        return FixAllResult([], _TEST)
    if not document.modules and not document.refusal:
        return FixAllResult([], "There is no HLO module in this file.")
    edits = hlo_module_dce.remove_all(checked)
    broken = [each for each in document.modules if checked.has_errors(each)]
    for error in gate.errors(checked, broken[0] if broken else None)[:1]:
        what = "One module was left alone" if len(broken) == 1 else f"{len(broken):,} modules were left alone"
        what = what if edits else "Nothing was removed"
        return FixAllResult(
            edits, f"{what}, as line {error.range.start.line + 1} has an error: {error.message}"
        )
    return FixAllResult(edits, "" if edits else "There is no dead code to remove.")


def blocking_errors(checked: Checked) -> list[Diagnostic]:
    """The first error of each module that fix-all leaves alone for it, but for those that are excused."""
    document = checked.document
    broken = [None] if document.refusal else list(filter(checked.has_errors, document.modules))
    if not broken:
        return []
    from hlo_lsp.ide.diagnostics.excuses import unexcused  # It imports every rule.

    return [error for module in broken for error in unexcused(document, gate.errors(checked, module))[:1]]

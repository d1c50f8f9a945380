"""Gathers the quick fixes for a diagnostic."""

from collections.abc import Callable
from functools import partial

from hlo_lsp.base.diagnostic import Diagnostic, Replacement
from hlo_lsp.base.text import LINE_END, Edit
from hlo_lsp.ide import error_fixes, hazards, wrapped_text
from hlo_lsp.ide.action import Action
from hlo_lsp.ide.dead_code import instructions
from hlo_lsp.verify.checked import Checked

_PROVIDERS: list[Callable[[Checked, Diagnostic], list[Action]]] = [
    instructions.actions,
    error_fixes.actions,
    hazards.actions,
    wrapped_text.actions,
]


def quick_fixes(checked: Checked, diagnostic: Diagnostic) -> list[Action]:
    only_choice = len(diagnostic.replacements) == 1
    simple = [
        Action(fix.title, partial(_edits, checked, fix), only_choice and not fix.is_guess)
        for fix in diagnostic.replacements
    ]
    return simple + [action for provider in _PROVIDERS for action in provider(checked, diagnostic)]


def is_fixed_by_fix_all(diagnostic: Diagnostic) -> bool:
    return diagnostic.code.startswith("dead-") or (
        diagnostic.code == "unused-parameter" and bool(diagnostic.subject)
    )


def fix_all(checked: Checked) -> Action:
    return Action("Remove all dead code", partial(instructions.fix_all, checked))


def _edits(checked: Checked, replacement: Replacement) -> list[Edit]:
    line_end = LINE_END.search(checked.document.lines[0])
    text = LINE_END.sub(line_end[0] if line_end else "\n", replacement.text)
    return wrapped_text.in_place(checked.document, [Edit(replacement.span.range, text)])

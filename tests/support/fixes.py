"""Before-and-after tests, written as one text whose changed lines start with `-` or `+`."""

from textwrap import dedent

from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide import code_actions
from hlo_lsp.ide.diagnostics import RULES, in_text_order
from hlo_lsp.verify.checked import Checked


def sides(diff):
    """The first column holds the marks."""
    lines = dedent(diff).strip("\n").split("\n")
    margin = int(any(line.startswith(("-", "+")) for line in lines))
    return ["".join(line[margin:] + "\n" for line in lines if not line.startswith(other)) for other in "+-"]


def dead_diagnostics(checked):
    checks = [rule.check_module for rule in RULES.values() if rule.is_dead_code]
    modules = checked.document.modules
    return in_text_order(found for module in modules for check in checks for found in check(module))


def quick_fixes(checked):
    return [
        action for found in dead_diagnostics(checked) for action in code_actions.quick_fixes(checked, found)
    ]


def fixed(text, title=None):
    """After fix-all, or the quick fix whose title starts so."""
    checked = Checked(text)
    if title is None:
        return apply_edits(checked.document.lines, code_actions.fix_all(checked).edits())
    action = next(action for action in quick_fixes(checked) if action.title.startswith(title))
    return apply_edits(checked.document.lines, action.edits())


def check(diff, title=None):
    before, after = sides(diff)
    assert [found.message for found in Checked(before).diagnostics() if found.severity == "error"] == []
    assert fixed(before, title) == after
    assert title or fixed(after) == after

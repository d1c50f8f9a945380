"""Gathers a document's diagnostics, and applies the user's settings to them."""

from bisect import insort_left, insort_right
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from operator import attrgetter
from typing import Any

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.excuses import unexcused, unexcused_in
from hlo_lsp.ide.diagnostics.registry import RULES
from hlo_lsp.ide.diagnostics.rule import Rule
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.checked import Checked

MOST_OF_A_CODE = 1000
_SEARCH_STEPS = 12  # About how many a binary search takes.
_FEW_LINES = 200  # Reading so many again after an edit is quicker than making an analysis.
_OF_MODULES = [rule for rule in RULES.values() if rule.check_module]
_TESTS = {rule.may_apply for rule in _OF_MODULES}
_code_of = attrgetter("code")


def local(checked: Checked, settings: DiagnosticSettings) -> list[Diagnostic]:
    """The diagnostics of syntax, names and shapes, which are known as soon as an edit is applied."""
    document = checked.document
    found = [each for rule in RULES.values() if rule.check_text for each in rule.check_text(document)]
    return _configured(document, unexcused(document, in_text_order(found + checked.diagnostics())), settings)


def whole_module(
    checked: Checked, settings: DiagnosticSettings, on_bug: Callable[[str, Exception], None]
) -> list[Diagnostic]:
    """Those that need an analysis. If one fails, `on_bug` hears of it and the others go on."""
    document = checked.document
    groups: list[list[Diagnostic]] = []
    for module in document.modules:
        try:
            rules = module.derived(_rules_for)
        except Exception as error:
            rules = _OF_MODULES
            on_bug("choosing the analyses", error)
        for rule in rules:
            try:
                is_on = settings.severity.get(rule.code) != OFF
                if is_on and rule.check_module and (own := module.derived(rule.check_module)):
                    groups.append(unexcused_in(document, module, _sorted_once(module, rule.code, own)))
            except Exception as error:
                on_bug(f"the analysis behind {rule.code}", error)
    return _configured(document, _merged(groups), settings)


def _rules_for(module: Module) -> list[Rule[Any]]:
    """Leaves out those that plainly have nothing to say. A larger module keeps its analyses through edits."""
    if not module.entry or not module.entry.root or module.fragment:
        return []
    if module.end_line - module.first_line >= _FEW_LINES:
        return _OF_MODULES
    passed = [test for test in _TESTS if test(module)]
    return [rule for rule in _OF_MODULES if rule.may_apply in passed]


def _merged(groups: list[list[Diagnostic]]) -> list[Diagnostic]:
    """Each group is in text order. A long one that an edit left alone is not sorted again."""
    at = max(range(len(groups)), key=lambda n: len(groups[n]), default=0)
    before, after = list(chain(*groups[:at])), list(chain(*groups[at + 1 :]))
    if not groups or (len(before) + len(after)) * _SEARCH_STEPS > len(groups[at]):
        return in_text_order(chain(*groups))
    merged = groups[at][:]
    for each in reversed(before):
        insort_left(merged, each, key=_place_of)
    for each in after:
        insort_right(merged, each, key=_place_of)
    return merged


def _sorted_once(module: Module, code: str, found: list[Diagnostic]) -> list[Diagnostic]:
    """A check gives the same list again if an edit changed nothing in it, and edits keep the order."""
    earlier, ordered = module.revisions.since(code)[0] or (None, [])
    if earlier is not found:
        ordered = in_text_order(found)
    module.revisions.keep(code, (found, ordered))
    return ordered


def capped(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Keeps the first thousand of each code. The last of those says how many were left out."""
    if len(diagnostics) <= MOST_OF_A_CODE:
        return diagnostics
    totals = Counter(map(_code_of, diagnostics))
    room = {code: min(total, MOST_OF_A_CODE) for code, total in totals.items()}
    kept: list[Diagnostic] = []
    wanted = sum(room.values())
    for each in diagnostics:
        if room[code := each.code]:
            room[code] -= 1
            if not room[code] and totals[code] > MOST_OF_A_CODE:
                note = f"({totals[code] - MOST_OF_A_CODE:,} more {code} diagnostics are not shown)"
                each = each.changed(message=f"{each.message} {note}")
            kept.append(each)
            if len(kept) == wanted:
                break
    return kept


def in_text_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=_place_of)


def _place_of(diagnostic: Diagnostic) -> tuple[int, int, Diagnostic]:
    anchor = diagnostic.anchor
    return anchor.line, anchor.column, diagnostic


def _configured(
    document: Document, diagnostics: list[Diagnostic], settings: DiagnosticSettings
) -> list[Diagnostic]:
    if not settings.severity and not document.is_dump:
        return diagnostics
    kept = []
    for diagnostic in diagnostics:
        rule = RULES[diagnostic.code]
        chosen = settings.severity.get(rule.code)
        if not chosen and rule.in_scheduled_dump and document.is_dump:
            module = document.module_at(diagnostic.anchor.line)
            chosen = rule.in_scheduled_dump if module and module.scheduled else None
        if chosen != OFF:
            kept.append(diagnostic.changed(level=Severity(chosen)) if chosen else diagnostic)
    return kept

"""Gathers a document's diagnostics, and applies the user's settings to them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import attrgetter

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.excuses import unexcused
from hlo_lsp.ide.diagnostics.registry import RULES
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.document import Document
from hlo_lsp.verify.checked import Checked

MOST_OF_A_CODE = 1000


def local(checked: Checked, settings: DiagnosticSettings) -> list[Diagnostic]:
    """The diagnostics of syntax, names and shapes, which are known as soon as an edit is applied."""
    document = checked.document
    found = [each for rule in RULES.values() if rule.check_text for each in rule.check_text(document)]
    return _configured(document, found + checked.diagnostics(), settings)


def whole_module(
    checked: Checked, settings: DiagnosticSettings, on_bug: Callable[[str, Exception], None]
) -> list[Diagnostic]:
    """Those that need an analysis. If one fails, `on_bug` hears of it and the others go on."""
    found: list[Diagnostic] = []
    modules = [
        each for each in checked.document.modules if each.entry and each.entry.root and not each.fragment
    ]
    for code, rule in RULES.items():
        if rule.check_module and settings.severity.get(code) != OFF:
            for module in modules:
                try:
                    found += module.derived(rule.check_module)
                except Exception as error:
                    on_bug(f"the analysis behind {code}", error)
    return _configured(checked.document, found, settings)


def capped(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Keeps the first thousand of each code. The last of those says how many were left out."""
    if len(diagnostics) <= MOST_OF_A_CODE:
        return diagnostics
    totals = Counter(diagnostic.code for diagnostic in diagnostics)
    seen: Counter[str] = Counter()
    kept = []
    for diagnostic in diagnostics:
        code = diagnostic.code
        seen[code] += 1
        if seen[code] == MOST_OF_A_CODE < totals[code]:
            note = f"({totals[code] - MOST_OF_A_CODE:,} more {code} diagnostics are not shown)"
            kept.append(replace(diagnostic, message=f"{diagnostic.message} {note}"))
        elif seen[code] <= MOST_OF_A_CODE:
            kept.append(diagnostic)
    return kept


def in_text_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=attrgetter("span.anchor.line", "span.anchor.column", "span.start"))


def _configured(
    document: Document, diagnostics: list[Diagnostic], settings: DiagnosticSettings
) -> list[Diagnostic]:
    kept = []
    for diagnostic in unexcused(document, in_text_order(diagnostics)):
        rule = RULES[diagnostic.code]
        chosen = settings.severity.get(rule.code)
        if not chosen and rule.in_scheduled_dump and document.is_dump:
            module = document.module_at(diagnostic.span.anchor.line)
            chosen = rule.in_scheduled_dump if module and module.scheduled else None
        if chosen != OFF:
            kept.append(replace(diagnostic, level=Severity(chosen)) if chosen else diagnostic)
    return kept

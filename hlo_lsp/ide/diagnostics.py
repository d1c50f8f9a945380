"""Gathers a document's diagnostics, and applies the user's settings to them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide import donation, hazards, wrapped_text
from hlo_lsp.ide.dead_code import instructions
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.checked import Checked

MOST_OF_A_CODE = 1000
# A scheduled dump is the compiler's last word: its backend took the precision, and chose what to carry.
_IN_A_SCHEDULED_DUMP = {"dead-element": Severity.HINT.value, "mixed-precision": OFF}

# Each analysis, and the codes that it gives.
_ANALYSES: list[tuple[Callable[[Module], list[Diagnostic]], tuple[str, ...]]] = [
    (instructions.diagnostics, ("dead-instruction", "dead-element", "dead-computation", "unused-parameter")),
    (hazards.diagnostics, ("interference",)),
    (donation.diagnostics, ("unused-donation",)),
]


def local(checked: Checked, settings: DiagnosticSettings) -> list[Diagnostic]:
    """Of syntax, names and shapes: known as soon as an edit is applied."""
    found = [*wrapped_text.diagnostics(checked.document), *checked.diagnostics()]
    return _configured(checked.document, found, settings)


def whole_module(
    checked: Checked, settings: DiagnosticSettings, on_bug: Callable[[str, Exception], None]
) -> list[Diagnostic]:
    """From the analyses. If one of them fails, `on_bug` hears of it and the others go on."""
    found = []
    for analysis, codes in _ANALYSES:
        if all(settings.severity.get(code) == OFF for code in codes):
            continue
        for module in checked.document.modules:
            try:
                if module.entry and module.entry.root and not module.fragment:
                    found += module.derived(analysis)
            except Exception as error:
                on_bug(f"the analysis behind {codes[0]}", error)
    return _configured(checked.document, found, settings)


def capped(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The first of each code; the last of those says how many were left out."""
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
    return sorted(diagnostics, key=lambda d: (d.span.anchor.line, d.span.anchor.column, d.span.start))


def _configured(
    document: Document, diagnostics: list[Diagnostic], settings: DiagnosticSettings
) -> list[Diagnostic]:
    kept = []
    for diagnostic in diagnostics:
        chosen = settings.severity.get(diagnostic.code) or _severity_in_dump(document, diagnostic)
        if chosen != OFF:
            kept.append(replace(diagnostic, level=Severity(chosen)) if chosen else diagnostic)
    return in_text_order(kept)


def _severity_in_dump(document: Document, diagnostic: Diagnostic) -> str | None:
    if not document.is_dump or diagnostic.code not in _IN_A_SCHEDULED_DUMP:
        return None
    modules = document.modules
    module = modules[bisect_right(modules, diagnostic.span.anchor.line, key=lambda m: m.first_line) - 1]
    return _IN_A_SCHEDULED_DUMP[diagnostic.code] if module.scheduled else None

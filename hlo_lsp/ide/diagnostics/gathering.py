"""Gathers a document's diagnostics, and applies the user's settings to them."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from operator import attrgetter

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.diagnostics.excuses import unexcused, unexcused_in
from hlo_lsp.ide.diagnostics.registry import RULES
from hlo_lsp.ide.diagnostics.versions import for_version
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.verify.checked import Checked

MOST_OF_A_CODE = 1000
_code_of = attrgetter("code")


def local(checked: Checked, settings: DiagnosticSettings) -> list[Diagnostic]:
    """The diagnostics of syntax, names and shapes, which are known as soon as an edit is applied."""
    document = checked.document
    found = [each for rule in RULES.values() if rule.check_text for each in rule.check_text(document)]
    found += for_version(document, checked.diagnostics(), settings.xla_version)
    return _configured(document, unexcused(document, in_text_order(found)), settings)


def whole_module(
    checked: Checked, settings: DiagnosticSettings, on_bug: Callable[[str, Exception], None]
) -> list[Diagnostic]:
    """Those that need an analysis. If one fails, `on_bug` hears of it and the others go on."""
    groups = by_code(checked, settings, on_bug)
    return groups[0] if len(groups) == 1 else in_text_order(chain.from_iterable(groups))


def by_code(
    checked: Checked,
    settings: DiagnosticSettings,
    on_bug: Callable[[str, Exception], None],
    only: Module | None = None,
) -> list[list[Diagnostic]]:
    """The same, in a list for each code that has any. Each list is in text order."""
    document = checked.document
    programs = list(filter(_is_program, [only] if only else document.modules))
    groups = []
    for rule in RULES.values():
        if settings.severity.get(rule.code) == OFF:
            continue
        found: list[Diagnostic] = []
        for module in programs if rule.check_module else ():
            try:
                if rule.check_module and (own := module.derived(rule.check_module)):
                    ordered = module.revisions.follow(_sort_again, own, key=rule.code).ordered
                    found += unexcused_in(document, module, ordered)
            except Exception as error:
                on_bug(f"the analysis behind {rule.code}", error)
        try:
            found += in_text_order(rule.check_file(document)) if rule.check_file and not only else ()
        except Exception as error:
            on_bug(f"the analysis behind {rule.code}", error)
        groups.append(_configured(document, found, settings))
    return list(filter(None, groups))


def _is_program(module: Module) -> bool:
    return bool(module.entry and module.entry.root and not module.fragment)


class _Sorted(NamedTuple):
    found: list[Diagnostic]
    ordered: list[Diagnostic]


def _sort_again(found: list[Diagnostic], earlier: _Sorted | None, _: Revision) -> _Sorted:
    """An edit keeps the order of the lines that it leaves, so the same diagnostics need no sorting."""
    return earlier if earlier and earlier.found == found else _Sorted(found, in_text_order(found))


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

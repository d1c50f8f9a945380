"""`filecheck`: FileCheck would skip this line, or refuse it.

    // CHECK_NEXT: negate([[NEVER_BOUND]])

It is reported in lit tests, and in the strings of a source file that holds HLO.
"""

from hlo_lsp.base.diagnostic import Diagnostic, Replacement, Severity
from hlo_lsp.ide.diagnostics.rule import Rule
from hlo_lsp.ir.document import Document
from hlo_lsp.syntax.file_check import has_directives
from hlo_lsp.syntax.ignores import EVERY_CODE, ignored_at
from hlo_lsp.syntax.statements import Junk


def check(document: Document) -> list[Diagnostic[None]]:
    host = document.host
    if not document.modules or not (host or has_directives(document.source)):
        return []
    from hlo_lsp.syntax.check_directives import mistakes
    from hlo_lsp.syntax.check_scripts import of_hlo_file, of_source_file

    lines = host.lines if host else document.lines
    found = []
    for script in of_source_file(host.code) if host else [of_hlo_file(document.source)]:
        for place, text, message, correction in mistakes(script):
            ignored = ignored_at(lines, place.line) | ignored_at(lines, script.first_line, past_code=True)
            if EVERY_CODE in ignored or RULE.code in ignored:
                continue
            span = Junk(text, *place).span(0, len(text))
            # Only a module's own string can be edited.
            can_mend = correction and (not host or host.region_at(place))
            fixes = (Replacement(f"Change to '{correction}'", span, correction),) if can_mend else ()
            found.append(RULE.diagnostic(span, message).changed(replacements=fixes))
    return found


RULE: Rule[None] = Rule("filecheck", Severity.WARNING, check_file=check)

"""`unused-donation`: a donated parameter that no output can reuse.

HloModule m, buffer_donor={ (0, {}) }
ENTRY main {
  x = f32[1024] parameter(0)                  // the caller gives up 4 KiB
  ROOT head = f32[8] slice(x), slice={[0:8]}  // but the only output has another size
}
"""

from hlo_lsp.analysis.memory.donation import Unused, unused_donors
from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity, Span
from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.ide.diagnostics.rule import Rule, described
from hlo_lsp.ir.attributes import buffer_donors, header_span, span_in
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import index_text


def check(module: Module) -> list[Diagnostic[None]]:
    unused = unused_donors(module)
    header = header_span(module, "buffer_donor") if unused else None
    if header is None:
        return []
    entries = {(d.number, d.at): (d.number_extent[0], d.at_extent[1]) for d in buffer_donors(module)}
    findings = [
        (each, span_in(header, entries[each.donor.instruction.number, each.donor.path])) for each in unused
    ]
    return described(module, _describe, findings)


def _describe(finding: tuple[Unused, Span]) -> Diagnostic[None]:
    found, entry = finding
    parameter, path, shape = found.donor
    name = shortened(parameter.name + (index_text(path) if path else ""))
    why = (
        "every output of that size already reuses another parameter"
        if found.outbid
        else "no output has that size in the same memory space"
    )
    message = f"'{name}' is donated, but its {size_text(shape.byte_size)} cannot be reused: {why}"
    return RULE.diagnostic(parameter.name_span, message, related=(Related(entry, "Donated here"),))


RULE: Rule[None] = Rule("unused-donation", Severity.INFORMATION, check_module=check)

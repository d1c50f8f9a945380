"""What is wrong on purpose in a test is no error."""

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.hosts.handling import Expectation
from hlo_lsp.verify.parser_errors import stops_parser

# Tests of a pass run without copy insertion, and XLA's test fixtures allow mixed precision.
_USUAL_IN_TESTS = ("interference", "mixed-precision")
_IGNORE_SHAPE = opcodes_with(Trait.IGNORES_SHAPE)  # So what they declare cannot change a test's outcome.


def is_habit(document: Document, found: Diagnostic) -> bool:
    """Tests write `f32[9] constant(0)` for an array whose values do not matter."""
    if _warned_opcode(found) != "constant":
        return False
    region = document.host and document.host.region_from(found.range.start)
    return not (region and region.is_fence)


def _warned_opcode(found: Diagnostic) -> str:
    """That of an instruction whose shape XLA accepts, although it does not fit. Else ""."""
    is_warning = found.code == "shape-mismatch" and found.severity is Severity.WARNING
    return found.anchor.opcode if is_warning and isinstance(found.anchor, Instruction) else ""


def as_test_means(document: Document, module: Module, found: Diagnostic) -> Diagnostic:
    """A note in place of an error or a warning that the test around the string accepts."""
    host, region = document.host, document.region_of(module)
    if not host or not region or region.is_fence or found.severity not in (Severity.ERROR, Severity.WARNING):
        return found
    if found.code in _USUAL_IN_TESTS or _warned_opcode(found) in _IGNORE_SHAPE:
        return found.changed(level=Severity.INFORMATION)
    expectation = host.handling_of(region).expectation
    if expectation is Expectation.FAILS:
        why = "the test expects a failure"
    elif expectation is Expectation.PARSES and not stops_parser(module, found):
        why = "the test parses this module unverified"
    else:
        return found
    return found.changed(message=f"{found.message} ({why})", level=Severity.INFORMATION)

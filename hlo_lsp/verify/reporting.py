"""One mistake gets one diagnostic, so errors that may only follow from another are left out."""

from bisect import bisect_left, bisect_right

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import position_of, text_order
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.verify.instruction import may_follow_from
from hlo_lsp.verify.verifier import Verifier, has_error


def reported(document: Document, verifier: Verifier) -> list[Diagnostic]:
    """What the parser, the linker and the verifier found in one module."""
    module = verifier.module
    kept = document.diagnostics(module)
    if not (
        verifier.of_instructions or verifier.of_context or verifier.of_computations or verifier.of_module
    ):
        return kept
    suspects = _Suspects(document, verifier)
    of_module = suspects.module_findings()
    module_spans = {diagnostic.span for diagnostic in of_module}
    module_anchors = {span.anchor for span in module_spans}
    for instruction in sorted({**verifier.of_instructions, **verifier.of_context}, key=text_order):
        if instruction is module.cut:
            continue
        found = verifier.of_instructions.get(instruction, [])
        if of_module:
            found = [d for d in found if d.anchor not in module_anchors or d.span not in module_spans]
        if instruction in verifier.of_context and not suspects.is_incomplete(instruction.computation):
            found = found + verifier.of_context[instruction]
        kept += _without_mismatches(found) if suspects.explain(instruction, found) else found
    for computation in sorted(verifier.of_computations, key=position_of):
        found = verifier.of_computations[computation]
        if not suspects.is_incomplete(computation):
            kept += _without_mismatches(found) if suspects.has_faulty_root(computation) else found
    return kept + of_module


def _without_mismatches(found: list[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in found if diagnostic.code != "shape-mismatch"]


class _Suspects:
    """Says which findings may only follow from a mistake that is reported elsewhere."""

    def __init__(self, document: Document, verifier: Verifier) -> None:
        self._document = document
        self._verifier = verifier
        self._error_lines = sorted(
            error.anchor.line for error in verifier.module.errors if error.code == "syntax"
        )

    def is_faulty(self, instruction: Instruction) -> bool:
        return (
            bool(instruction.errors)
            or has_error(self._verifier.of_instructions.get(instruction, ()))
            or has_error(self._verifier.of_context.get(instruction, ()))
        )

    def has_faulty_root(self, computation: Computation) -> bool:
        return computation.root is None or len(computation.roots) > 1 or self.is_faulty(computation.root)

    def is_incomplete(self, computation: Computation) -> bool:
        """Whether a parameter, a user or the root may be hidden in broken text."""
        opening, closing = computation.opening, computation.closing
        if not opening or not closing:
            return not computation.module.bare
        if self._document.is_troubled(computation):
            return True
        first = bisect_left(self._error_lines, opening.line)
        return first < bisect_right(self._error_lines, closing.line)

    def module_findings(self) -> list[Diagnostic]:
        module, found = self._verifier.module, self._verifier.of_module
        entry, header = module.entry, module.header
        if not entry or module.fragment or (header and header.errors) or self.is_incomplete(entry):
            return []
        if self.has_faulty_root(entry) or has_error(self._verifier.of_computations.get(entry, ())):
            return _without_mismatches(found)
        # Without `ENTRY`, the real entry may have been cut off, and then nothing in the header fits.
        return found if entry.opening and entry.opening.is_entry else found[:1]

    def explain(self, instruction: Instruction, found: list[Diagnostic]) -> bool:
        if not any(each.code == "shape-mismatch" for each in found) or not has_error(found):
            return False
        if any(self.is_incomplete(callee) for callee in instruction.callees if not callee.implicit):
            return True
        return may_follow_from(instruction, self.is_faulty)

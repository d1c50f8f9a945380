"""A document that is parsed, linked and verified, and stays so under edits."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import position_of, text_order
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.verify.instruction import may_follow_from
from hlo_lsp.verify.verifier import Verifier, has_error

_EDITS_WORTH_A_FRESH_READ = 1 / 50  # Of the number of lines.


class Checked:
    def __init__(self, text: str, fast: bool = True, is_dump: bool = False) -> None:
        self.document = Document(text, fast, is_dump)
        self._clean: dict[object, set[object]] = {}
        self._verifiers: dict[Module, Verifier] = {}
        self._verify()

    def apply(self, edits: list[Edit]) -> None:
        """Apply edits that all refer to the present text, as a fix's do."""
        lines = self.document.lines
        if len(edits) > 50 + len(lines) * _EDITS_WORTH_A_FRESH_READ:
            whole = Range(Position(0, 0), Position(len(lines), 0))
            self.apply_in_turn([Edit(whole, apply_edits(lines, edits))])
        else:
            self.apply_in_turn(sorted(edits, key=lambda edit: edit.range)[::-1])

    def apply_in_turn(self, edits: Iterable[Edit]) -> None:
        """Apply edits that each refer to the text that the one before left, as an editor's do."""
        self.document.apply(edits)
        self._verify()

    def diagnostics(self, module: Module | None = None) -> list[Diagnostic]:
        """What the parser, the linker and the verifier found."""
        if self.document.refusal:
            return [self.document.refusal]
        return [found for each in ([module] if module else self.document.modules) for found in self._of(each)]

    def has_errors(self, module: Module) -> bool:
        if self.document.is_troubled(module):
            return True
        verifier = self._verifiers[module]
        groups = (verifier.of_instructions, verifier.of_context, verifier.of_computations)
        return has_error(verifier.of_module) or any(
            has_error(found) for group in groups for found in group.values()
        )

    def _verify(self) -> None:
        modules = self.document.modules
        for module, changes in self.document.take_changes().items():
            if module in self._verifiers and module is self.document.module_at(module.first_line):
                self._verifiers[module].update(changes)
        if list(self._verifiers) != modules:
            # Rules for shardings and collectives read the number of devices from the header.
            keys = {m: tuple(map(m.attributes.get, ("replica_count", "num_partitions"))) for m in modules}
            self._clean = {key: self._clean.get(key, set()) for key in keys.values()}
            known = self._verifiers
            self._verifiers = {m: known.get(m) or Verifier(m, self._clean[key]) for m, key in keys.items()}

    def _of(self, module: Module) -> Iterator[Diagnostic]:
        """One mistake gets one diagnostic, so errors that may only follow from another are left out."""
        yield from self.document.diagnostics(module)
        verifier = self._verifiers[module]
        if not (
            verifier.of_instructions or verifier.of_context or verifier.of_computations or verifier.of_module
        ):
            return
        suspects = _Suspects(self.document, verifier)
        of_module = suspects.module_findings()
        module_spans = {diagnostic.span for diagnostic in of_module}
        for instruction in sorted({*verifier.of_instructions, *verifier.of_context}, key=text_order):
            if instruction is module.cut:
                continue
            found = [d for d in verifier.of_instructions.get(instruction, ()) if d.span not in module_spans]
            if not suspects.is_incomplete(instruction.computation):
                found += verifier.of_context.get(instruction, ())
            yield from _without_mismatches(found) if suspects.explain(instruction, found) else found
        for computation in sorted(verifier.of_computations, key=position_of):
            found = verifier.of_computations[computation]
            if not suspects.is_incomplete(computation):
                yield from _without_mismatches(found) if suspects.has_faulty_root(computation) else found
        yield from of_module


def _without_mismatches(found: list[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in found if diagnostic.code != "shape-mismatch"]


class _Suspects:
    """Says which findings may only follow from a mistake that is reported elsewhere."""

    def __init__(self, document: Document, verifier: Verifier) -> None:
        self._document = document
        self._verifier = verifier
        self._error_lines = sorted(
            error.span.anchor.line for error in verifier.module.errors if error.code == "syntax"
        )

    def is_faulty(self, instruction: Instruction) -> bool:
        verifier = self._verifier
        own = (*verifier.of_instructions.get(instruction, ()), *verifier.of_context.get(instruction, ()))
        return bool(instruction.errors) or any(d.severity is Severity.ERROR for d in own)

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
        if not has_error(found):
            return False
        if any(self.is_incomplete(callee) for callee in instruction.callees if not callee.implicit):
            return True
        return may_follow_from(instruction, self.is_faulty)

"""A document that is parsed, linked and verified, and stays so under edits."""

from collections.abc import Iterable

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.reporting import reported
from hlo_lsp.verify.verifier import Verifier, has_error

_EDITS_WORTH_A_FRESH_READ = 1 / 50  # Of the number of lines.


class Checked:
    def __init__(
        self, text: str, fast: bool = True, is_dump: bool = False, like: Document | None = None
    ) -> None:
        self.document = Document(text, fast, is_dump, like)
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
        verifiers = map(self._verifiers.__getitem__, [module] if module else self.document.modules)
        return [found for verifier in verifiers for found in reported(self.document, verifier)]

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
            self._verifiers = {m: self._verifiers.get(m) or Verifier(m) for m in modules}

"""The values of a module's last run, in an inlay hint and a hover.

They are kept by name, since they outlive edits. Those of a module that has since been edited are stale.
"""

from collections.abc import Iterator

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.inlay_hints import Hint, HintKind
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.reports.run.records import InstructionValue, ShownInstruction
from hlo_lsp.reports.run.view import iterations_text, leaf_text
from hlo_lsp.reports.words import written_name


class _Room(NamedTuple):
    leaves: int
    elements: int
    digits: int


MOST_ELEMENTS = 16
_IN_HINT, _IN_HOVER = _Room(3, 6, 3), _Room(8, MOST_ELEMENTS, 7)
_LONGEST_HINT = 100


class ModuleAsRun(NamedTuple):
    """Enough to find a module again in a later version of its document."""

    number: int
    module_count: int
    lines: list[str]

    @classmethod
    def of(cls, document: Document, module: Module) -> "ModuleAsRun":
        return cls(document.modules.index(module), len(document.modules), _lines(document, module))

    def find(self, document: Document) -> tuple[Module | None, bool]:
        """With whether it has been edited. Tests give many modules one name, so that cannot tell."""
        modules = document.modules
        in_place = modules[self.number] if len(modules) == self.module_count else None
        candidates = filter(None, [in_place, *modules])
        same = next((each for each in candidates if _lines(document, each) == self.lines), None)
        return (same, False) if same else (in_place, True)


def _lines(document: Document, module: Module) -> list[str]:
    """A source file's own code is blank here, so an edit to that changes nothing."""
    return [line for line in document.lines[module.first_line : module.end_line] if line.strip()]


class ShownRun(NamedTuple):
    module: ModuleAsRun
    instructions: dict[str, ShownInstruction]  # By `written_name`.
    seed: int
    iterations: tuple[int, ...]
    basis: str  # Where it ran, and on which arguments.
    has_loop: bool
    has_odd_value: bool  # A NaN or an infinity.

    def hints(self, document: Document, first_line: int, last_line: int) -> Iterator[Hint]:
        """After the operands. A constant's value is in the text already."""
        module, is_stale = self.module.find(document)
        for each in paced(document.statements_between(first_line, last_line)):
            if type(each) is not Instruction or each.computation.module is not module:
                continue
            shown = self.instructions.get(written_name(each))
            if shown and not each.anonymous and each.kind != "constant":
                value = shown.values[0] if shown.values else None
                text = shortened(_value_text(value, _IN_HINT), _LONGEST_HINT) if value else self._lack(shown)
                when = f" ({iterations_text(value.iterations)})" if value and value.iterations else ""
                yield *each.after_operands(), f"{'stale ' if is_stale else ''}→ {text}{when}", HintKind.FIGURE

    def note(self, document: Document, instruction: Instruction) -> str:
        module, is_stale = self.module.find(document)
        shown = self.instructions.get(written_name(instruction))
        if not shown or instruction.computation.module is not module:
            return ""
        parts = [self._lack(shown)]
        if shown.values:
            value = shown.values[0]
            parts = [_value_text(value, _IN_HOVER)]
            parts += [f"in {iterations_text(value.iterations)} (from 0)"] if value.iterations else []
            parts += [f"on device {value.device}"] if value.device else []
        parts += [f"of {counted(shown.runs, 'run')} in all"] if shown.runs > 1 else []
        stale = "Stale, as the module has been edited since it ran: " if is_stale else ""
        return f"{stale}{', '.join(parts)}. {self.basis}"

    def _lack(self, shown: ShownInstruction) -> str:
        is_elsewhere = shown.runs and self.iterations
        return f"not run in {iterations_text(self.iterations)}" if is_elsewhere else "not run"


def _value_text(value: InstructionValue, room: _Room) -> str:
    texts = [
        leaf_text(leaf, room.elements, room.digits) or leaf.shape for leaf in value.leaves[: room.leaves]
    ]
    if len(value.leaves) == 1:
        return texts[0]
    more = len(value.leaves) - len(texts)
    return f"({'; '.join([*texts, f'{more:,} more'] if more else texts)})"

"""Removes dead code: all of it, as XLA's `HloModuleDCE` does, or one piece for a quick fix."""

from dataclasses import dataclass, field
from typing import Self

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, liveness_of
from hlo_lsp.analysis.liveness.masks import missing
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.pruning import prune
from hlo_lsp.rewrite.dce.removal import (
    Piece,
    Removal,
    dead_graph,
    element_owners,
    everything_dead,
    is_written_apart,
)
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.spared import spared_names
from hlo_lsp.rewrite.splices import Splice, as_edits, chained
from hlo_lsp.syntax.shape import index_text
from hlo_lsp.verify.checked import Checked

_MOST_ROUNDS = 50  # One is the rule; removing code can show that a loop passes more through.
_NOUNS = ("element", "instruction", "parameter", "computation")


@dataclass
class HloModuleDCE:
    """The text without its dead code, the changes that make it, and the names of what was removed."""

    text: str
    splices: list[Splice] = field(default_factory=list)
    removed: dict[str, list[str]] = field(default_factory=lambda: {noun: [] for noun in _NOUNS})

    @classmethod
    def run(cls, checked: Checked, in_place: bool = False) -> Self:
        """Remove dead code until there is none, except what `spared_names` gives.

        Each round analyses what the last one left. Unless `checked` may be changed, the first makes a copy.
        """
        document = checked.document
        result = cls(document.text)
        spared = [spared_names(document, module) for module in document.modules]
        for _ in range(_MOST_ROUNDS):
            editor = Editor(checked.document.lines)
            for module, names in zip(checked.document.modules, spared, strict=True):
                if not checked.has_errors(module):
                    liveness = HloLivenessAnalysis(module, names) if names else liveness_of(module)
                    removal = everything_dead(liveness)
                    prune(editor, liveness, removal)
                    result._record(removal)
            splices = editor.splices()
            if not splices:
                break
            edits = as_edits(checked.document.lines, splices)
            if in_place:
                gate.apply_preserving(checked, edits)
            else:
                checked, in_place = gate.preview(checked, edits)[1], True
            result.splices = chained(result.splices, splices, editor.text)
            result.text = checked.document.text
        return result

    def _record(self, removal: Removal) -> None:
        for instruction in removal.instructions:
            if not instruction.anonymous:
                noun = "parameter" if instruction.kind == "parameter" else "instruction"
                self.removed[noun].append(instruction.name)
        self.removed["computation"] += [each.name for each in removal.computations if is_written_apart(each)]
        for holder in element_owners(removal.masks):
            assert holder.shape
            lost = missing(holder.shape, removal.masks[holder])
            self.removed["element"] += [holder.name + index_text(index) for index, _, _ in lost]


def remove_all(checked: Checked) -> gate.Verified:
    """Each round has passed the gate."""
    return gate.Verified(as_edits(checked.document.lines, HloModuleDCE.run(checked).splices))


def remove(checked: Checked, module: Module, pieces: list[Piece]) -> gate.Verified:
    """Remove some dead pieces, with the dead code that reads them and whatever only they read."""
    removal = dead_graph(module).removal(pieces)
    edits = gate.drafted(checked, lambda editor: prune(editor, liveness_of(module), removal))
    return gate.preserving(checked, edits)

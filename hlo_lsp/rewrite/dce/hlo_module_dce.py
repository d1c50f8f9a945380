"""The fixes for dead code. Each result is parsed and verified before it is handed out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, liveness_of
from hlo_lsp.analysis.liveness.masks import missing
from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.rewrite.dce.pass_through import pass_through
from hlo_lsp.rewrite.dce.pruning import prune
from hlo_lsp.rewrite.dce.removal import Piece, Removal, dead_graph, element_owners, everything_dead
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.file_check import spared_names
from hlo_lsp.rewrite.splices import Splice, as_edits, chained, spliced
from hlo_lsp.syntax.shape import index_text
from hlo_lsp.verify.checked import Checked

_MOST_ROUNDS = 50  # One is the rule; removing code can show that a loop passes more through.


@dataclass
class Cleanup:
    """What removing all dead code does to a document."""

    text: str
    splices: list[Splice] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    computations: list[str] = field(default_factory=list)
    elements: list[str] = field(default_factory=list)


def clean_up(checked: Checked) -> Cleanup:
    """Remove dead code until there is none, but for what a `// CHECK` comment names."""
    document = checked.document
    cleanup = Cleanup(document.text)
    spared = [spared_names(document.lines, module) for module in document.modules]
    for _ in range(_MOST_ROUNDS):
        editor = Editor(checked.document.lines)
        for module, names in zip(checked.document.modules, spared, strict=True):
            if not checked.has_errors(module):
                liveness = HloLivenessAnalysis(module, names) if names else liveness_of(module)
                removal = everything_dead(liveness)
                prune(editor, liveness, removal)
                _record(cleanup, removal)
        splices = editor.splices()
        if not splices:
            break
        cleanup.splices = chained(cleanup.splices, splices, editor.text)
        cleanup.text = spliced(editor.text, splices)
        checked = verified(checked, cleanup.text)
    return cleanup


def remove_all(checked: Checked) -> list[Edit]:
    return as_edits(checked.document.lines, clean_up(checked).splices)


def remove(checked: Checked, module: Module, pieces: list[Piece]) -> list[Edit]:
    """Remove some dead pieces, with the dead code that reads them and whatever only they read."""
    removal = dead_graph(module).removal(pieces)
    return _edits(checked, lambda editor: prune(editor, liveness_of(module), removal))


def pass_elements_through(checked: Checked, loop: Instruction, numbers: list[int]) -> list[Edit]:
    return _edits(checked, lambda editor: pass_through(editor, loop, numbers))


def _edits(checked: Checked, rewrite: Callable[[Editor], None]) -> list[Edit]:
    lines = checked.document.lines
    editor = Editor(lines)
    rewrite(editor)
    splices = editor.splices()
    verified(checked, spliced(editor.text, splices))
    return as_edits(lines, splices)


def verified(before: Checked, text: str) -> Checked:
    after = Checked(text, is_dump=before.document.is_dump)
    if list(map(_signature, after.document.modules)) != list(map(_signature, before.document.modules)):
        raise Refused("The fix was withheld: it would change the entry's signature.")
    for old, new in zip(before.document.modules, after.document.modules, strict=True):
        if after.has_errors(new):
            known, found = _errors(before, old), _errors(after, new)
            if len(found) > len(known):
                added = next((message for message in found if message not in known), found[0])
                raise Refused(f"The fix was withheld, as it would add an error: {added}")
    return after


def _errors(checked: Checked, module: Module) -> list[str]:
    return [found.message for found in checked.diagnostics(module) if found.severity is Severity.ERROR]


def _signature(module: Module) -> list[object]:
    entry = module.entry
    ends = [*entry.parameters, entry.root] if entry and entry.root else []
    return [end.shape and end.shape.bare for end in ends]


def _record(cleanup: Cleanup, removal: Removal) -> None:
    for instruction in removal.instructions:
        if not instruction.anonymous:
            (cleanup.parameters if instruction.kind == "parameter" else cleanup.instructions).append(
                instruction.name
            )
    cleanup.computations += [
        each.name for each in removal.computations if each.opening and not each.opening.inline
    ]
    for holder in element_owners(removal.masks):
        assert holder.shape
        lost = missing(holder.shape, removal.masks[holder])
        cleanup.elements += [holder.name + index_text(index) for index, _, _ in lost]

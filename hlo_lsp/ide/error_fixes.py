"""Quick fixes for `shape-mismatch` and `mixed-precision` that have to be worked out.

```
b = f32[4] negate(a)      // `a` is now f32[8]
```
"Change `b` to f32[8]" rewrites that one shape. Carrying it on also rewrites the shapes that follow
from it: users, callees' parameters, typed operands, signatures and `entry_computation_layout`.
"""

from collections.abc import Callable

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.text import Edit
from hlo_lsp.ide.action import Action
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.converts import insert_converts
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.reshape import carry, declare
from hlo_lsp.rewrite.splices import as_edits
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.compatibility import brief, compatible
from hlo_lsp.verify.findings import Proposal, quoted
from hlo_lsp.verify.precision import Conversions


def actions(checked: Checked, diagnostic: Diagnostic) -> list[Action]:
    subject = diagnostic.subject
    if isinstance(subject, Proposal):
        return _shape_actions(checked, subject)
    if isinstance(subject, Conversions) and _has_room_for_converts(subject.instruction):
        types = ", ".join(dict.fromkeys(subject.operand_types.values()))
        title = f"Insert a convert to {types}" if types else "Insert a convert for the result"
        return [_action(checked, title, lambda editor: insert_converts(editor, *subject), preferred=True)]
    return []


def _has_room_for_converts(instruction: Instruction) -> bool:
    """An async computation holds just one operation."""
    callers = instruction.computation.callers
    return not instruction.anonymous and all(caller.opcode != "async-start" for caller in callers)


def _shape_actions(checked: Checked, proposal: Proposal) -> list[Action]:
    instruction, shape = proposal
    name, declared = quoted(instruction), instruction.declared
    if not declared or compatible(declared, shape):
        title = f"Carry the shape of {name} on to its users and signatures"
        return [_action(checked, title, lambda editor: carry(editor, *proposal))]
    title = f"Change {name} to {brief(shape)}"
    return [
        _action(checked, title, lambda editor: declare(editor, *proposal), preferred=True),
        _action(
            checked,
            f"{title}, and carry it on to users and signatures",
            lambda editor: carry(editor, *proposal),
        ),
    ]


def _action(
    checked: Checked, title: str, rewrite: Callable[[Editor], None], preferred: bool = False
) -> Action:
    def edits() -> list[Edit]:
        editor = Editor(checked.document.lines)
        rewrite(editor)
        return as_edits(checked.document.lines, editor.splices())

    return Action(title, edits, preferred)

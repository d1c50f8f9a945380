"""`unused-parameter`: its computation never reads it, so callers pass it for nothing.

    spare = f32[4] parameter(1)    // Greyed out.

The fix removes it and its arguments. The entry's parameters stay, so they have no subject and no fix.
"""

from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.rule import Action, Rule
from hlo_lsp.ide.liveness_notes import why_dead
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.verify.checked import Checked


def check(module: Module) -> list[Diagnostic[Instruction]]:
    liveness, found = liveness_of(module), []
    inputs = set(liveness.unread_inputs)
    for parameter in paced([*liveness.dead, *liveness.unread_inputs]):
        if (parameter.kind == "parameter" or parameter in inputs) and not parameter.anonymous:
            subject = None if parameter in inputs else parameter
            stays = "" if subject else "; it stays, as part of the entry's signature"
            message = f"'{parameter.name}' {why_dead(liveness, parameter)}{stays}"
            found.append(RULE.diagnostic(parameter.whole, message, subject))
    return found


def fixes(checked: Checked, diagnostic: Diagnostic[Instruction]) -> list[Action]:
    if not (dead := diagnostic.subject):
        return []
    edits = partial(remove, checked, dead.computation.module, [(dead, 0)])
    return [Action(f"Remove the parameter '{dead.name}' and what is passed for it", edits, preferred=True)]


RULE: Rule[Instruction] = Rule(
    "unused-parameter", Severity.HINT, check_module=check, fixes=fixes, is_dead_code=True, is_greyed_out=True
)

"""`dead-instruction`: nothing live reads the result, so XLA will remove the instruction.

    spare = f32[4] abs(x)          // Greyed out.
    ROOT result = f32[4] negate(x)

The fix removes it, with the dead code that reads it.
"""

from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.rule import Action, Rule, described
from hlo_lsp.ide.liveness_notes import why_dead
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.verify.checked import Checked


def check(module: Module) -> list[Diagnostic[Instruction]]:
    liveness = liveness_of(module)
    dead = [each for each in liveness.dead if not each.anonymous and each.kind != "parameter"]
    return described(module, _describe, [(each, why_dead(liveness, each)) for each in paced(dead)])


def _describe(finding: tuple[Instruction, str]) -> Diagnostic[Instruction]:
    dead, why = finding
    return RULE.diagnostic(dead.whole, f"'{dead.name}' {why}", dead)


def fixes(checked: Checked, diagnostic: Diagnostic[Instruction]) -> list[Action]:
    dead = diagnostic.subject
    assert dead
    module = dead.computation.module
    title = f"Remove '{dead.name}'" + (" and the dead code that reads it" if dead.users else "")
    if dead.kind == "while" and not liveness_of(module).alive.isdisjoint(dead.users):
        title = f"Remove the loop '{dead.name}' and read its initial values instead"
    return [Action(title, partial(remove, checked, module, [(dead, 0)]), preferred=True)]


RULE: Rule[Instruction] = Rule(
    "dead-instruction", Severity.HINT, check_module=check, fixes=fixes, is_dead_code=True, is_greyed_out=True
)

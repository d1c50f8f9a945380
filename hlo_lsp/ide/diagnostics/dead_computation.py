"""`dead-computation`: nothing live calls it, so XLA will remove it.

    spare { ROOT one = f32[] constant(1) }      // Greyed out.
    ENTRY main { ROOT x = f32[] parameter(0) }

The fix removes it, with the dead code that calls it.
"""

from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.rule import Action, Rule
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.verify.checked import Checked


def check(module: Module) -> list[Diagnostic[Computation]]:
    found = []
    for dead in paced(liveness_of(module).dead_computations):
        if dead.opening and dead.closing and dead.parts and not dead.opening.inline:
            how = "only called by dead code" if dead.callers else "never called"
            message = f"The computation '{dead.name}' is {how}"
            found.append(RULE.diagnostic(dead.parts.whole, message, dead, last=dead.closing.whole))
    return found


def fixes(checked: Checked, diagnostic: Diagnostic[Computation]) -> list[Action]:
    dead = diagnostic.subject
    assert dead
    callers = " and the dead code that calls it" if dead.callers else ""
    edits = partial(remove, checked, dead.module, [(dead, 0)])
    return [Action(f"Remove the computation '{dead.name}'{callers}", edits, preferred=True)]


RULE: Rule[Computation] = Rule(
    "dead-computation", Severity.HINT, check_module=check, fixes=fixes, is_dead_code=True, is_greyed_out=True
)

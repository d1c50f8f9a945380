"""`dead-computation`: nothing live calls it, so XLA will remove it.

    spare { ROOT one = f32[] constant(1) }      // Greyed out.
    ENTRY main { ROOT x = f32[] parameter(0) }

The fix removes it, with the dead code that calls it.
"""

from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.liveness.plainly_live import may_have_dead_code
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.rule import Action, Rule, described
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.verify.checked import Checked


def check(module: Module) -> list[Diagnostic[Computation]]:
    everything = liveness_of(module).dead_computations
    if not everything:
        return []
    earlier: tuple[list[Computation], list[Diagnostic[Computation]]] | None
    found: list[Diagnostic[Computation]]
    earlier, revision = module.revisions.since(check)
    if earlier and earlier[0] is everything and not revision.regrouped and not _changes_callers(revision):
        found = earlier[1]
    else:
        dead = [each for each in everything if each.closing and each.opening and not each.opening.inline]
        found = described(module, _describe, [(each, bool(each.callers)) for each in dead])
    module.revisions.keep(check, (everything, found))
    return found


def _changes_callers(revision: Revision) -> bool:
    return any(each.callees or (before and before.callees) for each, before in revision.changed.items())


def _describe(finding: tuple[Computation, bool]) -> Diagnostic[Computation]:
    dead, is_called = finding
    assert dead.opening and dead.closing
    message = (
        f"The computation '{dead.name}' is {'only called by dead code' if is_called else 'never called'}"
    )
    return RULE.diagnostic(dead.opening.whole, message, dead, last=dead.closing.whole)


def fixes(checked: Checked, diagnostic: Diagnostic[Computation]) -> list[Action]:
    dead = diagnostic.subject
    assert dead
    callers = " and the dead code that calls it" if dead.callers else ""
    edits = partial(remove, checked, dead.module, [(dead, 0)])
    return [Action(f"Remove the computation '{dead.name}'{callers}", edits, preferred=True)]


RULE: Rule[Computation] = Rule(
    "dead-computation",
    Severity.HINT,
    check_module=check,
    may_apply=may_have_dead_code,
    fixes=fixes,
    is_dead_code=True,
    is_greyed_out=True,
)

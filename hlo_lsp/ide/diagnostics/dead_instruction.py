"""`dead-instruction`: nothing live reads the result, so XLA will remove the instruction.

    spare = f32[4] abs(x)          // Greyed out.
    ROOT result = f32[4] negate(x)

The fix removes it, with the dead code that reads it.
"""

from functools import partial
from typing import NamedTuple

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import died_or_revived, liveness_of
from hlo_lsp.analysis.liveness.plainly_live import may_have_dead_code
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ide.diagnostics.rule import Action, Rule
from hlo_lsp.ide.liveness_notes import why_dead
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.verify.checked import Checked


class _Reported(NamedTuple):
    dead: list[Instruction]
    by_instruction: dict[Instruction, Diagnostic[Instruction]]
    found: list[Diagnostic[Instruction]]


def check(module: Module) -> list[Diagnostic[Instruction]]:
    """After an edit, only what died or changed is described again, along with its operands."""
    liveness = liveness_of(module)
    if not liveness.dead:
        return []
    earlier: _Reported | None
    earlier, revision = module.revisions.since(check)
    module.revisions.drop(check)
    if earlier and not (revision.renamed or revision.regrouped):
        known = earlier.by_instruction
        flipped = died_or_revived(earlier.dead, liveness.dead)
        stale = flipped | revision.reworded | revision.changed.keys() | revision.operands_of_changed()
        stale.update(operand for each in flipped for operand in each.operands)
        for each in stale:
            known.pop(each, None)
        wanted = list(stale.intersection(liveness.dead))
    else:
        known, wanted = {}, liveness.dead
    for each in paced(wanted):
        if not each.anonymous and each.kind != "parameter":
            known[each] = RULE.diagnostic(each.whole, f"'{each.name}' {why_dead(liveness, each)}", each)
    found = list(filter(None, map(known.get, liveness.dead)))
    found = earlier.found if earlier and earlier.found == found else found
    module.revisions.keep(check, _Reported(liveness.dead, known, found))
    return found


def fixes(checked: Checked, diagnostic: Diagnostic[Instruction]) -> list[Action]:
    dead = diagnostic.subject
    assert dead
    module = dead.computation.module
    title = f"Remove '{dead.name}'" + (" and the dead code that reads it" if dead.users else "")
    if dead.kind == "while" and not liveness_of(module).alive.isdisjoint(dead.users):
        title = f"Remove the loop '{dead.name}' and read its initial values instead"
    return [Action(title, partial(remove, checked, module, [(dead, 0)]), preferred=True)]


RULE: Rule[Instruction] = Rule(
    "dead-instruction",
    Severity.HINT,
    check_module=check,
    may_apply=may_have_dead_code,
    fixes=fixes,
    is_dead_code=True,
    is_greyed_out=True,
)

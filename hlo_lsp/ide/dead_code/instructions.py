"""`dead-instruction`, `dead-computation` and `unused-parameter`, and the way in to all dead-code features.

spare = f32[4] abs(x)          // Greyed out.
ROOT result = f32[4] negate(x)
"""

from collections.abc import Iterator
from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, liveness_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.ide.action import Action
from hlo_lsp.ide.dead_code import elements as dead_elements
from hlo_lsp.ide.dead_code.notes import liveness_note, why_dead
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.rewrite.dce.hlo_module_dce import remove_all as fix_all
from hlo_lsp.verify.checked import Checked

__all__ = ["actions", "diagnostics", "fix_all", "liveness_note"]


def diagnostics(module: Module) -> list[Diagnostic]:
    liveness = liveness_of(module)
    return [*dead_elements.diagnostics(liveness), *_computations(liveness), *_instructions(liveness)]


def actions(checked: Checked, diagnostic: Diagnostic) -> list[Action]:
    subject = diagnostic.subject
    if diagnostic.code == "dead-element" and isinstance(subject, Instruction):
        return dead_elements.actions(checked, subject)
    if diagnostic.code == "dead-computation" and isinstance(subject, Computation):
        module = subject.module
        title = f"Remove the computation '{subject.name}'" + " and the dead code that calls it" * bool(
            subject.callers
        )
    elif diagnostic.code in ("dead-instruction", "unused-parameter") and isinstance(subject, Instruction):
        module = subject.computation.module
        title = _title(subject)
    else:
        return []
    return [Action(title, partial(remove, checked, module, [(subject, 0)]), preferred=True)]


def _title(instruction: Instruction) -> str:
    if instruction.kind == "parameter":
        return f"Remove the parameter '{instruction.name}' and what is passed for it"
    alive = liveness_of(instruction.computation.module).alive
    if instruction.kind == "while" and not alive.isdisjoint(instruction.users):
        return f"Remove the loop '{instruction.name}' and read its initial values instead"
    return f"Remove '{instruction.name}'" + " and the dead code that reads it" * bool(instruction.users)


def _computations(liveness: HloLivenessAnalysis) -> Iterator[Diagnostic]:
    for computation in paced(liveness.dead_computations):
        opening, closing, parts = computation.opening, computation.closing, computation.parts
        if opening and closing and parts and not opening.inline:
            how = "only called by dead code" if computation.callers else "never called"
            message = f"The computation '{computation.name}' is {how}"
            yield Diagnostic(
                "dead-computation", parts.whole, message, subject=computation, last=closing.whole
            )


def _instructions(liveness: HloLivenessAnalysis) -> Iterator[Diagnostic]:
    for instruction in paced(liveness.dead):
        if not instruction.anonymous:
            code = "unused-parameter" if instruction.kind == "parameter" else "dead-instruction"
            message = f"'{instruction.name}' {why_dead(liveness, instruction)}"
            yield Diagnostic(code, instruction.whole, message, subject=instruction)
    for parameter in paced(liveness.unread_inputs):
        if not parameter.anonymous:
            why = why_dead(liveness, parameter)
            message = f"'{parameter.name}' {why}; it stays, as part of the entry's signature"
            yield Diagnostic("unused-parameter", parameter.parts.whole, message)

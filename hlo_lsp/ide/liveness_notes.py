"""Says why something is dead, or why it is kept although nothing reads it."""

from hlo_lsp.analysis.liveness.flow import CALLS_ONCE, STARTS
from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, liveness_of
from hlo_lsp.analysis.liveness.keep_rules import KeepReason, why_held
from hlo_lsp.analysis.liveness.masks import bit_at
from hlo_lsp.analysis.liveness.protection import protecting_attribute
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Index

_BRANCHING = opcodes_with(Trait.BRANCHES)


def liveness_note(instruction: Instruction, index: Index = ()) -> str:
    """One sentence of plain text, or "" if that element is simply used."""
    computation = instruction.computation
    liveness = liveness_of(computation.module)
    if computation not in liveness.masks:
        return "" if computation.implicit else f"Dead: nothing live calls '{computation.name}'."
    if instruction not in liveness.alive:
        return f"Dead: it {why_dead(liveness, instruction)}."
    if index:
        return _element_note(liveness, instruction, index)
    if instruction is computation.root:
        return ""
    if instruction in liveness.unread_inputs:
        return "Unused, but kept: it is part of the entry's signature."
    if instruction.kind not in STARTS and not liveness.alive.isdisjoint(instruction.users):
        return _for_others(liveness, instruction)
    reason = _why_kept(liveness, instruction)
    return f"Unused, but kept: {reason}." if reason else ""


def why_dead(liveness: HloLivenessAnalysis, instruction: Instruction) -> str:
    """What follows its name in a sentence."""
    if not instruction.users:
        return "is never used"
    user = next((user for user in instruction.users if user in liveness.alive), None)
    if user is None:
        return "is only used by dead code"
    if instruction.kind == "while":
        return "is a loop that only passes through what is read of it"
    if user.kind in CALLS_ONCE:
        return f"is only passed for an unused parameter of '{user.callees[0].name}'"
    return "only feeds a dead element" + ("" if user.anonymous else f" of '{user.name}'")


def _for_others(liveness: HloLivenessAnalysis, instruction: Instruction) -> str:
    if not liveness.is_only_kept(instruction) or liveness.kept.broken:
        return ""
    if liveness.kept.reason(instruction) not in (None, KeepReason.NESTED):
        return f"The result does not depend on it, but it is kept: {_why_kept(liveness, instruction)}."
    reasons = {reason for kept in liveness.kept.reasons.values() for reason in kept.values()}
    is_usual = reasons <= {KeepReason.EFFECT, KeepReason.CONTROL, KeepReason.IN_FLIGHT, KeepReason.NESTED}
    cause = "a side effect or a control edge" if is_usual else "an instruction that must stay"
    return f"The result does not depend on it, but it is kept: {cause} needs it."


def _why_kept(liveness: HloLivenessAnalysis, instruction: Instruction) -> str:
    reason, effects = liveness.kept.reason(instruction), liveness.kept.effects
    if reason is KeepReason.EFFECT:
        effect = next((effects[callee] for callee in instruction.callees if callee in effects), None)
        if effect and not effect.anonymous:
            has = "may have" if liveness.kept.reason(effect) is KeepReason.NEWER else "has"
            return f"'{effect.name}' in '{effect.computation.name}' {has} a side effect"
    if reason is KeepReason.PROTECTED:
        return f"its frontend attribute '{protecting_attribute(instruction)}' protects it"
    if reason is KeepReason.CONTROL:
        if instruction.control_successors:
            return f"a control edge makes '{instruction.control_successors[0].name}' wait for it"
        return f"a control edge makes it wait for '{instruction.control_predecessors[0].name}'"
    if reason and not (reason is KeepReason.BROKEN and instruction in liveness.kept.broken):
        return str(reason.value)
    if instruction.kind == "parameter":
        callers = [caller for caller in instruction.computation.callers if caller in liveness.alive]
        fixed = next((c for c in callers if c.kind in _BRANCHING or c not in liveness.masks), None)
        if not fixed:
            return ""
        said = f"the {fixed.opcode} '{fixed.name}' fixes this computation's signature"
        return f"{said}, as {why}" if (why := liveness.flow.why_fixed(fixed)) else said
    if instruction.operands and instruction.operands[0].kind in STARTS:
        if liveness.kept.reason(instruction.operands[0]) is KeepReason.PREFETCH:
            return KeepReason.PREFETCH.value
        return f"it completes '{instruction.operands[0].name}'"
    return ""


def _element_note(liveness: HloLivenessAnalysis, instruction: Instruction, index: Index) -> str:
    if instruction.shape is None or instruction.shape.at(index) is None:
        return ""
    if not liveness.is_live(instruction, index):
        if liveness.passes_through(instruction, index):
            return "Dead: the loop only passes it through."
        return "Dead: nothing live reads this element."
    readers = [user for user in instruction.users if user in liveness.alive]
    if instruction is instruction.computation.root or instruction.kind in STARTS:
        return ""
    if not readers or any(user.kind != "get-tuple-element" or user.number == index[0] for user in readers):
        return ""
    reason = _why_element_kept(liveness, instruction, index)
    return f"Unread here, but kept: {reason}." if reason else ""


def _why_element_kept(liveness: HloLivenessAnalysis, instruction: Instruction, index: Index) -> str:
    kind = instruction.kind
    if liveness.kept.reason(instruction) is KeepReason.CONTROL:
        return "the instruction has a control edge"
    if kind == "parameter" and instruction.computation is liveness.module.entry:
        return "it is part of the entry's signature"
    if reason := liveness.flow.why_fixed(instruction):
        return reason
    if instruction not in liveness.masks:
        is_broken = instruction in liveness.kept.broken
        return "" if is_broken else f"this {instruction.opcode} cannot lose one of its results"
    if instruction.shape and liveness.flow.held(instruction) >> bit_at(instruction.shape, index) & 1:
        return why_held(instruction)
    is_shared = any(len(callee.callers) > 1 for callee in instruction.callees)
    if kind == "while":
        who = "this loop, or one that shares its body or condition," if is_shared else "the loop itself"
        return f"{who} needs it"
    if kind in CALLS_ONCE and is_shared:
        return "another caller of the same computation may need it"
    return "" if kind == "parameter" else "the tuple that it comes from keeps it"

"""Finds what broken text may be meant to use, so that it is not called dead.

    sum = f32[4] add(x, y)
    ROOT result = f32[4] negate(su

A misspelt or half-typed name stands for the names that it resembles. Where an operand or a callee
is missing altogether, it may be anything above.
"""

from bisect import bisect_right

from hlo_lsp.analysis.liveness.keep_rules import KeepReason
from hlo_lsp.analysis.liveness.kept_instructions import KeptInstructions, Reasons
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attribute_table import COMMON_ATTRIBUTES
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, names_in
from hlo_lsp.syntax.statements import Header, Opening, Statement, TableRow

_MOST_GUESSES = 10  # Each costs a millisecond and a pass over a computation.
_MOST_COMPARED = 30
_CALLING = frozenset(
    name for name, opcode in OPCODES.items() if set(CALLEE_ATTRIBUTES) & set(opcode.attributes)
)


class Guesses(NamedTuple):
    """What stays on a guess at what a name may stand for."""

    instructions: Reasons
    computations: list[Computation]
    applied: list[Computation]  # These also keep their signatures.


def guesses_for(module: Module, kept: KeptInstructions) -> Guesses | None:
    """None if the text is sound, so that the graph alone says what stays."""
    uses = _PossibleUses(module)
    if kept.broken:
        uses.add_omissions(kept.broken)
        uses.add_names(kept.broken)
    uses.add_structure()
    reasons = {c: dict.fromkeys(c.instructions[:end], KeepReason.BROKEN) for c, end in uses.above.items()}
    named, applied = _named_in_unknown_attributes(kept.newer)
    for instructions, reason in ((uses.instructions, KeepReason.BROKEN), (named, KeepReason.NAMED)):
        for each in instructions:
            reasons.setdefault(each.computation, {}).setdefault(each, reason)
    computations = uses.computations + module.computations[: max(uses.computations_above)]
    is_needed = kept.broken or kept.newer or module.errors or reasons or computations
    return Guesses(reasons, computations, applied) if is_needed else None


class _PossibleUses:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._guesses = 0
        self.instructions: list[Instruction] = []
        self.computations: list[Computation] = []
        self.above: dict[Computation, int] = {}  # How many of its first instructions may be used.
        self.computations_above = [0]  # Any computation before the last of these positions may be used.

    def add_omissions(self, broken: list[Instruction]) -> None:
        """If an operand or a callee is left out, it may be any above. So only the last such line matters."""
        for instruction in paced(broken[::-1]):
            computation = instruction.computation
            if computation not in self.above and _may_lack_operand(instruction):
                self._instructions_above(computation, instruction.position)
            if computation.position > self.computations_above[-1] and _may_lack_callee(instruction):
                self.computations_above.append(computation.position)

    def add_names(self, broken: list[Instruction]) -> None:
        instructions, computations = _named_in_unknown_attributes(
            [each for each in broken if each.attributes]
        )
        self.instructions += instructions
        self.computations += computations
        for instruction in paced(broken):
            for name in instruction.missing:
                self._guesses += 1
                if name in instruction.attributes.callees:
                    self._add_callee(instruction, name)
                else:
                    self._add_operand(instruction, name)

    def add_structure(self) -> None:
        """Mistakes outside instructions: text that is no statement, and braces."""
        module = self._module
        lost: list[Statement] = []
        for error in paced(module.errors):
            anchor = error.anchor
            if not isinstance(anchor, Statement) or isinstance(anchor, Header | TableRow):
                continue
            if anchor.errors or isinstance(anchor, Opening):
                lost.append(anchor)
        opening = module.entry and module.entry.opening
        if module.fragment or (lost and not (opening and opening.is_entry)):
            self.computations_above.append(len(module.computations))
        in_order = sorted(module.computations, key=_first_line) if lost else []
        for statement in lost:
            number = bisect_right(in_order, statement.line, key=_first_line)
            for computation in in_order[max(number - 1, 0) : number]:
                if statement is computation.opening:
                    self.computations.append(computation)
                else:
                    self._instructions_above(computation, len(computation.instructions))
                    self.computations_above.append(computation.position)
        for computation in module.computations:
            if computation.closing is None or len(computation.roots) > 1:
                self._add_ends(computation)

    def _add_ends(self, computation: Computation) -> None:
        """Without its ROOT, a computation that is not closed may be cut short."""
        if not computation.closing:
            self.computations.append(computation)
        if len(computation.roots) > 1:
            self.instructions += computation.roots
        if not computation.roots and not self._module.bare:
            self._instructions_above(computation, len(computation.instructions))

    def _instructions_above(self, computation: Computation, position: int) -> None:
        self.above[computation] = max(position, self.above.get(computation, 0))

    def _add_operand(self, user: Instruction, name: str) -> None:
        from hlo_lsp.ir.suggest import closest, meant_instruction

        computation = user.computation
        if name in computation.names:  # It is defined too late.
            self.instructions.append(computation.names[name])
        elif self._guesses > _MOST_GUESSES:
            self._instructions_above(computation, user.position)
        else:
            above = computation.instructions[: user.position]
            unread = [other.name for other in above if not other.users][-_MOST_COMPARED:]
            guesses = [meant_instruction(user, name), computation.names.get(closest(name, unread) or "")]
            self.instructions += filter(None, guesses)
            self.instructions += [other for other in above if other.name.startswith(name)]

    def _add_callee(self, caller: Instruction, name: str) -> None:
        from hlo_lsp.ir.suggest import meant_computation

        module, position = self._module, caller.computation.position
        if name in module.names:
            self.computations.append(module.names[name])
        elif self._guesses > _MOST_GUESSES or module.has_nameless:
            self.computations_above.append(position)
        else:
            self.computations += filter(None, [meant_computation(caller, name)])
            self.computations += [
                other for other in module.computations[:position] if other.name.startswith(name)
            ]


def _first_line(computation: Computation) -> int:
    return (computation.opening or computation.instructions[0]).line


def _named_in_unknown_attributes(owners: list[Instruction]) -> tuple[list[Instruction], list[Computation]]:
    """The attribute may be misspelt, or come from a newer XLA."""
    instructions: list[Instruction] = []
    computations: list[Computation] = []
    for owner in paced(owners):
        known = OPCODES[owner.opcode].attributes if owner.opcode in OPCODES else COMMON_ATTRIBUTES
        for key, value in owner.attributes.items():
            for name in () if key in known else names_in(value):
                instructions += filter(None, [owner.computation.names.get(name)])
                computations += filter(None, [owner.computation.module.names.get(name)])
    return instructions, computations


def _may_lack_operand(instruction: Instruction) -> bool:
    from hlo_lsp.syntax.error_recovery import may_have_predecessors

    opcode = OPCODES.get(instruction.opcode)
    count = len(instruction.operands if instruction.errors else instruction.operand_names)
    if opcode is None:
        return bool(instruction.errors)
    if instruction.errors and may_have_predecessors(instruction):
        return True
    if opcode.arity is not None:
        return count < opcode.arity
    if instruction.errors:
        return True
    if instruction.opcode == "tuple" and instruction.declared:
        return count < len(instruction.declared.elements)
    return not instruction.missing


def _may_lack_callee(instruction: Instruction) -> bool:
    names = instruction.attributes.callees
    if instruction.opcode not in _CALLING:
        return bool(instruction.errors) and instruction.opcode not in OPCODES
    if instruction.opcode == "conditional":
        return len(names) < max(len(instruction.operand_names) - 1, 1)
    return len(names) < (2 if instruction.opcode in ("while", "select-and-scatter") else 1)

"""Finds the instructions that stay although nothing reads them. `keep_rules.py` says why."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse

from mypy_extensions import mypyc_attr

from hlo_lsp.analysis.liveness.keep_rules import (
    MAY_BE_KEPT,
    KeepReason,
    prefetches_across_runs,
    unknown_attributes,
    why_kept,
)
from hlo_lsp.analysis.liveness.protection import protecting_attribute
from hlo_lsp.analysis.liveness.reach import DeadCodeReach
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.ir.opcodes import MAY_HAVE_SIDE_EFFECT, OPCODES, has_side_effect
from hlo_lsp.verify.async_trace import PRODUCERS, carriers_of, is_carrier

WATCHED = MAY_HAVE_SIDE_EFFECT | MAY_BE_KEPT | PRODUCERS | {UNKNOWN, "async-done", "copy-start"}

Reasons = dict[Computation, dict[Instruction, KeepReason]]


@mypyc_attr(serializable=True)  # Lets `copy` work when this is compiled.
class KeptInstructions:
    """A kept instruction is live whenever its computation is."""

    def __init__(self, module: Module, among: list[Instruction] | None = None) -> None:
        """`among` spares the search. It is in text order, and has all that are `noteworthy`."""
        groups = [each.instructions for each in module.computations] if among is None else [among]
        self.reasons: defaultdict[Computation, dict[Instruction, KeepReason]] = defaultdict(dict)
        self.guessed: Reasons = {}  # Those that broken text may be meant to use. No rule looks at these.
        self.effects: dict[Computation, Instruction] = {}  # One side effect that running it has.
        self.loops: list[Instruction] = []  # Inner loops first.
        self.broken: list[Instruction] = []
        self.newer = newer_among(groups) if module.is_dump else []
        self.rigid: set[Instruction] = set()  # Tuples and the like whose operands must stay as they are.
        self.wrapped: set[Computation] = set()  # Run asynchronously: XLA allows them a root and no more.
        self._carriers: set[Instruction] = set()
        self.reach = DeadCodeReach(set(self.newer))  # A newer instruction keeps whatever it may name.
        for instruction in self.newer:
            self.add(instruction, KeepReason.NEWER)
            self._add_effect(instruction)
        self.watched = watched = _watched(groups)
        for instruction in paced(watched):
            self._inspect(instruction)
        copies = [each for each in watched if each.kind == "copy-start"]
        for copy in prefetches_across_runs(copies) if copies else ():
            self.add(copy, KeepReason.PREFETCH)

    def add(self, instruction: Instruction, reason: KeepReason) -> None:
        reasons = self.reasons[instruction.computation]
        # A side effect is the weakest reason, since it keeps no element. Any other replaces it.
        if reasons.get(instruction, KeepReason.EFFECT) is KeepReason.EFFECT:
            reasons[instruction] = reason

    def reason(self, instruction: Instruction) -> KeepReason | None:
        reasons = self.reasons.get(instruction.computation)
        reason = reasons.get(instruction) if reasons else None
        if self.guessed and reason in (None, KeepReason.EFFECT):
            return self.guessed.get(instruction.computation, {}).get(instruction, reason)
        return reason

    def note_typing(self, typed: set[Instruction], broken: list[Instruction]) -> None:
        """Follows lines that have become broken or are no longer so, where nothing else depends on that.

        `broken` has all of the module's broken instructions now, in text order.
        """
        for instruction in typed:
            self.reasons[instruction.computation].pop(instruction, None)
        self.watched = [*filterfalse({*typed, *broken}.__contains__, self.watched), *broken]
        self.broken, self.reach.everything = broken, bool(broken)
        for instruction in typed.intersection(broken):
            self.add(instruction, KeepReason.BROKEN)
            self.effects.setdefault(instruction.computation, instruction)

    def _inspect(self, instruction: Instruction) -> None:
        kind = instruction.kind
        if kind == UNKNOWN and not (self.newer and self.reason(instruction) is KeepReason.NEWER):
            self.broken.append(instruction)
            self.reach.everything = True  # It may be meant to use anything.
            self.add(instruction, KeepReason.BROKEN)
            is_usual = not (instruction.control_predecessors or instruction.anonymous)
            if is_usual and instruction.computation in self.effects:  # The rest would add nothing.
                return
        elif kind == "while":
            self.loops.append(instruction)
        elif kind == "async-start":
            self.wrapped.update(instruction.callees)
        # Callees and operands come earlier, so their side effects are known by now.
        if reason := why_kept(instruction, self.effects, self.reach):
            self.add(instruction, reason)
        if kind in PRODUCERS or kind == "async-done":
            self._inspect_async(instruction)
        has_effect = has_side_effect(instruction) or _wraps_effect(instruction)
        if has_effect:
            self._add_effect(instruction)
        if instruction.control_predecessors:
            for predecessor in instruction.control_predecessors:
                self.add(predecessor, KeepReason.CONTROL)
            # A root stays anyway, and waits for its predecessors whichever elements it has.
            if kind != "tuple" or instruction is not instruction.computation.root:
                self.add(instruction, KeepReason.CONTROL)
        if instruction.anonymous:
            self._inspect_nested(instruction, has_effect or kind == "parameter")

    def _add_effect(self, effect: Instruction) -> None:
        pending = [effect]
        while pending:
            instruction = pending.pop()
            self.add(instruction, KeepReason.EFFECT)
            if instruction.computation not in self.effects:
                self.effects[instruction.computation] = effect
                pending += instruction.computation.callers

    def _inspect_async(self, link: Instruction) -> None:
        """XLA traces the state through tuples and loops, and wants the whole way to stay."""
        is_distant = not link.kind.endswith("-start") and link.operands[0].kind not in PRODUCERS
        producers = [link] if link.kind in PRODUCERS else []
        if is_distant or (producers and any(map(is_carrier, link.users))):
            self.add(link, KeepReason.IN_FLIGHT)
        for carrier in carriers_of(producers, self._carriers):
            self.rigid.add(carrier)
            self.add(carrier, KeepReason.IN_FLIGHT)

    def _inspect_nested(self, instruction: Instruction, must_stay: bool) -> None:
        is_odd_tuple = instruction.kind != "tuple" and instruction.shape and instruction.shape.is_tuple
        if must_stay or is_odd_tuple or instruction in self.rigid:
            self.rigid.update(instruction.users)
        if must_stay or self.reason(instruction):
            for user in instruction.users:
                self.add(user, KeepReason.NESTED)


def noteworthy(instructions: list[Instruction]) -> list[Instruction]:
    """Those that a rule may start from."""
    return _watched([instructions]) + newer_among([instructions])


def _watched(groups: Sequence[list[Instruction]]) -> list[Instruction]:
    return [
        instruction
        for group in paced(groups)
        for instruction in group
        if instruction.kind in WATCHED
        or instruction.control_predecessors
        or instruction.anonymous
        or ("frontend_attributes" in instruction.attributes and protecting_attribute(instruction))
    ]


def _wraps_effect(instruction: Instruction) -> bool:
    if instruction.kind != "async-start" or not instruction.callees[0].implicit:
        return False
    root = instruction.callees[0].root
    return root is not None and has_side_effect(root)


def newer_among(groups: Sequence[list[Instruction]]) -> list[Instruction]:
    """The instructions of a dump that are whole, but have an opcode or attribute that the tables lack."""
    tables = {name: opcode.attributes.keys() for name, opcode in OPCODES.items()}
    return [
        each
        for group in paced(groups)
        for each in group
        if each.kind == UNKNOWN
        or (each.attributes and not each.attributes.keys() <= tables[each.kind] and unknown_attributes(each))
        if _is_whole(each)
    ]


def _is_whole(instruction: Instruction) -> bool:
    """A dump can be edited too, and then be half typed."""
    opcode = OPCODES.get(instruction.opcode)
    if opcode and opcode.arity not in (None, len(instruction.operands)):
        return False
    return instruction.shape is not None and not instruction.errors and not instruction.missing

"""Which instructions, computations and tuple elements a module depends on.

Liveness spreads backwards from the entry's result and from side effects, one element at a time and
across calls. It starts from nothing, so loop elements that only feed each other are dead. A callee
has one shape for all of its callers, so what any of them reads is live for all.

A full run has four steps. `flow.py` explains the terms, and `update.py` how an edit is followed.

1. Find what is kept although nothing reads it (`kept_instructions.py`).
2. Spread liveness from the entry's root and from those (`solver.py`), by the rules in `flow.py`.
3. Widen: keep the unread elements whose removal would gain nothing (`widening.py`).
4. List what is left as dead.

Broken text may be meant to use more (`broken_text.py`), perhaps half the module. That is added to a copy of
the result, so there is nothing to take back once the text is mended.
"""

from bisect import insort
from collections.abc import Callable, Container, Iterable, Sequence
from copy import copy
from itertools import filterfalse
from operator import attrgetter

from hlo_lsp.analysis.liveness.broken_text import guesses_for
from hlo_lsp.analysis.liveness.flow import Flow, Node, whole_signature
from hlo_lsp.analysis.liveness.keep_rules import KeepReason
from hlo_lsp.analysis.liveness.kept_instructions import KeptInstructions, Reasons
from hlo_lsp.analysis.liveness.masks import WHOLE, bit_at, full
from hlo_lsp.analysis.liveness.solver import POSITION_ORDER, Solver, in_position_order, plainly_feeds_result
from hlo_lsp.analysis.liveness.widening import Widening
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.linking import position_of
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.syntax.shape import Index


def liveness_of(module: Module) -> "HloLivenessAnalysis":
    return module.derived(current_liveness)


def current_liveness(module: Module) -> "HloLivenessAnalysis":
    return module.revisions.follow(_update, module).with_guesses


def liveness_sparing(module: Module, names: Container[str]) -> "HloLivenessAnalysis":
    """Whatever has one of the names counts as live."""
    return HloLivenessAnalysis(module, names).with_guesses()


class _WithAndWithoutGuesses(NamedTuple):
    of_graph: "HloLivenessAnalysis"
    with_guesses: "HloLivenessAnalysis"  # The same object if the text is sound.


def _update(
    module: Module, earlier: _WithAndWithoutGuesses | None, revision: Revision
) -> _WithAndWithoutGuesses:
    if earlier and earlier.of_graph.follow(revision):
        liveness = earlier.of_graph
        if earlier.with_guesses is liveness and not _may_be_broken(liveness, revision):
            return earlier
    else:
        liveness = HloLivenessAnalysis(module)
    return _WithAndWithoutGuesses(liveness, liveness.with_guesses())


def _may_be_broken(liveness: "HloLivenessAnalysis", revision: Revision) -> bool:
    """Whether edits of sound text may have left any mistake that `broken_text.py` looks for."""
    if liveness.module.errors or liveness.kept.broken or liveness.kept.newer or revision.regrouped:
        return True
    return any(len(each.roots) > 1 for each in revision.roots)


class HloLivenessAnalysis:
    """It goes by the graph alone, until `with_guesses`."""

    def __init__(self, module: Module, spared: Container[str] | None = None) -> None:
        self.module = module
        kept = KeptInstructions(module)
        computations = self._spare(kept, spared) if spared else []
        self.flow = Flow(kept)
        self._solver = Solver(module, self.flow, keeps=True)
        self._for_result: Solver | None = None  # A run without the keep-rules, made if a hover needs it.
        self._of_graph: HloLivenessAnalysis | None = None  # What this is a copy of, if it has guesses.
        self.masks, self.alive = self.flow.masks, self._solver.alive
        self.unread_inputs: list[Instruction] = []  # Entry parameters, which stay regardless.
        self.partial: list[Instruction] = []  # The live instructions that have a dead element.
        self._before_widening: dict[Node, int] = {}
        self.dead_computations: list[Computation] = []
        self.dead: list[Instruction] = []  # In live computations; their parameters too.
        self._solve(computations, [], {})

    @property
    def has_guessed(self) -> bool:
        return self._of_graph is not None

    def with_guesses(self) -> "HloLivenessAnalysis":
        """A copy in which all that broken text may be meant to use is live too. Sound text needs no copy."""
        guesses = guesses_for(self.module, self.kept)
        if not guesses:
            return self
        other, flow = copy(self), copy(self.flow)
        flow.kept = copy(self.kept)
        flow.kept.guessed = guesses.instructions
        flow.masks, flow.alive = self.masks | self._before_widening, self.alive.copy()
        for parameter in self.unread_inputs:  # Only the signature has kept them so far.
            flow.masks.pop(parameter, None)
            flow.alive.discard(parameter)
        other.flow, other.masks, other.alive, other._of_graph = flow, flow.masks, flow.alive, self
        other._solver = Solver(self.module, flow, keeps=True)
        other._solve(guesses.computations, guesses.applied, guesses.instructions)
        return other

    @property
    def kept(self) -> KeptInstructions:
        return self.flow.kept

    def follow(self, revision: Revision) -> bool:
        """Brings the result up to date. If this returns False, the object is no longer of any use.

        A list that does not change stays the same object.
        """
        from hlo_lsp.analysis.liveness.retraction import TooWide
        from hlo_lsp.analysis.liveness.update import Update

        if not (revision.changed or revision.new_roots or revision.regrouped or self.module.is_dump):
            return True
        widened = self._before_widening
        self.masks.update(widened)  # The solver's own masks are brought up to date, and then widened again.
        self._solver.called = []
        try:
            update = Update(self._solver, revision)
            retraction = update.apply(self._solver)
            if self._for_result:
                self._for_result.grown, self._for_result.called = [], []
                update.apply(self._for_result)
        except TooWide:
            return False
        doubted = [each for each in retraction.doubted if isinstance(each, Instruction)]
        doubted = [each for each in (*doubted, *revision.changed) if each not in revision.removed]
        self._follow_unread_inputs(doubted, revision, retraction.is_read)
        self._widen(each for each in (*widened, *doubted) if isinstance(each, Instruction))
        if revision.new_computations or revision.removed_computations:
            computations = revision.new_computations.union(self.dead_computations)
            self.dead_computations = sorted(computations - revision.removed_computations, key=position_of)
        revived = list(filter(self.masks.__contains__, self.dead_computations)) if self._solver.called else []
        died = {
            each for each in retraction.doubted if isinstance(each, Computation) and each not in self.masks
        } - revision.removed_computations
        if revived or died:
            computations = {*self.dead_computations, *(each for each in died if not each.implicit)}
            self.dead_computations = sorted(computations.difference(revived), key=position_of)
            candidates = {*self.dead, *doubted, *(i for each in revived for i in each.instructions)}
            self.dead = in_position_order(filter(self._is_dead, candidates - revision.removed))
        else:
            self._follow_dead(doubted, revision.removed)
        return True

    def _follow_unread_inputs(
        self, doubted: list[Instruction], revision: Revision, is_read: Callable[[Instruction], bool]
    ) -> None:
        entry = self.module.entry
        inputs = {each for each in doubted if each.kind == "parameter" and each.computation is entry}
        candidates = inputs.union(self.unread_inputs) - revision.removed
        self.unread_inputs = sorted(filterfalse(is_read, candidates), key=attrgetter("number"))

    def _is_dead(self, instruction: Instruction) -> bool:
        computation = instruction.computation
        return instruction not in self.alive and computation in self.masks and not computation.implicit

    def _follow_dead(self, doubted: list[Instruction], removed: set[Instruction]) -> None:
        gone = self.alive.intersection(self.dead) | removed
        added = set(filter(self._is_dead, doubted)).difference(self.dead)
        dead = list(filterfalse(gone.__contains__, self.dead))
        for instruction in added:
            insort(dead, instruction, key=POSITION_ORDER)
        if added or len(dead) != len(self.dead):
            self.dead = dead

    def mask(self, instruction: Instruction) -> int:
        """The elements that stay; 0 if it is dead."""
        return self.masks.get(instruction) or (full(instruction.shape) if instruction in self.alive else 0)

    def is_live(self, instruction: Instruction, index: Index = ()) -> bool:
        if instruction not in self.masks or instruction.shape is None:
            return instruction in self.alive
        return bool(self.masks[instruction] >> bit_at(instruction.shape, index) & 1)

    def is_only_kept(self, instruction: Instruction) -> bool:
        """Whether it is live only for a side effect, a control edge or the like, and not for the result."""
        entry = self.module.entry
        has_kept = any(self.kept.reasons.values()) or any(self.kept.guessed.values())
        if instruction not in self.alive or not has_kept or not (entry and entry.root):
            return False
        own = self._of_graph or self
        if own._for_result is None:
            if plainly_feeds_result(instruction):
                return False
            solver = Solver(self.module, own.flow.blank(), keeps=False)
            solver.run([(entry, WHOLE), (entry.root, WHOLE)])
            own._for_result = solver
        return instruction not in own._for_result.alive and instruction not in self.unread_inputs

    def passes_through(self, loop: Instruction, index: Index) -> bool:
        return bool(loop.shape and self.flow.passed.get(loop, 0) >> bit_at(loop.shape, index) & 1)

    def _spare(self, kept: KeptInstructions, names: Container[str]) -> list[Computation]:
        """Keep the named instructions, and return the computations that are named or hold one."""
        computations = []
        for computation in paced(self.module.computations):
            named = [each for each in computation.instructions if each.name in names and not each.anonymous]
            for instruction in named:
                kept.add(instruction, KeepReason.SPARED)
            if named or computation.name in names:
                computations.append(computation)
        return computations

    def _solve(self, kept: Sequence[Computation], applied: Sequence[Computation], guessed: Reasons) -> None:
        """Steps 2 to 4. The computations in both lists stay, and the `applied` ones keep their signatures."""
        solver, entry = self._solver, self.module.entry
        if entry and entry.root:
            solver.run([(entry, WHOLE), (entry.root, WHOLE)])
        for computation in applied:
            solver.run(whole_signature(computation))
        unreached = set(filterfalse(self.masks.__contains__, kept))
        for computation in sorted(unreached.union(guessed), key=position_of, reverse=True):  # Callers first.
            if computation in unreached and computation not in self.masks:
                solver.run(whole_signature(computation))
            if computation in guessed and computation in self.masks:
                solver.keep_whole(guessed[computation].keys())
        if entry:
            self.unread_inputs = [p for p in entry.parameters if p not in self.alive]
            solver.run(whole_signature(entry))
        self._widen(each for each in self._before_widening if isinstance(each, Instruction))
        self.dead_computations = list(filterfalse(self.masks.__contains__, self.module.computations))
        self.dead = self._dead()

    def _widen(self, others: Iterable[Instruction]) -> None:
        """Finds `partial` among these and the instructions that have just become live."""
        masks = self.masks
        candidates, self._solver.grown = {*others, *self._solver.grown}, []
        partial = in_position_order(
            each for each in candidates if each in masks and masks[each] != full(each.shape)
        )
        if not partial:
            self._before_widening, self.partial = {}, []
            return
        nodes: list[Node] = [*partial, *(callee for each in partial for callee in each.callees)]
        self._before_widening = {each: masks[each] for each in nodes}
        Widening(self.flow, self.alive).run(partial)
        self.partial = [each for each in partial if masks[each] != full(each.shape)]

    def _dead(self) -> list[Instruction]:
        alive, masks = self.alive, self.masks
        return [
            instruction
            for computation in paced(self.module.computations)
            if not alive.issuperset(computation.instructions) and computation in masks
            for instruction in computation.instructions
            if instruction not in alive
        ]

"""Works out which facts of liveness a revision puts in doubt, and has them derived again."""

from collections.abc import Iterator

from hlo_lsp.analysis.liveness.flow import (
    ROUTING,
    STARTS,
    AfterLoop,
    Demand,
    Node,
    whole_inputs,
    whole_signature,
)
from hlo_lsp.analysis.liveness.keep_rules import KeepReason, is_kept_annotation, unknown_attributes
from hlo_lsp.analysis.liveness.kept_instructions import WATCHED, KeptInstructions
from hlo_lsp.analysis.liveness.masks import WHOLE
from hlo_lsp.analysis.liveness.protection import protecting_attribute
from hlo_lsp.analysis.liveness.retraction import Retraction, TooWide
from hlo_lsp.analysis.liveness.solver import NOT_PLAIN, Solver
from hlo_lsp.ir.handoffs import FORWARDING
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.revisions import Meaning, Revision, meaning
from hlo_lsp.verify.async_trace import PRODUCERS

# A keep-rule, or the search for what a loop passes through, may look at these.
_RULED = WATCHED | FORWARDING | {"parameter"}


class Update:
    """Making one brings the solver's rules up to date. `apply` then does the same for what is live."""

    def __init__(self, solver: Solver, revision: Revision, kept: KeptInstructions | None) -> None:
        """`kept` is given if it has been found afresh."""
        self._module, self._flow, self._revision = solver.module, solver.flow, revision
        self._changed, self._passed_before = dict(revision.changed), solver.flow.passed
        self._other_reasons: list[Instruction] = []  # They are kept now and were not, or the reverse.
        meanings = [*filter(None, self._changed.values()), *map(meaning, self._changed)]
        if any(callee.implicit for each in meanings for callee in each.callees):
            raise TooWide
        for instruction in self._changed:
            self._flow.flexible.pop(instruction, None)
            self._flow.holding.pop(instruction, None)
        self._are_callers_changed = revision.regrouped or any(each.callees for each in meanings)
        if kept or revision.regrouped or revision.new_roots or self._may_change_rules(meanings):
            self._find_rules_again(kept or KeptInstructions(self._module), is_guessed=bool(kept))
        else:
            self._check_held(_barriers_behind(revision.operands_of_changed()))

    def apply(self, solver: Solver) -> Retraction:
        flow, removed = solver.flow, self._revision.removed
        flow.kept, flow.passed = self._flow.kept, self._flow.passed
        if self._are_callers_changed:
            flow.shared_callees = None
        solver.applied.clear()
        retraction = Retraction(solver)
        lost: list[Demand] = [(each, WHOLE) for each in self._other_reasons]
        gained: list[Demand] = []
        forgotten: dict[Node, int] = {}
        wanted = [*self._other_reasons, *(each.root for each in self._other_interfaces() if each.root)]
        for computation, root in self._other_interfaces().items():
            forgotten[computation] = WHOLE
            lost += [(each, WHOLE) for each in (root, *computation.callers) if each]
            lost += [(each, WHOLE) for each in flow.kept.reasons.get(computation, ())]
        for instruction, before in self._changed.items():
            # What a loop passes through is read from inside its initial tuple, even if that is dead.
            starts_loop = _is_or_was("tuple", instruction, before) and bool(
                flow.passed or self._passed_before
            )
            wanted += instruction.operands if starts_loop else ()
            is_live = starts_loop or instruction in solver.alive or AfterLoop(instruction) in flow.masks
            if before and is_live and instruction not in removed and self._stays_plain(instruction, before):
                lost += _reads(set(before.operands).difference(instruction.operands))
                gained += whole_inputs(instruction)
                continue
            lost += _may_have_demanded(instruction, before) if before and is_live else ()
            forgotten |= {AfterLoop(instruction): WHOLE, instruction: WHOLE}
        for node in forgotten:
            retraction.forget(node)
        retraction.derive(
            {
                node: WHOLE
                for node in (*forgotten, *wanted, *map(AfterLoop, flow.passed.keys() & wanted))
                if (node.loop if isinstance(node, AfterLoop) else node) not in removed
            }
        )
        solver.run(gained)
        retraction.retract(lost)
        return retraction

    def _stays_plain(self, instruction: Instruction, before: Meaning) -> bool:
        """Whether it is still live for the same reason, and needs just its operands and the same callees."""
        if (
            before.kind in NOT_PLAIN
            or instruction.kind in NOT_PLAIN
            or before.callees != tuple(instruction.callees)
        ):
            return False
        # A start keeps its users alive.
        return not any((self._changed.get(each) or each).kind in STARTS for each in before.operands)

    def _other_interfaces(self) -> dict[Computation, Instruction | None]:
        """The computations whose result or parameters differ, each with the root that it had."""
        found = {
            each.computation: each.computation.root
            for each, before in self._revision.changed.items()
            if _is_or_was("parameter", each, before)
            or (each is each.computation.root and not (before and before.shape is each.shape))
        }
        return found | self._revision.new_roots

    def _may_change_rules(self, meanings: list[Meaning]) -> bool:
        """False for the usual edit, which involves only arithmetic."""
        kept = self._flow.kept
        if any(each.kind in _RULED or each.control_predecessors for each in meanings):
            return True
        if not kept.effects.keys().isdisjoint(callee for each in meanings for callee in each.callees):
            return True
        for each in self._changed:
            if each.anonymous or each.control_successors or unknown_attributes(each):
                return True
            if protecting_attribute(each) or kept.reason(each):
                return True
        # Some rules count the users of an instruction.
        for operand in self._revision.operands_of_changed():
            if operand.anonymous or operand.kind in PRODUCERS or operand in kept.rigid:
                return True
            for each in [near for near in (operand, *operand.users) if near.kind == "custom-call"]:
                if is_kept_annotation(each) != (kept.reason(each) is KeepReason.SHARDING):
                    return True
        return False

    def _check_held(self, holders: list[Instruction]) -> None:
        """Counts those as changed that no longer hold the same elements."""
        flow = self._flow
        for each in holders:
            before = flow.holding.pop(each, None)
            if before is not None and before != flow.held(each):
                self._changed.setdefault(each, meaning(each))

    def _find_rules_again(self, new: KeptInstructions, is_guessed: bool) -> None:
        flow, old = self._flow, self._flow.kept
        if (
            ((new.broken or new.newer) and not is_guessed)
            or new.wrapped != old.wrapped
            or new.rigid != old.rigid
        ):
            raise TooWide
        flow.kept = new
        callers = {caller for each in self._other_interfaces() for caller in each.callers}
        doubted = callers | (self._revision.reworded & flow.flexible.keys())
        for computation in {*old.reasons, *new.reasons}:
            before, now = old.reasons.get(computation, {}), new.reasons.get(computation, {})
            if before != now:
                self._other_reasons += {each for each, _ in before.items() ^ now.items()}
                doubted.update(computation.callers)
        for each in doubted - self._changed.keys():
            was_flexible = flow.flexible.pop(each, None)
            if each in callers or (each.kind in ROUTING and was_flexible != flow.is_flexible(each)):
                self._changed[each] = meaning(each)
        passed, flow.passed = flow.passed, flow.find_passed()
        self._check_held(list(flow.holding))
        others = [loop for loop, _ in passed.items() ^ flow.passed.items()]
        self._changed |= {each: meaning(each) for each in others if each not in self._changed}


def _is_or_was(kind: str, instruction: Instruction, before: Meaning | None) -> bool:
    return instruction.opcode == kind or (before is not None and before.kind == kind)


def _reads(instructions: set[Instruction]) -> list[Demand]:
    loops: list[Node] = [AfterLoop(each) for each in instructions if each.opcode == "while"]
    return [(each, WHOLE) for each in [*loops, *instructions]]


def _may_have_demanded(instruction: Instruction, before: Meaning) -> Iterator[Demand]:
    """At least all that it demanded, as the graph that would say exactly what is gone."""
    read = set(before.operands)
    if before.kind == "while":  # What it passed through was read from inside its initial tuple.
        read.update(inner for operand in before.operands for inner in operand.operands)
    for caller in instruction.computation.callers if before.kind == "parameter" else ():
        read.update([caller, *caller.operands])
    if before.kind in STARTS:
        read.update(instruction.users)
    yield from _reads(read)
    for callee in before.callees:
        yield from whole_signature(callee)


def _barriers_behind(values: set[Instruction]) -> list[Instruction]:
    """A barrier holds those of its inputs that have other users too."""
    holders, seen, barriers = list(values), set(values), []
    for holder in holders:
        for user in holder.users:
            if user.kind == "opt-barrier":
                barriers.append(user)
            elif user.kind == "tuple" and user not in seen:
                seen.add(user)
                holders.append(user)
    return barriers

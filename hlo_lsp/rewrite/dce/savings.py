"""Counts the instructions that would go if a loop, call or tuple lost its dead elements."""

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, liveness_of
from hlo_lsp.analysis.liveness.masks import full, missing
from hlo_lsp.analysis.liveness.solver import NOT_PLAIN
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.rewrite.dce.removal import dead_graph, element_owners

# Every loop of a long chain may free the whole chain. Past this much searching, the count is left at 0.
_MOST_STEPS = 100_000
_STEPS_AN_ELEMENT = 8  # Building the graph to search is work too.


def instructions_freed(module: Module) -> dict[Instruction, int]:
    """For each of the `element_owners`, in text order."""
    return module.revisions.follow(_update, module).counts if liveness_of(module).partial else {}


class _Counted(NamedTuple):
    """The counts, and the liveness for which they were made."""

    counts: dict[Instruction, int]
    masks: list[tuple[Instruction, int, int]]  # What each partly dead instruction keeps, and passes through.
    dead: list[Instruction]
    dead_computations: list[Computation]


def _update(module: Module, earlier: _Counted | None, revision: Revision) -> _Counted:
    liveness = liveness_of(module)
    masks = [(each, liveness.masks[each], liveness.flow.passed.get(each, 0)) for each in liveness.partial]
    if earlier and earlier.masks == masks and _is_out_of_the_way(revision, earlier, liveness):
        counts = earlier.counts
    else:
        counts = _count(liveness)
    return _Counted(counts, masks, liveness.dead, liveness.dead_computations)


def _count(liveness: HloLivenessAnalysis) -> dict[Instruction, int]:
    counts = dict.fromkeys(element_owners(dict.fromkeys(liveness.partial)), 0)
    dead_elements = sum((full(each.shape) & ~liveness.mask(each)).bit_count() for each in liveness.partial)
    steps = _STEPS_AN_ELEMENT * dead_elements
    for owner in paced(list(counts)):
        if steps >= _MOST_STEPS:
            break
        assert owner.shape
        graph = dead_graph(liveness.module)
        steps_before = graph.steps
        removal = graph.removal([(owner, bit) for _, bit, _ in missing(owner.shape, liveness.mask(owner))])
        counts[owner] = removal.instruction_count
        steps += graph.steps - steps_before
    return counts


def _is_out_of_the_way(revision: Revision, earlier: _Counted, liveness: HloLivenessAnalysis) -> bool:
    """Whether the edit was to arithmetic that has no dead neighbour, so that every removal saves the same."""
    if (revision.regrouped and revision.renamed) or revision.new_roots or liveness.has_guessed:
        return False
    unconnected, then, now = revision.unconnected(), earlier.dead_computations, liveness.dead_computations
    if then is not now and not set(then).symmetric_difference(now) <= unconnected:
        return False
    died_or_revived = set() if earlier.dead is liveness.dead else set(earlier.dead) ^ set(liveness.dead)
    unsettled = died_or_revived.union(liveness.partial)
    for each in died_or_revived | revision.changed.keys():
        if each.computation in unconnected:
            continue
        before = revision.changed.get(each)
        if each.kind in NOT_PLAIN or each.callees or each.computation not in liveness.masks:
            return False
        if before and (before.kind in NOT_PLAIN or before.callees):
            return False
        if each in died_or_revived or each not in liveness.alive:
            neighbours = {*each.operands, *each.users, *(before.operands if before else ())}
            if not neighbours <= liveness.alive or neighbours & unsettled:
                return False
            if any(user.kind in NOT_PLAIN for user in each.users):
                return False
    return True

"""`dead-element`: an element of a loop, call, conditional, fusion or tuple that nothing live reads.

    loop = (s32[], f32[8], f32[4096]) while(start), condition=more, body=step
    ROOT result = f32[8] get-tuple-element(loop), index=1

An instruction gets one diagnostic for all of its dead elements, which says what removing them gains.
"""

from functools import partial
from typing import NamedTuple

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis, died_or_revived, liveness_of
from hlo_lsp.analysis.liveness.masks import full, missing
from hlo_lsp.analysis.liveness.plainly_live import may_have_dead_code
from hlo_lsp.analysis.liveness.solver import NOT_PLAIN
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.diagnostics.rule import Action, Rule
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.hlo_module_dce import remove
from hlo_lsp.rewrite.dce.pass_through import pass_through, passable
from hlo_lsp.rewrite.dce.removal import Piece, dead_graph, element_owners
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.syntax.shape_spans import subshape_span
from hlo_lsp.verify.checked import Checked

_MOST_LISTED = 6
# Every loop of a long chain may free the whole chain. Past this much searching, counts are left out.
_MOST_STEPS = 100_000
_STEPS_AN_ELEMENT = 8
_NOUNS = {"while": "loop", "opt-barrier": "barrier"}

_Element = tuple[Index, int, Shape]


class _Reported(NamedTuple):
    masks: list[tuple[Instruction, int, int]]  # What each partly dead instruction keeps, and passes through.
    dead: list[Instruction]
    dead_computations: list[Computation]
    found: list[Diagnostic[Instruction]]


def check(module: Module) -> list[Diagnostic[Instruction]]:
    liveness = liveness_of(module)
    if not liveness.partial:
        return []
    masks = [(each, liveness.masks[each], liveness.flow.passed.get(each, 0)) for each in liveness.partial]
    earlier: _Reported | None
    earlier, revision = module.revisions.since(check)
    is_same = earlier and earlier.masks == masks and _still_holds(earlier, liveness, revision)
    found = earlier.found if earlier and is_same else _find(module, liveness)
    module.revisions.keep(check, _Reported(masks, liveness.dead, liveness.dead_computations, found))
    return found


def _still_holds(earlier: _Reported, liveness: HloLivenessAnalysis, revision: Revision) -> bool:
    """Whether the edit was to arithmetic that has no dead neighbour, so every removal saves the same."""
    if revision.renamed or revision.regrouped or revision.new_roots or liveness.has_guessed:
        return False
    if earlier.dead_computations != liveness.dead_computations or revision.reworded.intersection(
        liveness.partial
    ):
        return False
    flipped, partly_dead = died_or_revived(earlier.dead, liveness.dead), set(liveness.partial)
    for each in flipped | revision.changed.keys():
        before = revision.changed.get(each)
        if each.kind in NOT_PLAIN or each.callees or each.computation not in liveness.masks:
            return False
        if before and (before.kind in NOT_PLAIN or before.callees):
            return False
        if each in flipped or each not in liveness.alive:
            neighbours = {*each.operands, *each.users, *(before.operands if before else ())}
            if not neighbours <= liveness.alive or neighbours & (partly_dead | flipped):
                return False
            if any(user.kind in NOT_PLAIN for user in each.users):
                return False
    return True


def _find(module: Module, liveness: HloLivenessAnalysis) -> list[Diagnostic[Instruction]]:
    found = []
    # Building the graph to search is work too.
    steps = _STEPS_AN_ELEMENT * sum(
        (full(each.shape) & ~liveness.mask(each)).bit_count() for each in liveness.partial
    )
    for owner in element_owners(dict.fromkeys(liveness.partial)):
        checkpoint()
        elements, freed = _dead_elements(owner), 0
        if steps < _MOST_STEPS:
            graph = dead_graph(module)
            before = graph.steps
            freed = graph.removal(_pieces(owner, elements)).instruction_count
            steps += graph.steps - before
        message = f"{_finding(liveness, owner, elements)}. {_gain(owner, elements, freed)}"
        found.append(RULE.diagnostic(owner.parts.name, message, owner, _related(owner, elements)))
    return found


def fixes(checked: Checked, diagnostic: Diagnostic[Instruction]) -> list[Action]:
    owner = diagnostic.subject
    assert owner
    module, elements = owner.computation.module, _dead_elements(owner)

    def removing(some: list[_Element], preferred: bool) -> Action:
        title = f"Remove {_names([index for index, _, _ in some])} of '{owner.name}'"
        return Action(title, partial(remove, checked, module, _pieces(owner, some)), preferred)

    found = [removing(elements, preferred=True)]
    if owner.kind == "while" and (numbers := passable(owner)):
        title = f"Pass {_names([(number,) for number in numbers])} of '{owner.name}' through unchanged"
        rewrite = partial(pass_through, loop=owner, numbers=numbers)
        found.append(Action(title, lambda: gate.preserving(checked, gate.drafted(checked, rewrite))))
    if 1 < len(elements) <= _MOST_LISTED:
        found += [removing([element], preferred=False) for element in elements]
    return found


RULE: Rule[Instruction] = Rule(
    "dead-element",
    Severity.WARNING,
    check_module=check,
    may_apply=may_have_dead_code,
    fixes=fixes,
    in_scheduled_dump=Severity.HINT,
    is_dead_code=True,
)


def _dead_elements(owner: Instruction) -> list[_Element]:
    assert owner.shape
    return missing(owner.shape, liveness_of(owner.computation.module).mask(owner))


def _pieces(owner: Instruction, elements: list[_Element]) -> list[Piece]:
    return [(owner, bit) for _, bit, _ in elements]


def _name(index: Index) -> str:
    return str(index[0]) if len(index) == 1 else shortened(index_text(index), 24)


def _names(indices: list[Index]) -> str:
    """`element 2`, `elements 2, 3 and {4,0}`"""
    noun = "elements" if len(indices) > 1 else "element"
    return f"{noun} {listed(list(map(_name, indices)), _MOST_LISTED)}"


def _finding(liveness: HloLivenessAnalysis, owner: Instruction, elements: list[_Element]) -> str:
    subject = _names([index for index, _, _ in elements]).capitalize()
    passed = liveness.flow.passed.get(owner, 0)
    how_many_passed = sum(passed >> bit & 1 for _, bit, _ in elements)
    how = "only passed through" if how_many_passed == len(elements) else "never used"
    if 0 < how_many_passed < len(elements):
        how += " or only passed through"
    return f"{subject} of '{owner.name}' {'are' if len(elements) > 1 else 'is'} {how}"


def _gain(owner: Instruction, elements: list[_Element], freed: int) -> str:
    size = size_text(sum(data_bytes(shape) for _, _, shape in elements))
    verb = "holds" if owner.kind in ("tuple", "opt-barrier") else "returns"
    held = (
        f"{size} that the {_NOUNS.get(owner.kind, owner.kind)} {'carries' if owner.kind == 'while' else verb}"
    )
    instructions = f"{counted(freed, 'instruction')} and " if freed else ""
    return f"Removing {'them' if len(elements) > 1 else 'it'} saves {instructions}{held}"


def _related(owner: Instruction, elements: list[_Element]) -> tuple[Related, ...]:
    written = owner.parts.shape
    if written is None:
        return ()
    return tuple(
        Related(subshape_span(written, index), f"Element {_name(index)}, {size_text(data_bytes(shape))}")
        for index, _, shape in elements[:_MOST_LISTED]
    )

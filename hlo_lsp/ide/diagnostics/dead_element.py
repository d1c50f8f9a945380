"""`dead-element`: an element of a loop, call, conditional, fusion or tuple that nothing live reads.

    loop = (s32[], f32[8], f32[4096]) while(start), condition=more, body=step
    ROOT result = f32[8] get-tuple-element(loop), index=1

An instruction gets one diagnostic for all of its dead elements, which says what removing them gains.
"""

from functools import partial

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.liveness.masks import missing
from hlo_lsp.analysis.sizes import padded_bytes
from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.diagnostics.rule import Action, Rule, described
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.rewrite.dce.removal import Piece
from hlo_lsp.rewrite.dce.savings import instructions_freed
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.syntax.shape_spans import subshape_span
from hlo_lsp.verify.checked import Checked

_MOST_LISTED = 6
_NOUNS = {"while": "loop", "opt-barrier": "barrier"}

_Element = tuple[Index, int, Shape]


class _Finding(NamedTuple):
    owner: Instruction
    shape: Shape
    live: int  # The mask of the elements that stay.
    passed: int  # The mask of those that a loop only passes through.
    freed: int  # How many instructions would go with the dead elements.


def check(module: Module) -> list[Diagnostic[Instruction]]:
    liveness = liveness_of(module)
    findings = [
        _Finding(owner, owner.shape, liveness.mask(owner), liveness.flow.passed.get(owner, 0), freed)
        for owner, freed in instructions_freed(module).items()
        if owner.shape
    ]
    return described(module, _describe, findings)


def _describe(finding: _Finding) -> Diagnostic[Instruction]:
    owner, shape, live, passed, freed = finding
    elements = missing(shape, live)
    message = f"{_what_is_dead(owner, elements, passed)}. {_gain(owner, elements, freed)}"
    return RULE.diagnostic(owner.parts.name, message, owner, _related(owner, elements))


def fixes(checked: Checked, diagnostic: Diagnostic[Instruction]) -> list[Action]:
    from hlo_lsp.rewrite import gate
    from hlo_lsp.rewrite.dce.hlo_module_dce import remove
    from hlo_lsp.rewrite.dce.pass_through import pass_through, passable

    owner = diagnostic.subject
    assert owner and owner.shape
    module = owner.computation.module
    elements = missing(owner.shape, liveness_of(module).mask(owner))

    def removing(some: list[_Element], preferred: bool) -> Action:
        title = f"Remove {_names([index for index, _, _ in some])} of '{owner.name}'"
        pieces: list[Piece] = [(owner, bit) for _, bit, _ in some]
        return Action(title, partial(remove, checked, module, pieces), preferred)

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
    fixes=fixes,
    in_scheduled_dump=Severity.HINT,
    is_dead_code=True,
)


def _name(index: Index) -> str:
    return str(index[0]) if len(index) == 1 else shortened(index_text(index), 24)


def _names(indices: list[Index]) -> str:
    """`element 2`, `elements 2, 3 and {4,0}`"""
    noun = "elements" if len(indices) > 1 else "element"
    return f"{noun} {listed(list(map(_name, indices)), _MOST_LISTED)}"


def _what_is_dead(owner: Instruction, elements: list[_Element], passed: int) -> str:
    subject = _names([index for index, _, _ in elements]).capitalize()
    how_many_passed = sum(passed >> bit & 1 for _, bit, _ in elements)
    how = "only passed through" if how_many_passed == len(elements) else "never used"
    if 0 < how_many_passed < len(elements):
        how += " or only passed through"
    return f"{subject} of '{owner.name}' {'are' if len(elements) > 1 else 'is'} {how}"


def _gain(owner: Instruction, elements: list[_Element], freed: int) -> str:
    size = _size([shape for _, _, shape in elements])
    if owner.kind == "while":
        verb = "carries"
    else:
        verb = "holds" if owner.kind in ("tuple", "opt-barrier") else "returns"
    held = f"{size} that the {_NOUNS.get(owner.kind, owner.kind)} {verb}"
    instructions = f"{counted(freed, 'instruction')} and " if freed else ""
    return f"Removing {'them' if len(elements) > 1 else 'it'} saves {instructions}{held}"


def _size(shapes: list[Shape]) -> str:
    """With padding, which the buffers take too."""
    return size_text(sum(padded_bytes(leaf) for shape in shapes for _, leaf in shape.leaves()))


def _related(owner: Instruction, elements: list[_Element]) -> tuple[Related, ...]:
    written = owner.parts.shape
    if written is None:
        return ()
    return tuple(
        Related(subshape_span(written, index), f"Element {_name(index)}, {_size([shape])}")
        for index, _, shape in elements[:_MOST_LISTED]
    )

"""After edits, and typing mistakes too, each analysis that followed them equals a full run."""

import random
from collections import Counter
from difflib import SequenceMatcher

import pytest

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.peak_edits import live_bytes
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.navigation.rename import rename
from hlo_lsp.verify.checked import Checked
from tests.support.followed import above, assert_as_if_fresh, results
from tests.support.modules import DATA
from tests.support.programs import random_module
from tests.support.samples import EFFORT

DUMPS = [path.read_text() for path in sorted((DATA / "jax").glob("*_optimizations.txt"))]


def alike(one, other):
    return one.shape and other.shape and one.shape.bare is other.shape.bare and not other.anonymous


def some(rng, module, wanted=lambda _: True):
    return rng.choice(
        [each for each in module.instructions() if not each.anonymous and wanted(each)] or [None]
    )


def rewire(rng, checked, module, kinds=None):
    if user := some(rng, module, lambda each: each.operands and (not kinds or each.kind not in kinds)):
        number = rng.randrange(len(user.operands))
        above = user.computation.instructions[: user.position]
        if others := [each for each in above if alike(user.operands[number], each)]:
            return [Edit(user.parts.operands[number].name.range, rng.choice(others).name)]


def rewire_arithmetic(rng, checked, module):
    return rewire(rng, checked, module, ("tuple", "get-tuple-element", "call", "while", "conditional"))


def move_root(rng, checked, module):
    if new := some(rng, module, lambda each: not each.is_root and alike(each.computation.root, each)):
        start, old = new.whole.range.start, new.computation.root.root_span
        return [Edit(Range(start, start), "ROOT "), *([Edit(old.range, "")] if old else [])]


def swap_callee(rng, checked, module):
    if caller := some(rng, module, lambda each: each.callees):
        role = rng.choice(["to_apply", "body", "condition", "calls"])
        if role in caller.attributes and (earlier := module.computations[: caller.computation.position]):
            return [Edit(caller.attribute_span(role).range, rng.choice(earlier).name)]


def add_line(rng, checked, module):
    if model := some(rng, module, lambda each: each.kind != "parameter" and not each.is_root):
        text = model.text[model.name_span.end : model.whole.end]
        start = Position(model.line, 0)
        return [Edit(Range(start, start), f"  new{rng.randrange(10**6)}{text}\n")]


def remove_line(rng, checked, module):
    if unread := some(rng, module, lambda each: not each.users and each.kind != "parameter"):
        return [Edit(Range(Position(unread.line, 0), Position(unread.line + 1, 0)), "")]


def add_control_edge(rng, checked, module):
    if later := some(rng, module, lambda each: each.position and not each.control_predecessors):
        end, earlier = later.whole.range.end, later.computation.instructions[rng.randrange(later.position)]
        return [Edit(Range(end, end), f", control-predecessors={{{earlier.name}}}")]


def remove_state(rng, checked, module):
    """Undoing this adds loop state."""
    if found := RULES["dead-element"].check_module(module):
        return rng.choice(RULES["dead-element"].fixes(checked, rng.choice(found))).edits()


def rename_one(rng, checked, module):
    return rename(checked.document, some(rng, module).name_span.range.start, f"named{rng.randrange(10**6)}")


def misspell(rng, checked, module):
    if user := some(rng, module, lambda each: each.operands and each.parts.operands):
        name = rng.choice(user.parts.operands).name
        return [Edit(name.range, rng.choice([name.text + "q", name.text[:-1]]))]


def mistype(rng, checked, module):
    """Breaks an opcode, a shape or the syntax."""
    parts = some(rng, module).parts
    span, text = rng.choice([(parts.opcode, "ad"), (parts.shape, "s8[7]"), (parts.opcode, "add(")])
    return span and [Edit(span.range, text)]


def text_of(checked, computation, name):
    lines = checked.document.lines[computation.opening.line + 1 : computation.closing.line + 1]
    return f"{name} {{\n{''.join(lines)}"


def paste_computation(rng, checked, module):
    """The copy calls what its model does. Sometimes it takes over a caller too."""
    model, name = rng.choice(module.computations), f"pasted{rng.randrange(10**6)}"
    below = module.computations[model.position + 1 :] or [model]
    caller = rng.choice(model.callers) if model.callers and rng.random() < 0.4 else None
    edits = [Edit(above(below[0] if caller else rng.choice(below)), text_of(checked, model, name))]
    for role in ("to_apply", "body", "condition", "calls") if caller else ():
        if caller.attributes.get(role, "").lstrip("%") == model.name:
            edits.append(Edit(caller.attribute_span(role).range, name))
    return edits


def cut_computation(rng, checked, module):
    if others := [each for each in module.computations if each is not module.entry]:
        cut = rng.choice([each for each in others if not each.callers and rng.random() < 0.7] or others)
        return [Edit(Range(above(cut).start, Position(cut.closing.line + 1, 0)), "")]


def rename_computation(rng, checked, module):
    name = rng.choice(["named", "shmap_body"]) + str(rng.randrange(10**6))
    return rename(checked.document, rng.choice(module.computations).name_span.range.start, name)


def change_header(rng, checked, module):
    end = module.header.whole.range.end
    added = ["buffer_donor={ (0, {}) }", "input_output_alias={ {0}: (0, {}, may-alias) }"]
    return [Edit(Range(end, end), f", {rng.choice(added)}")]


def begin_typing(rng, checked, module):
    """Half a line, or half a computation."""
    if rng.random() < 0.5:
        return [Edit(above(rng.choice(module.computations)), rng.choice(["ne\n", "new {\n", "new {\n}\n"]))]
    start = Position(some(rng, module).line, 0)
    return [Edit(Range(start, start), "  half = f32[4] add(\n")]


BREAKING = [misspell, mistype, cut_computation, begin_typing]
WHOLE_EDITS = [paste_computation, paste_computation, cut_computation, rename_computation]
EDITS = [rewire, rewire, rewire_arithmetic, rewire_arithmetic, move_root, swap_callee, add_line, remove_line]
EDITS += [add_control_edge, remove_state, rename_one, misspell, *BREAKING]
EDITS += [*WHOLE_EDITS, change_header]


def undone(old_lines, new_lines):
    """Edits that bring the old text back, line by line."""
    return [
        Edit(Range(Position(start, 0), Position(end, 0)), "".join(old_lines[first:last]))
        for tag, start, end, first, last in SequenceMatcher(None, new_lines, old_lines, False).get_opcodes()
        if tag != "equal"
    ]


def solver_of(module):
    liveness = liveness_of(module)
    return (liveness._of_graph or liveness)._solver


def edit_at_random(seed):
    rng = random.Random(seed)
    checked = Checked(rng.choice(DUMPS) if seed % 4 == 0 else random_module(seed))
    counts = Counter()
    results(checked, random.Random(seed))
    for _ in range(25):
        (module,), before = checked.document.modules, list(checked.document.lines)
        solver, aliasing = solver_of(module), program_of(module).aliasing
        edit = rng.choice(EDITS)
        if not (edits := edit(rng, checked, module)):
            continue
        checked.apply(edits)
        if not checked.diagnostics() and rng.random() < 0.3:  # The analyses then hear of two edits at once.
            checked.apply(rng.choice(EDITS[:8] + WHOLE_EDITS)(rng, checked, module) or [])
        is_valid = not any(found.severity == "error" for found in checked.diagnostics())
        if is_valid or edit in BREAKING:
            program = program_of(checked.document.modules[0])
            counts["peak"] += live_bytes(program) is not program.usage
            assert_as_if_fresh(checked, seed)
            counts[edit] += 1
            counts[edit, "liveness"] += solver_of(checked.document.modules[0]) is solver
            counts[edit, "buffers"] += program_of(checked.document.modules[0]).aliasing is aliasing
        if not is_valid and edit is misspell and rng.random() < 0.5:  # Go on editing while it is broken.
            checked.apply(
                rng.choice([rewire, add_line, misspell])(rng, checked, checked.document.modules[0]) or []
            )
            assert_as_if_fresh(checked, seed)
        if not is_valid or rng.random() < 0.3:
            checked.apply(undone(before, checked.document.lines))
            assert_as_if_fresh(checked, seed)
    return counts


@pytest.mark.parametrize("first", range(0, 20 * EFFORT, 10))
def test_each_result_equals_a_full_run(first):
    counts = sum(map(edit_at_random, range(first, first + 10)), Counter())
    # The comparison would hold too if every edit started the analyses over.
    for edit in (rewire, misspell, begin_typing, paste_computation, change_header):
        assert counts[edit, "liveness"] > counts[edit] / 2, edit
    assert counts["peak"] > 10
    for edit in (rewire_arithmetic, paste_computation):
        assert counts[edit, "buffers"] > counts[edit] / 4, edit

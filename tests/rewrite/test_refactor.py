import random
import re

import pytest

from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide import code_actions
from hlo_lsp.ide.refactorings import refactorings, refactorings_at
from hlo_lsp.verify.checked import Checked
from tests.support.evaluator import outcome
from tests.support.fixes import sides
from tests.support.modules import module_of, with_cursor
from tests.support.programs import random_module
from tests.support.samples import EFFORT

VERBS = ("Write", "Inline", "Add", "Make", "Replace")


def offered(marked, anywhere=False):
    text, position = with_cursor(marked)
    checked = Checked(text)
    return checked, [action for action, _ in refactorings_at(checked, position, anywhere)]


def refactored(marked, title):
    checked, actions = offered(marked)
    (action,) = [action for action in actions if action.title.startswith(title)]
    return apply_edits(checked.document.lines, action.edits())


def some_results(text, rng, each=2):
    """The verb and the new text of a few refactorings of every kind."""
    checked = Checked(text)
    instructions = [i for i in checked.document.modules[0].instructions() if i.has_written_name]
    instructions = [i for i in instructions if i.kind != "unknown"]
    actions = [action for i in instructions for action, _ in refactorings(checked, i)]
    for verb in VERBS:
        alike = [action for action in actions if action.title.startswith(verb)]
        for action in rng.sample(alike, min(each, len(alike))):
            yield verb, apply_edits(checked.document.lines, action.edits())


def without_some_shapes(text):
    return re.sub(r"= \w+\[[0-9,]*\](\{[0-9,]*\})? (?=add|negate|multiply)", "= ", text)


CASES = {
    "Make 'b' the root": """
        -HloModule m, entry_computation_layout={(f32[4]{0})->f32[4]{0}}, input_output_alias={ {}: (0, {}) }
        -ENTRY e (p: f32[4]) -> f32[4] {
        +HloModule m, entry_computation_layout={(f32[4]{0})->f32[2]{0}}
        +ENTRY e (p: f32[4]) -> f32[2] {
           p = f32[4]{0} parameter(0)
        -  $0b = f32[2]{0} slice(p), slice={[0:2]}
        -  ROOT c = f32[4]{0} negate(p)
        +  ROOT b = f32[2]{0} slice(p), slice={[0:2]}
        +  c = f32[4]{0} negate(p)
         }
    """,
    "Replace 'b' with a parameter": """
        -HloModule m, entry_computation_layout={(f32[4]{0})->f32[4]{0}}
        -ENTRY %e (p: f32[4]) -> f32[4] {
        +HloModule m, entry_computation_layout={(f32[4]{0}, f32[4]{0})->f32[4]{0}}
        +ENTRY %e (p: f32[4], b: f32[4]) -> f32[4] {
           %p = f32[4]{0} parameter(0)
        -  %$0b = f32[4]{0} reverse(%p), dimensions={0}, sharding={replicated}  // Kept.
        +  %b = f32[4]{0} parameter(1), sharding={replicated}  // Kept.
           ROOT %c = f32[4]{0} add(%p, %b)
         }
    """,
    "Write the shape of 'b'": """
         ENTRY e {
           p = f32[4] parameter(0)
        -  $0b = compare(p, p), direction=LT
        +  b = pred[4] compare(p, p), direction=LT
           c = not(b)
         }
    """,
    "Write all 2 inferred shapes in 'e'": """
         ENTRY e {
           p = f32[4] parameter(0)
        -  $0b = negate(p)
        -  ROOT c = tuple(b, p)
        +  b = f32[4] negate(p)
        +  ROOT c = (f32[4], f32[4]) tuple(b, p)
         }
    """,
    "Inline the fusion 'y'": """
         HloModule m
         
        -f {
        -  a = f32[4] parameter(0)
        -  // Flips it.
        -  x = f32[4] negate(a)  // The name is taken.
        -  ROOT r = f32[4] add(x, f32[4] a)
        -}
        -
         ENTRY e {
           x = f32[4] parameter(0)
        -  ROOT $0y = f32[4] fusion(x), kind=kLoop, calls=f, sharding={replicated}
        +  // Flips it.
        +  x.1 = f32[4] negate(x)  // The name is taken.
        +  ROOT y = f32[4] add(x.1, f32[4] x), sharding={replicated}
         }
    """,  # noqa: W293
    "Inline the call 'ordered'": """
         HloModule m
         f {
           a = f32[] parameter(0)
           n = f32[] negate(a)
           ROOT r = f32[] abs(n)
           log = () custom-call(n), custom_call_target="log", custom_call_has_side_effect=true
         }
         ENTRY e {
           x = f32[] parameter(0)
           first = f32[] call(x), to_apply=f
        -  $0ordered = f32[] call(x), to_apply=f, control-predecessors={first}
        -  ROOT last = f32[] sine(x), control-predecessors={ordered}
        +  n = f32[] negate(x), control-predecessors={first}
        +  ordered = f32[] abs(n)
        +  log = () custom-call(n), custom_call_target="log", custom_call_has_side_effect=true
        +  ROOT last = f32[] sine(x), control-predecessors={ordered, log}
         }
    """,
    "Inline the call 'same'": """
         HloModule m
        -f { ROOT a = f32[] parameter(0) }
         ENTRY e {
           x = f32[] parameter(0)
        -  $0same = f32[] call(x), to_apply=f
        -  ROOT y = f32[] add(same, same)
        +  ROOT y = f32[] add(x, x)
         }
    """,
    "Inline the call 'crowded'": """
         HloModule m
        -f { a = f32[] parameter(0) ROOT r = f32[] negate(a) }
        -ENTRY e { x = f32[] parameter(0) $0crowded = f32[] call(x), to_apply=f
        +ENTRY e { x = f32[] parameter(0) crowded = f32[] negate(x)
         }
    """,
    "Inline the call 'nested'": """
         HloModule m
        -f {
        -  a = (f32[]) parameter(0)
        -  b = f32[] parameter(1)
        -  ROOT r = f32[] clamp(b, a#0, f32[] negate(b))
        -}
         ENTRY e {
           t = (s32[], (f32[])) parameter(0)
        -  $0nested = f32[] call(t#1, f32[] constant(2)), to_apply=f
        +  constant.operand = f32[] constant(2)
        +  nested = f32[] clamp(constant.operand, t#1#0, f32[] negate(constant.operand))
         }
    """,
    "Add a loop element to 'part'": """
         HloModule m
         body {
        -  p = (f32[]) parameter(0)
        -  ROOT t = (f32[]) tuple(p#0)
        +  p = (f32[], s32[]) parameter(0)
        +  element = s32[] get-tuple-element(p), index=1
        +  ROOT t = (f32[], s32[]) tuple(p#0, element)
         }
        -test { p = (f32[]) parameter(0)  ROOT go = pred[] constant(false) }
        +test { p = (f32[], s32[]) parameter(0)  ROOT go = pred[] constant(false) }
         ENTRY e {
           a = ((f32[])) parameter(0)
        -  $0part = (f32[]) while(a#0), condition=test, body=body
        +  element.initial = s32[] constant(0)
        +  a.0.0 = f32[] get-tuple-element(a#0), index=0
        +  a.0.wide = (f32[], s32[]) tuple(a.0.0, element.initial)
        +  part = (f32[], s32[]) while(a.0.wide), condition=test, body=body
           ROOT n = f32[] negate(part#0)
         }
    """,
    "Add a loop element to 'w'": """
         HloModule m
        -body (p: (f32[4])) -> (f32[4]) {
        -  p = (f32[4]) parameter(0), sharding={{replicated}}
        -  x = f32[4] get-tuple-element((f32[4]) p), index=0
        -  ROOT t = (f32[4]) tuple(f32[4] x)
        +body (p: (f32[4], s32[])) -> (f32[4], s32[]) {
        +  p = (f32[4], s32[]) parameter(0), sharding={{replicated}, {replicated}}
        +  x = f32[4] get-tuple-element((f32[4], s32[]) p), index=0
        +  element = s32[] get-tuple-element(p), index=1
        +  ROOT t = (f32[4], s32[]) tuple(f32[4] x, s32[] element)
         }
         test {
        -  p = (f32[4]) parameter(0)
        +  p = (f32[4], s32[]) parameter(0)
           ROOT go = pred[] constant(false)
         }
        -ENTRY e (a: f32[4]) -> (f32[4]) {
        +ENTRY e (a: f32[4]) -> (f32[4], s32[]) {
           a = f32[4] parameter(0)
        -  init = (f32[4]) tuple(a)
        -  ROOT $0w = (f32[4]) while(init), condition=test, body=body, sharding={{replicated}}
        +  element.initial = s32[] constant(0)
        +  init = (f32[4], s32[]) tuple(a, element.initial)
        +  ROOT w = (f32[4], s32[]) while(init), condition=test, body=body, sharding={{replicated}, {replicated}}
         }
    """,  # noqa: E501
    "Add a loop element to 'whole'": """
         HloModule m
         body {
        -  ROOT p = (f32[4]) parameter(0)
        +  ROOT p = (f32[4], s32[]) parameter(0)
         }
         test {
        -  p = (f32[4]) parameter(0)
        +  p = (f32[4], s32[]) parameter(0)
           ROOT go = pred[] constant(false)
         }
         ENTRY e {
           a = (f32[4]) parameter(0)
        -  $0whole = (f32[4]) while(a), condition=test, body=body
        -  ROOT c = (f32[4]) copy(whole)
        +  element.initial = s32[] constant(0)
        +  a.0 = f32[4] get-tuple-element(a), index=0
        +  a.wide = (f32[4], s32[]) tuple(a.0, element.initial)
        +  whole = (f32[4], s32[]) while(a.wide), condition=test, body=body
        +  whole.0 = f32[4] get-tuple-element(whole), index=0
        +  whole.narrow = (f32[4]) tuple(whole.0)
        +  ROOT c = (f32[4]) copy(whole.narrow)
         }
    """,
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("title", CASES)
def test_edits(title, line_end):
    before, after = (side.replace("\n", line_end) for side in sides(CASES[title]))
    assert refactored(before, title) == after


def test_a_new_loop_element_takes_another_shape_by_the_quick_fix():
    text = refactored(sides(CASES["Add a loop element to 'w'"])[0], "Add")
    checked = Checked(text.replace("s32[] constant(0)", "f32[2] constant({0, 0})"))
    (carry,) = [a for a in code_actions.quick_fixes(checked, checked.diagnostics()[0]) if "carry" in a.title]
    after = apply_edits(checked.document.lines, carry.edits())
    assert str(module_of(after).entry.root.shape) == "(f32[4], f32[2])"


MODULE = """
    HloModule m
    fused { a = f32[] parameter(0)  n = f32[] negate(a)  ROOT m = f32[] abs(n) }
    shared { b = f32[] parameter(0)  wide = f32[2] broadcast(b), dimensions={}  alike = f32[] sine(b)
      ROOT f = f32[] fusion(b), kind=kLoop, calls=fused }
    body { ROOT s = (f32[]) parameter(0) }
    test { s = (f32[]) parameter(0)  ROOT go = pred[] constant(false) }
    ENTRY e {
      p = f32[] parameter(0)
      once = f32[] call(p), to_apply=shared
      twice = f32[] call(once), to_apply=shared
      t = (f32[]) tuple(twice)
      loop = (f32[]) while(t), condition=test, body=body
      again = (f32[]) while(loop), condition=test, body=body
      start = (f32[], f32[], u32[]) copy-start(p)
      done = f32[] copy-done(start)
      wrong = s32[] negate(p)
      ROOT r = f32[] add(done, p)
    }
"""


@pytest.mark.parametrize(
    ("name", "verbs"),
    [
        ("n", ""),  # The rest of the fusion would be unused.
        ("wide", ""),  # Its callers want a scalar.
        ("alike", "Make"),
        ("f", "Inline"),
        ("p", "Make"),
        ("once", "Make Replace"),  # Two fusions would share a computation.
        ("loop", "Make Replace"),  # Another loop has the same body.
        ("start", ""),
        ("done", "Make"),
        ("wrong", ""),
        ("r", "Replace"),
    ],
)
def test_only_what_can_succeed_is_offered(name, verbs):
    _, actions = offered(MODULE.replace(f" {name} =", f" $0{name} ="))
    assert [action.title.split()[0] for action in actions] == verbs.split()
    assert all(action.edits() for action in actions)


def test_only_the_name_offers_them_unasked():
    marked = MODULE.replace("add(done", "a$0dd(done")
    assert not offered(marked)[1]
    assert offered(marked, anywhere=True)[1]


def test_inside_a_quoted_module():
    marked = (
        r"'HloModule m\nf {\n  a = f32[] parameter(0)\n  ROOT r = f32[] negate(a)\n}\n"
        r"ENTRY e {\n  x = f32[] parameter(0)\n  ROOT $0y = f32[] call(x), to_apply=f\n}\n'"
    )
    assert [i.opcode for i in module_of(refactored(marked, "Inline")).instructions()] == [
        "parameter",
        "negate",
    ]


def test_generated_modules_compute_the_same():
    def computed(text):
        result, effects = outcome(module_of(text))
        return result, [operands for _, *operands in effects]

    rng, seen = random.Random(0), set()
    for seed in range(15 * EFFORT):
        text = without_some_shapes(random_module(seed))
        result, effects = computed(text)
        for verb, after in some_results(text, rng):
            seen.add(verb)
            module_of(after)
            if verb in ("Write", "Inline"):
                assert computed(after) == (result, effects), after
            elif verb == "Add":
                grown = [((*result, 0), effects)] if isinstance(result, tuple) else []
                assert computed(after) in [(result, effects), *grown], after
    assert seen == set(VERBS)

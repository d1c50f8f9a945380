import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.diagnostics import interference
from hlo_lsp.verify.checked import Checked
from tests.support.analysed import loop, text_of
from tests.support.evaluator import outcome
from tests.support.fixes import sides
from tests.support.programs import random_module

START = "x = V parameter(0)\ny = V parameter(1)\nat = s32[] constant(0)\na = V sine(x)\nb = V cosine(x)\n"
UNPACK = "first = V get-tuple-element(state), index=0\nsecond = V get-tuple-element(state), index=1\n"
WHILE = "w = (V, V) while(init), body=body, condition=body_test\n"
LOOP = f"init = (V, V) tuple(a, b)\nROOT {WHILE}"
BOTH_CHANGE = "m = V abs(first)\nn = V negate(second)\nROOT t = (V, V) tuple(m, n)"
ONE_CHANGES = "n = V add(first, second)\nROOT t = (V, V) tuple(first, n)"
BRANCHES = """
    same {
      ROOT p = V parameter(0)
    }
    other {
      q = V parameter(0)
      ROOT n = V negate(q)
    }
"""
OWN = "and each needs a buffer of its own"
# The entry, the callees, the header, the message without a schedule, and how many copies mend it.
CASES = {
    "an update": (
        "u = V dynamic-update-slice(a, y, at)\nROOT r = V add(u, a)",
        "",
        "",
        "In any order, XLA needs a copy of 16 bytes: 'u' updates 'a' in place, but 'r' has yet to read 'a'",
        1,
    ),
    "one value starts two elements": (
        f"init = (V, V) tuple(a, a)\nROOT {WHILE}",
        loop(UNPACK + BOTH_CHANGE),
        "",
        f"XLA needs a copy of 16 bytes before the loop: 'a' starts both elements 0 and 1 of the loop, {OWN}",
        1,
    ),
    "one of the two is passed through": (
        f"init = (V, V) tuple(a, a)\nROOT {WHILE}",
        loop(UNPACK + ONE_CHANGES),
        "",
        f"XLA needs a copy of 16 bytes before the loop: 'a' starts both elements 0 and 1 of the loop, {OWN}",
        1,
    ),
    "a start is read later": (
        f"init = (V, V) tuple(a, b)\n{WHILE}e = V get-tuple-element(w), index=1\nROOT r = V add(e, b)",
        loop(UNPACK + BOTH_CHANGE),
        "",
        "XLA needs a copy of 16 bytes before the loop: "
        "the loop keeps element 1 in the buffer of 'b' and changes it, but 'r' has yet to read 'b'",
        1,
    ),
    "the old element is read late": (
        LOOP,
        loop(UNPACK + "n = V negate(first)\nm = V add(first, n)\nROOT t = (V, V) tuple(n, m)"),
        "",
        "XLA needs a copy of 16 bytes on each iteration: "
        "'n' replaces element 0 of the loop, but 'm' has yet to read the old value",
        1,
    ),
    "one result for two elements": (
        LOOP,
        loop(UNPACK + "n = V add(first, second)\nROOT t = (V, V) tuple(n, n)"),
        "",
        "XLA needs a copy of 16 bytes on each iteration: "
        f"the body returns 'n' as both elements 0 and 1, {OWN}",
        1,
    ),
    "a swap": (
        LOOP,
        loop(UNPACK + "ROOT t = (V, V) tuple(second, first)"),
        "",
        "XLA needs a copy of 16 bytes on each iteration: "
        f"the body returns the old element 1 as element 0, {OWN}",
        4,
    ),
    "an update of the state": (
        LOOP,
        loop(
            UNPACK + "i = s32[] constant(0)\nu = V dynamic-update-slice(first, second, i)\n"
            "n = V add(u, first)\nROOT t = (V, V) tuple(u, n)"
        ),
        "",
        "In any order, XLA needs a copy of 16 bytes: "
        "'u' updates 'state{0}' in place, but 'n' has yet to read 'state{0}'",
        1,
    ),
    "a branch returns its operand": (
        "c = V conditional(at, a, b), branch_computations={same, other}\nROOT r = V add(c, a)",
        BRANCHES,
        "",
        "In any order, XLA needs a copy of 16 bytes: "
        "the branches return 'a' and 'n' in one buffer, but 'r' has yet to read 'a'",
        1,
    ),
    "a donation": (
        "ROOT r = V reverse(x), dimensions={0}",
        "",
        "input_output_alias={ {}: (0, {}) }",
        "In any order, XLA needs a copy of 16 bytes: the input_output_alias of output {} "
        "writes 'r' over 'x', but the reverse still reads 'x' as it writes",
        1,
    ),
}


def case_text(name, scheduled):
    entry, callees, header, _, _ = CASES[name]
    return text_of(START + entry, callees, ", ".join(filter(None, [header, "is_scheduled=true" * scheduled])))


def notes(checked):
    return interference.check(checked.document.modules[0])


def with_copies(text):
    """The text after each of its quick fixes, leaving out those that are withheld."""
    checked = Checked(text)
    for note in notes(checked)[:3]:
        (action,) = quick_fixes(checked, note)
        try:
            yield apply_edits(checked.document.lines, action.edits())
        except Refused:
            continue


@pytest.mark.parametrize("name", CASES)
def test_one_note_names_the_cause(name):
    assert [note.message for note in notes(Checked(case_text(name, False)))] == [CASES[name][3]]


@pytest.mark.parametrize("scheduled", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_the_fix_leaves_no_hazard(name, scheduled):
    (after,) = with_copies(case_text(name, scheduled))
    assert (list(Checked(after).diagnostics()), notes(Checked(after))) == ([], [])
    assert after.count(" copy(") == CASES[name][4]


def test_a_tuple_that_is_not_made_here_is_opened_and_made_again():
    before, after = sides("""
         HloModule m
         %step {
           %s = (f32[4], f32[4]) parameter(0)
           %a = f32[4] get-tuple-element(%s), index=0
           %b = f32[4] get-tuple-element(%s), index=1
           %n = f32[4] add(%a, %b)
           ROOT %t = (f32[4], f32[4]) tuple(%a, %n)
         }
         %more {
           %c = (f32[4], f32[4]) parameter(0)
           ROOT %go = pred[] constant(false)
         }
         ENTRY %main {
           %p = (f32[4], f32[4]) parameter(0)
        +  %p.0.part = f32[4] get-tuple-element(%p), index=0
        +  %p.1.part = f32[4] get-tuple-element(%p), index=1
        +  %p.1.copy = f32[4] copy(%p.1.part)
        +  %p.copy = (f32[4], f32[4]) tuple(%p.0.part, %p.1.copy)
        -  %w = (f32[4], f32[4]) while(%p), condition=%more, body=%step  // The loop.
        +  %w = (f32[4], f32[4]) while(%p.copy), condition=%more, body=%step  // The loop.
           ROOT %r = ((f32[4], f32[4]), (f32[4], f32[4])) tuple(%w, %p)
         }
    """)
    assert list(with_copies(before)) == [after]


def test_generated_modules_compute_the_same_afterwards():
    texts = map(random_module, range(25))
    pairs = [(text, after) for text in texts for after in with_copies(text)]
    assert len(pairs) > 20
    for texts in pairs:
        before, after = (outcome(Checked(text).document.modules[0]) for text in texts)
        assert before == after

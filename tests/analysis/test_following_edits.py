"""Particular edits: what each must change, and what it must leave alone."""

from itertools import pairwise

import pytest

from benchmarks import modules
from hlo_lsp.analysis import overwrites
from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.liveness.kept_instructions import KeptInstructions
from hlo_lsp.analysis.liveness.solver import Solver
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.navigation.rename import rename
from hlo_lsp.ir import assembly, document
from hlo_lsp.verify.checked import Checked
from tests.support.followed import above, assert_as_if_fresh
from tests.support.samples import all_diagnostics

TWO_MODULES = """HloModule first
twice {
  x = f32[4] parameter(0)
  ROOT sum = f32[4] add(x, x), metadata={op_name="a"}
}
ENTRY main {
  p = f32[4] parameter(0)
  spare = f32[4] negate(p)
  ROOT r = f32[4] call(p), to_apply=twice
}
// -----
HloModule second
ENTRY other {
  q = f32[4] parameter(0)
  ROOT s = f32[4] abs(q)
}
"""


def replaced(checked, old, new):
    line = next(number for number, text in enumerate(checked.document.lines) if old in text)
    start = Position(line, checked.document.lines[line].index(old))
    return [Edit(Range(start, start.after(old)), new)]


@pytest.mark.parametrize(
    "edits",
    [
        lambda checked: replaced(checked, "  spare", "  // A note.\n  spare"),
        lambda checked: replaced(checked, "ENTRY main", "// A note.\nENTRY main"),
        lambda checked: replaced(checked, "negate(p)", "negate(p) // A note."),
        lambda checked: replaced(checked, 'op_name="a"', 'op_name="another"'),
        lambda checked: rename(checked.document, Position(6, 2), "input"),
        lambda checked: rename(checked.document, Position(1, 0), "double"),
    ],
)
def test_a_change_of_wording_recomputes_nothing(edits, monkeypatch):
    checked = Checked(TWO_MODULES)
    before = [(liveness_of(each), program_of(each).usage) for each in checked.document.modules]
    all_diagnostics(checked)
    checked.apply(edits(checked))
    monkeypatch.setattr(Solver, "_route", None)
    monkeypatch.setattr(overwrites._Search, "judge", None)
    found = all_diagnostics(checked)
    assert [(liveness_of(each), program_of(each).usage) for each in checked.document.modules] == before
    assert [(each.code, each.span.text) for each in found] == [
        ("dead-instruction", found[0].span.anchor.whole.text)
    ]


@pytest.mark.parametrize(("old", "new"), [("negate(p)", "abs(p)\n"), ("twice {", "more {\n}\ntwice {")])
def test_an_edit_leaves_other_modules_alone(old, new):
    checked = Checked(TWO_MODULES.replace("  ROOT s =", "  idle = f32[4] cosine(q)\n  ROOT s ="))
    dead = all_diagnostics(checked)[-1]
    checked.apply(replaced(checked, old, new))
    (kept,) = checked.document.modules[1].ready(RULES["dead-instruction"].check_module)
    assert kept is dead


PASSED_THROUGH = """HloModule m
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  held = (f32[]) tuple(a)
  ROOT c = f32[] get-tuple-element(held), index=0
}
body {
  state = (pred[], f32[4]) parameter(0)
  stop = pred[] constant(false)
  same = f32[4] get-tuple-element(state), index=1
  ROOT next = (pred[], f32[4]) tuple(stop, same)
}
condition {
  now = (pred[], f32[4]) parameter(0)
  ROOT again = pred[] get-tuple-element(now), index=0
}
ENTRY main {
  p = f32[4] parameter(0)
  one = f32[4] negate(p)
  other = f32[4] abs(p)
  go = pred[] constant(true)
  start = (pred[], f32[4]) tuple(go, one)
  loop = (pred[], f32[4]) while(start), condition=condition, body=body
  out = f32[4] get-tuple-element(loop), index=1
  zero = f32[] constant(0)
  total = f32[] reduce(out, zero), dimensions={0}, to_apply=sum
  spare = f32[] reduce(p, zero), dimensions={0}, to_apply=sum
  ROOT r = f32[] negate(total)
}
"""


@pytest.mark.parametrize(("old", "new"), [("go, one", "go, other"), ("negate(total)", "negate(spare)")])
def test_an_edit_of_an_initial_tuple_or_a_reducers_caller_is_followed(old, new):
    checked = Checked(PASSED_THROUGH)
    for change in ((old, new), (new, old)):
        all_diagnostics(checked)
        checked.apply(replaced(checked, *change))
        assert_as_if_fresh(checked, 0)


EVERY_FINDING = """HloModule m, buffer_donor={ (0, {}) }
unused {
  ROOT one = f32[] constant(1)
}
ENTRY main {
  given = f32[8] parameter(0)
  p = f32[4] parameter(1)
  ignored = f32[4] parameter(2)
  effect = f32[4] custom-call(p), custom_call_target="log", custom_call_has_side_effect=true
  a = f32[4] negate(p)
  b = f32[4] abs(p)
  spare = f32[8] abs(given)
  inputs = (f32[4], f32[4]) tuple(a, b)
  barrier = (f32[4], f32[4]) opt-barrier(inputs)
  out = f32[4] get-tuple-element(barrier), index=0
  sum = f32[4] add(out, effect)
  ROOT r = f32[4] negate(sum)
}
"""


@pytest.mark.parametrize("operand", ["a", "effect", "out"])
def test_a_new_dead_line_leaves_the_other_findings_alone(operand, monkeypatch):
    checked = Checked(EVERY_FINDING)
    (module,) = checked.document.modules
    codes = {each.code for each in all_diagnostics(checked)}
    assert len(codes) == 5
    before = [each for code in codes for each in module.derived(RULES[code].check_module)]
    checked.apply(replaced(checked, "  sum", f"  added = f32[4] abs({operand})\n  sum"))
    with monkeypatch.context() as patch:
        patch.setattr(KeptInstructions, "__init__", None)
        after = [each for code in codes for each in module.derived(RULES[code].check_module)]
    assert [each.span.anchor.name for each in after if not any(each is old for old in before)] == ["added"]
    assert_as_if_fresh(checked, 0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("add(out, effect)", "add(out, b)"),  # The barrier now holds `b`.
        ("abs(p)", "abs(ignored)"),  # Removing the dead element saves something else.
        ("f32[4] negate(sum)", "f32[8] concatenate(sum, sum), dimensions={0}"),  # It can take the donation.
        ("given = f32[8]", "given  = f32[8]"),
        ("abs(given)", "call(), to_apply=unused"),
        ("negate(sum)", "negate(su)"),
        (" spare =", " ROOT spare ="),  # Either root may be the one that is meant.
    ],
)
def test_a_remembered_finding_goes_when_it_no_longer_holds(old, new):
    checked = Checked(EVERY_FINDING)
    for change in ((old, new), (new, old)):
        all_diagnostics(checked)
        checked.apply(replaced(checked, *change))
        assert_as_if_fresh(checked, 0)


IN_PLACE = """HloModule m, is_scheduled=true
fused {
  table = f32[8] parameter(0)
  patch = f32[2] parameter(1)
  other = f32[8] parameter(2)
  at = s32[] constant(0)
  part = f32[2] slice(other), slice={[0:2]}
  sum = f32[2] add(patch, part)
  old = f32[2] slice(table), slice={[2:4]}
  new = f32[2] multiply(sum, old)
  ROOT updated = f32[8] dynamic-update-slice(table, new, at)
}
ENTRY main {
  p = f32[8] parameter(0)
  q = f32[2] parameter(1)
  a = f32[8] negate(p)
  b = f32[8] abs(a)
  u = f32[8] fusion(a, q, b), kind=kLoop, calls=fused
  ROOT r = f32[8] add(u, b)
}
"""


@pytest.mark.parametrize(
    ("old", "new", "keeps_buffers", "has_hazard"),
    [
        ("add(patch, part)", "subtract(patch, part)", True, False),
        ("  u =", "  early = f32[8] sine(a)\n  u =", True, False),
        ("  ROOT r =", "  late = f32[8] sine(a)\n  ROOT r =", True, True),
        ("add(u, b)", "add(u, a)", True, True),
        ("dynamic-update-slice(table", "dynamic-update-slice(other", False, True),
        ("fusion(a, q, b)", "fusion(b, q, a)", False, True),
    ],
)
def test_an_edit_near_an_update_in_place(old, new, keeps_buffers, has_hazard):
    checked = Checked(IN_PLACE)
    (module,) = checked.document.modules
    assert_as_if_fresh(checked, 0)
    aliasing = program_of(module).aliasing
    checked.apply(replaced(checked, old, new))
    assert ("interference" in [each.code for each in all_diagnostics(checked)]) == has_hazard
    assert (program_of(module).aliasing is aliasing) == keeps_buffers
    assert_as_if_fresh(checked, 0)


def test_a_pasted_computation_regroups_only_its_neighbours_and_keeps_the_peak(monkeypatch):
    checked = Checked(modules.small_computations(500))
    (module,) = checked.document.modules
    all_diagnostics(checked)
    usage, grouped = program_of(module).usage, []
    monkeypatch.setattr(
        document, "assemble", lambda some, *rest: grouped.extend(some) or assembly.assemble(some, *rest)
    )
    checked.apply([Edit(above(module.entry), "pasted {\n  ROOT p = f32[] parameter(0)\n}\n")])
    assert 0 < len(grouped) < 20
    assert program_of(module).usage is usage
    assert [each.code for each in all_diagnostics(checked)] == ["dead-computation"]


PREFETCHES = """HloModule m
ENTRY main {
  w = f32[8] parameter(0)
  first = (f32[8], f32[8], u32[]) copy-start(w), cross_program_prefetch_index=0
  near = f32[8] copy-done(first)
  again = (f32[8], f32[8], u32[]) copy-start(w)
  for_next_run = f32[8] copy-done(again)
  ROOT r = f32[8] negate(near)
}
"""


@pytest.mark.parametrize("text", [PREFETCHES, PASSED_THROUGH, EVERY_FINDING])
def test_what_an_instruction_demanded_goes_with_its_opcode(text):
    checked = Checked(text)
    all_diagnostics(checked)
    for span in [each.parts.opcode for each in Checked(text).document.modules[0].instructions()]:
        start = span.range.start
        for old, new in pairwise([span.text, "abs", span.text, "no", span.text, " abs ", span.text]):
            checked.apply([Edit(Range(start, start.after(old)), new)])
            assert_as_if_fresh(checked, 0)
